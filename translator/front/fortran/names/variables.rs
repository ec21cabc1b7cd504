//! Makes the symbol of a variable or a named constant when it is first named.

use super::{Attribute, Entity, Home, Scope, ScopeKind, Space, missing_module};
use crate::front::fortran::expr::linear::{add, literal};
use crate::front::fortran::syntax::{Text, UnitKind};
use crate::front::fortran::{Lowered, Lowering};
use crate::ir::{Aliasing, Expr, ExprKind, Layout, Storage, Symbol, SymbolId, Type};

impl<'a> Lowering<'a> {
    /// Whether the variables of a scope exist only on the device.
    pub fn is_on_device(&self, scope: &'a Scope<'a>) -> bool {
        match scope.program_unit().kind {
            ScopeKind::Host => {
                !self.host_scope.chain().any(|host| host.id == scope.id) && scope.kind == ScopeKind::Construct
            }
            kind => kind == ScopeKind::Routine,
        }
    }

    /// The scope that has a name, whether it is declared or typed by its first letter.
    pub fn home_of(&mut self, name: Text<'a>) -> Lowered<Home<'a>> {
        let lower = name.lower();
        let mut found = self.names.find(self.scope, Space::Entity, &lower);
        if let Some(module) = found.missing.filter(|_| found.homes.is_empty()) {
            return self.library_constant(module, name).ok_or_else(|| missing_module(module, name));
        }
        Ok(found.homes.pop().unwrap_or_else(|| Home { scope: self.implicit_owner(&lower), name: lower }))
    }

    /// A name with no declaration belongs to the outermost procedure whose own statements hold it.
    pub fn implicit_owner(&self, name: &str) -> &'a Scope<'a> {
        let own = self.scope.program_unit();
        let is_owner = |host: &&Scope| matches!(host.kind, ScopeKind::Host | ScopeKind::Routine) && host.mentions(name);
        own.chain().skip(1).filter(is_owner).last().unwrap_or(own)
    }

    /// The scalars of MPI and netCDF are integers, but for a few. Glue hands over their values.
    fn library_constant(&mut self, module: Text<'a>, name: Text<'a>) -> Option<Home<'a>> {
        const NOT_INTEGERS: [&str; 6] = ["ignore", "supported", "protects", "argv", "fill_", "in_place"];
        let lower = name.lower();
        let is_library =
            (module.is("mpi") && lower.starts_with("mpi_")) || (module.is("netcdf") && lower.starts_with("nf90_"));
        if !is_library || NOT_INTEGERS.iter().any(|part| lower.contains(part)) {
            return None;
        }
        let home = Home { scope: self.scope.program_unit(), name: lower.clone() };
        if !self.variables.contains_key(&home.key()) {
            let storage = Storage::Global { key: format!("{}::{lower}", module.lower()) };
            let (symbol, value) = self.new_variable(&lower, Type::INT, storage, &name.place());
            self.unit.symbols[symbol].read_only = true;
            self.variables.insert(home.key(), Some(value));
        }
        Some(home)
    }

    /// What a name stands for in an expression.
    pub fn variable(&mut self, name: Text<'a>) -> Lowered<Expr> {
        let home = self.home_of(name)?;
        if home.entity().is_some_and(Entity::is_procedure) {
            return Err(
                name.error("unsupported-call", format!("device code cannot use the procedure `{name}` as a value"))
            );
        }
        let mut value = self.variable_named(&home, name)?;
        let Some(symbol) = value.as_variable() else { return Ok(value) };
        value.place = name.place();
        self.spellings.entry(symbol).or_default().insert(name.lower());
        match self.faults.get(&symbol) {
            Some(fault) if !self.is_for_host || fault.rule == "unknown-name" => Err(used_here(fault, name)),
            _ => Ok(value),
        }
    }

    pub fn variable_at(&mut self, home: &Home<'a>) -> Lowered<Expr> {
        let name = home.entity().map_or_else(|| self.names.text(self.source, &home.name, 0), |entity| entity.name);
        self.variable_named(home, name)
    }

    fn variable_named(&mut self, home: &Home<'a>, name: Text<'a>) -> Lowered<Expr> {
        match self.variables.get(&home.key()) {
            Some(Some(known)) => return Ok(known.clone()),
            Some(None) => {
                return Err(name.error("syntax-error", format!("the declaration of `{name}` depends on itself")));
            }
            None => self.variables.insert(home.key(), None),
        };
        let implicit = Entity::new(self.names.text(name.source, &home.name, name.start));
        let entity = home.entity().unwrap_or(&implicit);
        let made =
            self.elsewhere(home.scope, &name.place(), |this| Ok(this.apart(|this| this.make_symbol(home, entity))?.1));
        let symbol = made.inspect_err(|_| _ = self.variables.remove(&home.key()))?;
        if matches!(self.unit.symbols[symbol].storage, Storage::Local) && !self.homes.contains_key(&symbol) {
            self.routines.locals.entry(home.scope.id).or_default().push(symbol);
        }
        self.unit.symbols[symbol].implicit = home.entity().is_none();
        self.homes.entry(symbol).or_insert_with(|| home.clone());
        let value = self.unit.variable(symbol, &name.place());
        self.variables.insert(home.key(), Some(value.clone()));
        Ok(value)
    }

