//! Scopes, and the symbols that declarations make. A file's own declarations are read when a name asks for them.

use super::syntax::{self as ast, Declaration, Declarator, ItemKind};
use super::types::{self, Qualified};
use super::{Lowered, Lowerer};
use crate::ir::{Aliasing, Expr, ExprKind, Storage, Symbol, SymbolId, Type};
use std::collections::{BTreeSet, HashMap, HashSet};
use std::rc::Rc;

#[derive(Clone, Debug)]
pub enum Binding {
    /// Also an enumerator.
    Variable(SymbolId),
    Type(Qualified),
    /// With the type of its result.
    Function(Type),
}

#[derive(Debug, Default)]
pub struct Scope {
    pub names: HashMap<String, Binding>,
    pub tags: HashMap<String, Type>,
}

#[derive(Debug, Default)]
pub struct FileScope {
    scope: Scope,
    read_items: HashSet<usize>,
    /// The item that is being read.
    reading: Option<usize>,
    /// Items after that one which complete its tags. They may hold its types, so they wait until it is done.
    waiting: BTreeSet<usize>,
}

/// What lowering knows of a variable beyond its symbol.
#[derive(Clone, Debug, Default)]
pub struct VariableInfo {
    /// Only its own function can reach it, and only by its name.
    pub is_private: bool,
    /// It keeps its first value, and no other variable of the function hides it.
    pub is_fixed: bool,
    pub is_enumerator: bool,
    pub is_external: bool,
    pub is_register: bool,
    /// A pointer from `malloc` in device code, which has become an array.
    pub is_allocation: bool,
    /// The first length of a parameter that is declared as an array, and its text for the host.
    pub first_length: Option<(Expr, String)>,
    /// The host's text for a variable that stands for the length of an array.
    pub measure: Option<String>,
}