    fn make_symbol(&mut self, home: &Home<'a>, entity: &Entity<'a>) -> Lowered<SymbolId> {
        if let Some(selector) = entity.selector {
            return self.associate_name(home, entity, selector);
        }
        let declared = self.declared_type(entity);
        let mut fault = declared.fault;
        let mut symbol = Symbol::new(&home.name, declared.ty, self.storage(home, entity), &entity.name.place());
        symbol.read_only =
            entity.is(Attribute::IntentIn) && !entity.is(Attribute::Pointer) && !entity.is(Attribute::Value);
        symbol.optional = entity.is(Attribute::Optional) || (entity.is_indirect() && !symbol.ty.is_array());
        symbol.declared = home.scope.declared.contains_key(&home.name);
        symbol.aliasing = aliasing(home, entity);
        if entity.is(Attribute::Parameter) {
            symbol.read_only = true;
            let (id, stand_in) = self.new_variable(&home.name, symbol.ty.clone(), Storage::Temporary, &symbol.place);
            self.variables.insert(home.key(), Some(stand_in));
            self.stand_ins.push(id);
            let value = self.parameter_value(entity, &symbol.ty, fault.take());
            self.stand_ins.pop();
            match value {
                Ok(value) => (symbol.ty, symbol.storage) = (value.ty.clone(), Storage::Constant(Box::new(value))),
                Err(error) => fault = Some(error),
            }
        } else if self.is_on_device(home.scope) && entity.common.is_none() {
            fault = fault.or(self.settle_device_variable(home, entity, &mut symbol).err());
        }
        let id = match self.span_of(home) {
            Some(span) => {
                symbol.storage = Storage::Global { key: span.key(&home.name) };
                self.common_symbol(home, span, symbol)
            }
            None => self.unit.symbols.alloc(symbol),
        };
        self.faults.extend(fault.map(|fault| (id, fault)));
        Ok(id)
    }

    fn storage(&self, home: &Home<'a>, entity: &Entity) -> Storage {
        let owner = home.scope.program_unit();
        let is_in_program = owner.header.is_some_and(|header| header.kind == UnitKind::Program);
        let outlives = home.scope.kind == ScopeKind::Module
            || (entity.is(Attribute::Result) && !self.is_on_device(home.scope))
            || (home.scope.is_saved(entity) && (!is_in_program || home.scope.kind == ScopeKind::Construct))
            || overlaid_common(home).is_some();
        if entity.is(Attribute::Value) {
            Storage::ValueParameter
        } else if entity.is(Attribute::Dummy) || (home.scope.entry_dummies.contains(&home.name)) {
            Storage::ReferenceParameter
        } else if outlives {
            let path: Vec<&str> = owner.chain().map(Scope::name).filter(|name| !name.is_empty()).collect();
            Storage::Global { key: format!("{}::{}", path.into_iter().rev().collect::<Vec<_>>().join("::"), home.name) }
        } else {
            Storage::Local
        }
    }

    fn parameter_value(
        &mut self,
        entity: &Entity<'a>,
        ty: &Type,
        fault: Option<crate::ir::Diagnostic>,
    ) -> Lowered<Expr> {
        if let Some(fault) = fault.filter(|_| !entity.assumes_length()) {
            return Err(fault);
        }
        let increment = literal(entity.increment.into(), &entity.name.place());
        match entity.initial {
            Some(initial) if entity.increment > 0 => Ok(add(&self.constant_value(initial, ty)?, &increment)),
            Some(initial) => self.constant_value(initial, ty),
            None if entity.ty.is_some_and(|ty| ty.starts("enum")) => Ok(increment),
            None => Err(entity.name.malformed()),
        }
    }