impl Lowerer<'_> {
    pub(super) fn scope(&mut self) -> &mut Scope {
        self.frame.scopes.last_mut().unwrap_or(&mut self.file_scopes[self.frame.file.id].scope)
    }

    pub(super) fn scoped<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        self.frame.scopes.push(Scope::default());
        let result = work(self);
        self.frame.scopes.pop();
        result
    }

    pub(super) fn bind(&mut self, name: &str, binding: Binding) {
        self.scope().names.insert(name.to_owned(), binding);
    }

    pub(super) fn local(&self, name: &str) -> Option<&Binding> {
        self.frame.scopes.iter().rev().find_map(|scope| scope.names.get(name))
    }

    pub(super) fn lookup(&mut self, name: &str) -> Option<Binding> {
        self.local(name).cloned().or_else(|| self.lookup_in_file(name))
    }

    fn lookup_in_file(&mut self, name: &str) -> Option<Binding> {
        let file = Rc::clone(&self.frame.file);
        file.outline.declarations(name).iter().for_each(|&item| self.read_item(item));
        self.file_scopes[file.id].scope.names.get(name).cloned()
    }

    pub(super) fn lookup_tag(&mut self, tag: &str) -> Option<Type> {
        if let Some(ty) = self.frame.scopes.iter().rev().find_map(|scope| scope.tags.get(tag)) {
            return Some(ty.clone());
        }
        let scope = &mut self.file_scopes[self.frame.file.id];
        match self.frame.file.outline.tag(tag) {
            Some(item) if scope.reading.is_some_and(|reading| reading < item) => _ = scope.waiting.insert(item),
            Some(item) => self.read_item(item),
            None => {}
        }
        self.file_scopes[self.frame.file.id].scope.tags.get(tag).cloned()
    }

    fn read_item(&mut self, position: usize) {
        let file = Rc::clone(&self.frame.file);
        let item = &file.outline.items[position];
        if matches!(item.kind, ItemKind::Function { .. }) || !self.file_scopes[file.id].read_items.insert(position) {
            return;
        }
        if let Err(error) = self.check_depth(&file, position) {
            return self.diagnostics.push(error);
        }
        let outer = self.file_scopes[file.id].reading.replace(position);
        let parsed = self.parser.declaration(&file.tokens, item, &|name| file.outline.is_type(name));
        self.in_file(&file, |this| match (parsed, item.name) {
            (Some(declaration), _) => this.host_declaration(&declaration),
            (None, Some(at)) if item.kind == ItemKind::Declaration && !file.outline.is_type(file.tokens.text(at)) => {
                this.declare_unknown(&ast::Name {
                    text: file.tokens.text(at).to_owned(),
                    range: file.tokens.range(at),
                });
            }
            (None, _) => {}
        });
        self.file_scopes[file.id].reading = outer;
        let is_due = |item: &usize| outer.is_none_or(|outer| *item < outer);
        while let Some(item) = self.file_scopes[file.id].waiting.first().copied().filter(is_due) {
            self.file_scopes[file.id].waiting.remove(&item);
            self.read_item(item);
        }
    }

    /// Binds the names of a declaration in host code. What is not understood gets an opaque type.
    pub(super) fn host_declaration(&mut self, declaration: &Declaration) {
        let base = self.base_type(declaration);
        for declarator in &declaration.declarators {
            let declared = base.clone().and_then(|base| self.declare(declaration, &base, declarator));
            if let (Err(_), Some(name)) = (declared, &declarator.name) {
                self.declare_unknown(name);
            }
        }
    }

    pub(super) fn declare_unknown(&mut self, name: &ast::Name) {
        let symbol = Symbol::new(&name.text, types::unknown(), Storage::Local, &self.place(&name.range));
        let symbol = self.unit.symbols.alloc(symbol);
        self.bind(&name.text, Binding::Variable(symbol));
    }

    /// Binds one name, and gives its symbol if it is a variable that this declaration makes.
    pub(super) fn declare(
        &mut self,
        declaration: &Declaration,
        base: &Qualified,
        declarator: &Declarator,
    ) -> Lowered<Option<SymbolId>> {
        let Some(name) = &declarator.name else { return Ok(None) };
        let mut declared = self.declared_type(declaration, base, declarator)?;
        if declaration.has("typedef") {
            self.name_record(&declared.ty, &name.text);
            self.bind(&name.text, Binding::Type(declared));
            return Ok(None);
        }
        if declared.is_function {
            self.bind(&name.text, Binding::Function(declared.ty));
            return Ok(None);
        }
        if let Some(initializer) = &declarator.initializer {
            declared.ty = self.completed_type(declared.ty, initializer);
        }
        let at_top = self.frame.scopes.is_empty();
        let symbol = match (at_top || declaration.has("extern"), declaration.has("static")) {
            (true, _) => self.file_variable(name, &declared),
            (false, true) => {
                let key = format!("{}::{}::{}", self.frame.file.name(), self.frame.function, name.text);
                self.variable(name, &declared, Storage::Global { key })
            }
            (false, false) => self.variable(name, &declared, Storage::Local),
        };
        self.info(symbol).is_register = declaration.has("register");
        self.bind(&name.text, Binding::Variable(symbol));
        if let Some(ast::Initializer::Value(value)) = &declarator.initializer
            && declared.ty.is_integer()
            && self.has(symbol, |info| info.is_fixed || declared.is_const)
        {
            self.unit.symbols[symbol].likely_value = self.likely_value(value);
        }
        // Glue cannot name another file's static variable, so its value goes into the kernel file.
        if at_top && self.frame.file.id != 0 && declaration.has("static") && declared.is_const {
            declarator.initializer.iter().for_each(|initializer| drop(self.make_constant(symbol, initializer)));
        }
        Ok((!declaration.has("extern")).then_some(symbol))
    }

    pub(super) fn info(&mut self, symbol: SymbolId) -> &mut VariableInfo {
        self.variables.entry(symbol).or_default()
    }

    pub(super) fn has(&self, symbol: SymbolId, test: impl Fn(&VariableInfo) -> bool) -> bool {
        self.variables.get(&symbol).is_some_and(test)
    }

    fn file_variable(&mut self, name: &ast::Name, declared: &Qualified) -> SymbolId {
        let file = Rc::clone(&self.frame.file);
        let is_static = file.outline.is_static(&name.text);
        let own = self.lookup_in_file(&name.text);
        let earlier = match own {
            Some(Binding::Variable(symbol)) => Some(symbol),
            _ => self.externals.get(&name.text).copied().filter(|_| !is_static),
        };
        let symbol = earlier.unwrap_or_else(|| {
            let key = if is_static { format!("{}::{}", file.name(), name.text) } else { name.text.clone() };
            self.variable(name, declared, Storage::Global { key })
        });
        if !is_static {
            self.externals.insert(name.text.clone(), symbol);
            self.info(symbol).is_external = true;
        }
        let known = &mut self.unit.symbols[symbol];
        known.declared |= file.declared.contains(&name.text);
        // Glue sees an array with the length, or the lack of one, that the translated file gives it.
        let is_open = matches!(known.ty, Type::Row { length: None, .. });
        if file.id == 0
            && (own.is_none() || is_open)
            && known.ty.is_array()
            && known.ty.indexed() == declared.ty.indexed()
            && !declared.ty.bounds().iter().any(|length| length.kind == ExprKind::Absent)
        {
            known.ty = declared.ty.clone();
        }
        symbol
    }

    fn variable(&mut self, name: &ast::Name, declared: &Qualified, storage: Storage) -> SymbolId {
        let is_global = matches!(storage, Storage::Global { .. });
        let uses = self.frame.usage.get(&name.text);
        let addressed = uses.address_taken || is_global && self.frame.file.addressed.contains(&name.text);
        let mut ty = declared.ty.clone();
        if !self.frame.on_device {
            self.measure_lengths(&mut ty, &name.text);
        }
        let mut symbol = Symbol::new(&name.text, ty, storage, &self.place(&name.range));
        symbol.aliasing = match &symbol.ty {
            Type::Pointer(_) if addressed => Aliasing::Pointer,
            Type::Pointer(target) if declared.is_restrict => {
                let shared = is_global || uses.copied || uses.element_copied && !target.is_scalar();
                if shared { Aliasing::Target } else { Aliasing::None }
            }
            // Like an array, a fresh allocation is distinct from every other one.
            Type::Pointer(_) if matches!(symbol.storage, Storage::Local) && !uses.borrows => Aliasing::Target,
            Type::Pointer(_) => Aliasing::Pointer,
            ty if ty.is_scalar() && !addressed => Aliasing::None,
            _ => Aliasing::Target,
        };
        symbol.has_own_rows = symbol.aliasing == Aliasing::None && declared.is_restrict && !declared.has_shared_rows;
        symbol.read_only = match &symbol.ty {
            Type::Pointer(target) => declared.target_is_const && !self.holds_pointers(target),
            ty => declared.is_const && !self.holds_pointers(ty),
        };
        let is_private = !is_global && !addressed && symbol.ty.is_scalar();
        let is_fixed = (declared.is_const || is_private && !uses.changed) && uses.declarations <= 1;
        let symbol = self.unit.symbols.alloc(symbol);
        self.variables.insert(symbol, VariableInfo { is_private, is_fixed, ..VariableInfo::default() });
        symbol
    }

    /// Puts a variable in place of each length that only the host compiler can tell.
    fn measure_lengths(&mut self, ty: &mut Type, text: &str) {
        let inner = format!("{text}[0]");
        match ty {
            Type::Pointer(target) => self.measure_lengths(target, &inner),
            Type::Row { element, length } => {
                if let Some(length) = length.as_deref_mut().filter(|length| length.kind == ExprKind::Absent) {
                    let name = format!("{}_length", text.trim_end_matches("[0]"));
                    let symbol = self.unit.symbols.alloc(Symbol::new(name, Type::LONG, Storage::Local, &length.place));
                    self.unit.symbols[symbol].read_only = true;
                    let measure = Some(format!("(long){{sizeof {text} / sizeof {inner}}}"));
                    self.variables.insert(
                        symbol,
                        VariableInfo { is_private: true, is_fixed: true, measure, ..VariableInfo::default() },
                    );
                    length.kind = ExprKind::Variable(symbol);
                }
                self.measure_lengths(element, &inner);
            }
            _ => {}
        }
    }

    /// Binds a parameter. `None` for the `void` of an empty list.
    pub(super) fn parameter(&mut self, parameter: &Declaration) -> Lowered<Option<SymbolId>> {
        let base = self.base_type(parameter)?;
        let declarator = &parameter.declarators[0];
        // The first length is no part of the parameter's type, so it need not be understood.
        let mut adjusted = declarator.clone();
        let written = match adjusted.derived.last_mut() {
            Some(ast::Derived::Array { length, .. }) => length.take(),
            _ => None,
        };
        let declared = self.declared_type(parameter, &base, &adjusted)?;
        if declared.ty == Type::Void && !declared.is_function {
            return Ok(None);
        }
        let length = match (&declared.ty, written) {
            (Type::Row { length: Some(length), .. }, _) => {
                Some((**length).clone()).zip(self.evaluate(length).map(|value| value.to_string()))
            }
            (_, Some(written)) => {
                self.fixed_length(&written).map(|length| (length, self.frame.file.text(&written.range)))
            }
            _ => None,
        };
        let unnamed = ast::Name { text: "unused".to_owned(), range: parameter.range.clone() };
        let symbol =
            self.variable(declarator.name.as_ref().unwrap_or(&unnamed), &declared.decayed(), Storage::ValueParameter);
        let name = self.unit.symbols[symbol].name.clone();
        self.info(symbol).first_length = length.filter(|_| !self.frame.usage.get(&name).changed);
        self.info(symbol).is_register = parameter.has("register");
        if declarator.name.is_some() {
            self.bind(&name, Binding::Variable(symbol));
        }
        Ok(Some(symbol))
    }
}