    /// Refuses the variables that the device cannot make, and turns a saved table that never changes into a constant.
    fn settle_device_variable(&mut self, home: &Home<'a>, entity: &Entity<'a>, symbol: &mut Symbol) -> Lowered<()> {
        let name = entity.name;
        if entity.is(Attribute::Value) && (entity.is(Attribute::Optional) || symbol.ty.is_array()) {
            return Err(name.unsupported(format!("VALUE on `{name}`, which is optional or an array,")));
        } else if entity.is(Attribute::Dummy) {
            return Ok(());
        }
        if entity.is_indirect() {
            let what = format!("a use of `{name}` outside the block that allocates it or gives it a target");
            return Err(name.unsupported(what));
        }
        if matches!(symbol.aliasing, Aliasing::Equivalence(_)) {
            return Err(name.unsupported(format!("EQUIVALENCE of the local variable `{name}`")));
        }
        if let Some(why) = self.why_not_plain(&symbol.ty) {
            return Err(super::types::unsupported_type(name, format!("the local variable `{name}`, as {why}")));
        }
        if matches!(symbol.storage, Storage::Global { .. }) && !symbol.declared {
            let value = match entity.initial {
                Some(initial) => Some(self.constant_value(initial, &symbol.ty)?),
                None => self.data_value(home, &symbol.ty)?,
            };
            let Some(value) = value else {
                return Err(name.unsupported(format!("the saved variable `{name}`")).help("move it to a module"));
            };
            symbol.storage = Storage::Constant(Box::new(value));
        }
        Ok(())
    }

    /// A name from an ASSOCIATE or SELECT TYPE construct of host code. To the device it is a variable like any other.
    fn associate_name(&mut self, home: &Home<'a>, entity: &Entity<'a>, selector: Text<'a>) -> Lowered<SymbolId> {
        self.is_for_host = true;
        let lowered = self.within(home.scope.parent.unwrap_or(home.scope), |this| this.value_of(selector));
        let value = lowered?;
        let mut target = value.array.clone().unwrap_or_else(|| value.expr.clone());
        if !value.is_designator {
            // `(x)` is a value, which does not change with `x`.
            target.kind = ExprKind::Absent;
        }
        let element = match entity.ty {
            Some(guard) if guard.is_name() && self.names_type(guard) => self.record_type(guard)?,
            Some(guard) => self.spelled_type(guard, None)?,
            None => self.stored_type(&value.expr.ty),
        };
        if let Some(symbol) = target.as_variable().filter(|_| *target.ty.element() == element) {
            return Ok(symbol);
        }
        let contiguous = value.array.as_ref().is_some_and(|array| self.is_contiguous(array));
        let ty = self.alias_type(&value, element, Layout::AssumedShape { contiguous });
        let mut symbol = Symbol::new(&home.name, ty, Storage::ReferenceParameter, &entity.name.place());
        match target.access() {
            Some(access) => {
                symbol.aliasing = if self.passes_pointer(&target) {
                    Aliasing::Pointer
                } else {
                    self.unit.symbols[access.symbol].aliasing.clone()
                };
                symbol.read_only = self.unit.symbols[access.symbol].read_only && symbol.aliasing != Aliasing::Pointer;
            }
            None => symbol.read_only = true,
        }
        let is_opaque = matches!(symbol.ty.element(), Type::Opaque(_));
        let id = self.unit.symbols.alloc(symbol);
        if is_opaque {
            self.faults
                .insert(id, super::types::unsupported_type(selector, format!("a value of the type of `{selector}`")));
        }
        self.selectors.insert(id, target);
        Ok(id)
    }
}

fn used_here(fault: &crate::ir::Diagnostic, name: Text) -> crate::ir::Diagnostic {
    let place = name.place();
    let mut error = fault.clone();
    if error.rule == "unknown-name" && error.message.starts_with(&format!("`{}`", name.lower())) {
        error.place = place;
    } else if error.place != place {
        error.related.insert(0, (std::mem::replace(&mut error.place, place), format!("`{name}` depends on this")));
    }
    error
}

/// The COMMON block whose storage a variable shares through EQUIVALENCE.
fn overlaid_common<'a>(home: &Home<'a>) -> Option<&'a String> {
    let group = home.scope.equivalences.iter().find(|group| group.contains(&home.name))?;
    group.iter().find_map(|name| home.scope.entities[name].common.as_ref())
}

fn aliasing(home: &Home, entity: &Entity) -> Aliasing {
    let scope = home.scope;
    let block = entity.common.as_ref().or(overlaid_common(home));
    // A variable that overlays one member of a COMMON block may reach into the others.
    let shares =
        |name: &String| *name == home.name || (block.is_some() && scope.entities[name].common.as_ref() == block);
    if let Some(position) = scope.equivalences.iter().position(|group| group.iter().any(shares)) {
        Aliasing::Equivalence(((scope.id as u32) << 12).wrapping_add(position as u32))
    } else if entity.is(Attribute::Pointer) {
        Aliasing::Pointer
    } else if entity.is(Attribute::Target) {
        // Dummy arguments that are targets may overlap each other, unless they have explicit shape.
        let is_explicit = entity.shape.is_some_and(|shape| !shape.text.ends_with(':'));
        let may_overlap = entity.is(Attribute::Dummy) && !is_explicit && !entity.is(Attribute::Allocatable);
        if may_overlap { Aliasing::Pointer } else { Aliasing::Target }
    } else {
        Aliasing::None
    }
}
