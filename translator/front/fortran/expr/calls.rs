//! Decides which procedure a call, a function reference or a defined operation means.

use super::{Value, converted, has_call, invalid, is_assignable};
use crate::front::fortran::names::{Attribute, Scope, Space};
use crate::front::fortran::syntax::{Form, Node, Syntax, Text};
use crate::front::fortran::{Lowered, Lowering};
use crate::ir::{Diagnostic, Expr, ExprKind, Stmt, StmtKind, Type};
use crate::source::limits::MOST_FORTRAN_EXPANSIONS;

#[derive(Clone)]
pub struct Actual<'a> {
    pub keyword: Option<Text<'a>>,
    pub value: Value,
    pub text: Text<'a>,
    /// Whether it is written as a variable, which `(x)` is not.
    pub is_designator: bool,
}

impl<'a> Actual<'a> {
    pub fn new(syntax: &Syntax<'a>, value: Value) -> Actual<'a> {
        Actual { keyword: None, text: syntax.text, is_designator: value.is_designator, value }
    }
}

/// Gives each dummy its actual argument, by position and then by keyword.
pub fn associate<'a>(dummies: &[impl AsRef<str>], actuals: &[Actual<'a>]) -> Option<Vec<Option<Actual<'a>>>> {
    let mut slots = vec![None; dummies.len()];
    for (position, actual) in actuals.iter().enumerate() {
        let named = |keyword: Text| dummies.iter().position(|dummy| keyword.text.eq_ignore_ascii_case(dummy.as_ref()));
        if slots.get_mut(actual.keyword.map_or(Some(position), named)?)?.replace(actual.clone()).is_some() {
            return None;
        }
    }
    Some(slots)
}

pub fn dummy_names<'a>(callee: &Scope<'a>) -> Vec<&'a str> {
    callee.header.map_or(Vec::new(), |header| header.dummies.iter().map(|dummy| dummy.text).collect())
}

impl<'a> Lowering<'a> {
    fn actuals(&mut self, list: &[Syntax<'a>]) -> Lowered<Vec<Actual<'a>>> {
        let actual = |syntax: &Syntax<'a>| match &syntax.form {
            Form::Keyword(keyword, inner) => {
                Ok(Actual { keyword: Some(*keyword), ..Actual::new(inner, self.value(inner)?) })
            }
            _ => Ok(Actual::new(syntax, self.value(syntax)?)),
        };
        list.iter().map(actual).collect()
    }

    /// The statement function that a name means, and its scope.
    pub fn statement_function(&mut self, name: &str) -> Option<(&'a Node<'a>, &'a Scope<'a>)> {
        let scope =
            self.scope.chain().find(|scope| scope.formulas.contains_key(name) || scope.entities.contains_key(name))?;
        let node = scope.formulas.get(name)?;
        let found = self.names.find(scope, Space::Entity, name);
        let is_array = found
            .homes
            .first()
            .map_or(found.missing.is_some(), |home| home.entity().is_none_or(|entity| entity.shape.is_some()));
        (!is_array).then_some((node, scope))
    }

    pub(super) fn function_reference(&mut self, name: Text<'a>, list: &[Syntax<'a>], text: Text<'a>) -> Lowered<Value> {
        let actuals = self.actuals(list);
        if let Some((node, scope)) = self.statement_function(&name.lower()) {
            let (actuals, so_far) = (actuals?, self.expansions);
            if so_far >= Some(MOST_FORTRAN_EXPANSIONS) {
                let what = "statement functions refer to each other too many times";
                return Err(Diagnostic::beyond_limit(&text.place(), what, MOST_FORTRAN_EXPANSIONS));
            }
            self.expansions = Some(so_far.unwrap_or(0) + 1);
            let expanded = self.expand_statement_function(node, scope, actuals, text);
            self.expansions = so_far.and(self.expansions);
            return expanded.map(Value::from);
        }
        self.invoke(name, actuals, text)?.ok_or_else(|| invalid(text, "is a subroutine, not a function"))
    }

    pub fn call_statement(&mut self, text: Text<'a>) -> Lowered<()> {
        let syntax = self.parser.expression(text)?;
        let (procedure, list) = match &syntax.form {
            Form::Apply(procedure, list) => (&**procedure, &list[..]),
            _ => (&syntax, &[][..]),
        };
        let result = match &procedure.form {
            Form::Name => {
                let actuals = self.actuals(list);
                self.invoke(procedure.text, actuals, text)?
            }
            Form::Member(object, name) => {
                let object = Actual::new(object, self.value(object)?);
                self.invoke_binding(object, *name, list, text)?
            }
            _ => return Err(text.malformed()),
        };
        result.map_or(Ok(()), |_| Err(invalid(text, "is a function, not a subroutine")))
    }

    /// A procedure that cannot be called is reported before any fault in its arguments.
    fn invoke(&mut self, name: Text<'a>, actuals: Lowered<Vec<Actual<'a>>>, text: Text<'a>) -> Lowered<Option<Value>> {
        let lower = name.lower();
        if lower == "omp_is_initial_device" && !self.is_for_host {
            return Ok(Some(crate::ir::Expr::is_on_host(&text.place()).into()));
        }
        let is_ours = lower == "acc_on_device";
        let is_generic = !self.names.find(self.scope, Space::Generic, &lower).homes.is_empty();
        if is_generic
            && !is_ours
            && let Some(callee) = self.specific_for(&lower, actuals.as_ref().map_err(Clone::clone)?, text)?
        {
            return self.call(callee, &actuals?, text);
        }
        if self.names_type(name) {
            let ty = self.record_type(name)?;
            return self.structure_constructor(&ty, actuals?, text).map(Some);
        }
        let found = self.names.find(self.scope, Space::Entity, &lower);
        let entity = found.homes.first().and_then(|home| home.entity());
        let is_users = entity.is_some_and(|entity| entity.is_users_procedure());
        if let Some(intrinsic) = super::intrinsics::named(&lower).filter(|_| is_ours || !(is_users || found.is_listed))
        {
            return self.intrinsic_call(intrinsic, actuals?, text);
        }
        if is_generic {
            return Err(
                text.error("unsupported-call", format!("no specific procedure of `{name}` takes these arguments"))
            );
        }
        match self.procedure_named(&lower, name) {
            Err(_) if !is_users && ["abort", "exit"].contains(&lower.as_str()) => {
                self.end_program(&lower, actuals?, text)
            }
            callee => self.call(callee?, &actuals?, text),
        }
    }

    /// The extensions `call abort` and `call exit(status)`.
    fn end_program(&mut self, name: &str, actuals: Vec<Actual<'a>>, text: Text<'a>) -> Lowered<Option<Value>> {
        let place = text.place();
        let stop = match (name, &actuals[..]) {
            ("abort", []) => StmtKind::abort("aborted".into(), &place),
            ("exit", [] | [Actual { value: Value { expr: Expr { ty: Type::Int(_), .. }, .. }, .. }]) => {
                let status = actuals.first().map_or(Expr::int(0, Type::INT, &place), |it| it.value.expr.clone());
                StmtKind::Stop { message: String::new(), status: converted(status, &Type::INT), is_check: false }
            }
            _ => return Err(text.error("unsupported-call", format!("`{name}` does not take these arguments"))),
        };
        self.pending.push(Stmt::new(stop, &place));
        Ok(None)
    }

    fn specific_for(
        &mut self,
        generic: &str,
        actuals: &[Actual<'a>],
        text: Text<'a>,
    ) -> Lowered<Option<&'a Scope<'a>>> {
        let mut candidates = Vec::new();
        for home in self.names.find(self.scope, Space::Generic, generic).homes {
            for specific in &home.scope.generics[&home.name] {
                candidates.push(self.within(home.scope, |this| this.procedure_named(specific, text))?);
            }
        }
        Ok(self.best_match(candidates, actuals))
    }

    /// A procedure that takes these ranks comes before an elemental one.
    fn best_match(&mut self, candidates: Vec<&'a Scope<'a>>, actuals: &[Actual<'a>]) -> Option<&'a Scope<'a>> {
        let (elemental, others): (Vec<_>, Vec<_>) = candidates.into_iter().partition(|callee| callee.is_elemental());
        others.into_iter().chain(elemental).find(|callee| self.accepts(callee, actuals))
    }

    fn accepts(&mut self, callee: &'a Scope<'a>, actuals: &[Actual<'a>]) -> bool {
        let names = dummy_names(callee);
        let Some(slots) = associate(&names, actuals) else { return false };
        names.iter().zip(slots).all(|(name, actual)| {
            let home = crate::front::fortran::names::Home { scope: callee, name: name.to_ascii_lowercase() };
            let (Some(entity), Ok(dummy)) = (home.entity(), self.variable_at(&home)) else { return false };
            let Some(Actual { value, .. }) = actual else { return entity.is(Attribute::Optional) };
            let rank = dummy.ty.as_array().map_or(0, |array| array.dimensions.len());
            let has_type = match (dummy.ty.element(), self.stored_type(&value.expr.ty)) {
                (Type::Text(_), Type::Text(_)) => true,
                (Type::Opaque(spelling), Type::Text(_)) => spelling.starts_with("character"),
                (Type::Record(record), given) if entity.is_polymorphic() => self.lineage(&given).contains(record),
                (wanted, given) => *wanted == given,
            };
            has_type && (rank == value.rank() || callee.is_elemental())
        })
    }

    /// Calls the procedure of `operator(+)` or `assignment(=)` that suits the operands, if there is one.
    pub fn defined_call(
        &mut self,
        generic: &str,
        actuals: &[Actual<'a>],
        text: Text<'a>,
    ) -> Lowered<Option<Option<Value>>> {
        let mut callee = self.specific_for(generic, actuals, text)?;
        for object in actuals {
            if callee.is_none() && self.has_binding(&object.value.expr.ty, generic) {
                let bindings = self.bindings_of(object, generic, text)?;
                callee = self.best_match(bindings.iter().map(|(callee, _)| *callee).collect(), actuals);
                let chosen =
                    bindings.iter().find(|(candidate, _)| callee.is_some_and(|callee| callee.id == candidate.id));
                chosen.map_or(Ok(()), |(_, attributes)| self.check_fixed_binding(object, attributes, text))?;
            }
        }
        callee.map(|callee| self.call(callee, actuals, text)).transpose()
    }

    pub(super) fn defined_operation(
        &mut self,
        generic: &str,
        actuals: &[Actual<'a>],
        text: Text<'a>,
    ) -> Lowered<Option<Value>> {
        Ok(self.defined_call(generic, actuals, text)?.flatten())
    }

    pub fn has_binding(&self, ty: &Type, name: &str) -> bool {
        let mut definitions = self.lineage(ty).into_iter().map(|record| &self.definitions[&record]);
        definitions
            .any(|definition| definition.bindings.contains_key(name) || definition.scope.generics.contains_key(name))
    }

    /// The procedures that a binding may mean for an object of its declared type, with the binding's attributes.
    fn bindings_of(
        &mut self,
        object: &Actual<'a>,
        name: &str,
        text: Text<'a>,
    ) -> Lowered<Vec<(&'a Scope<'a>, Vec<Text<'a>>)>> {
        let lineage = self.lineage(&object.value.expr.ty);
        let generics = lineage.iter().filter_map(|record| self.definitions[record].scope.generics.get(name));
        let specifics: Vec<&str> = generics.flatten().map(String::as_str).chain([name]).collect();
        let mut found = Vec::new();
        for specific in specifics {
            let mut definitions = lineage.iter().map(|record| &self.definitions[record]);
            let Some((binding, scope)) = definitions
                .find_map(|definition| Some((definition.bindings.get(specific)?.clone(), definition.scope.parent?)))
            else {
                continue;
            };
            if binding.attributes.iter().any(|attribute| attribute.is("deferred")) {
                self.check_fixed_binding(object, &binding.attributes, text)?;
            }
            let callee = self.within(scope, |this| this.procedure_named(&binding.procedure.lower(), text))?;
            found.push((callee, binding.attributes));
        }
        Ok(found)
    }

    fn check_fixed_binding(&self, object: &Actual<'a>, attributes: &[Text], text: Text<'a>) -> Lowered<()> {
        if !self.is_polymorphic(&object.value.expr)
            || attributes.iter().any(|attribute| attribute.is("non_overridable"))
        {
            return Ok(());
        }
        let message =
            format!("which procedure `{text}` calls depends on the type that `{}` has at run time", object.text);
        Err(text
            .error("unsupported-call", message)
            .help("call the procedure by its own name, or make the binding NON_OVERRIDABLE"))
    }

    pub(super) fn bound_call(
        &mut self,
        object: Actual<'a>,
        name: Text<'a>,
        list: &[Syntax<'a>],
        text: Text<'a>,
    ) -> Lowered<Value> {
        self.invoke_binding(object, name, list, text)?.ok_or_else(|| invalid(text, "is a subroutine, not a function"))
    }

    fn invoke_binding(
        &mut self,
        object: Actual<'a>,
        name: Text<'a>,
        list: &[Syntax<'a>],
        text: Text<'a>,
    ) -> Lowered<Option<Value>> {
        let given = self.actuals(list)?;
        let mut bindings = self.bindings_of(&object, &name.lower(), text)?;
        bindings.sort_by_key(|(callee, _)| callee.is_elemental());
        for (callee, attributes) in bindings {
            let mut actuals = given.clone();
            if !attributes.iter().any(|attribute| attribute.is("nopass")) {
                let keyword =
                    attributes.iter().find_map(|attribute| attribute.after("pass")?.group()).map(|(name, _)| name);
                let position = keyword.and_then(|keyword| {
                    dummy_names(callee).iter().position(|dummy| keyword.text.eq_ignore_ascii_case(dummy))
                });
                actuals.insert(position.unwrap_or(0).min(given.len()), Actual { keyword, ..object.clone() });
            }
            if self.accepts(callee, &actuals) {
                self.check_fixed_binding(&object, &attributes, text)?;
                return self.call(callee, &actuals, text);
            }
        }
        Err(text.error("unsupported-call", format!("`{name}` is no type-bound procedure that takes these arguments")))
    }

    fn expand_statement_function(
        &mut self,
        node: &'a Node<'a>,
        scope: &'a Scope<'a>,
        actuals: Vec<Actual<'a>>,
        text: Text<'a>,
    ) -> Lowered<Expr> {
        let (head, formula) = node.line.sides();
        let (name, dummies) = head
            .name()
            .and_then(|(name, rest)| Some((name, rest.group()?.0.list())))
            .ok_or_else(|| head.malformed())?;
        if dummies.len() != actuals.len() {
            return Err(invalid(text, format!("needs {} arguments", dummies.len())));
        }
        self.elsewhere(scope, &text.place(), |this| {
            let mut bound = Vec::new();
            for (dummy, actual) in dummies.into_iter().zip(actuals) {
                let ty = this.type_by_name(dummy)?;
                if actual.value.rank() > 0 || !is_assignable(&actual.value.expr.ty, &ty) {
                    return Err(invalid(actual.text, "has the wrong type"));
                }
                let argument = converted(actual.value.expr, &ty);
                // Integers stay in place, so that subscripts can still be analysed.
                let is_cheap =
                    ty.is_integer() || argument.access().is_some() || matches!(argument.kind, ExprKind::Real(_));
                let is_repeated =
                    formula.names().filter(|(name, _)| name.text.eq_ignore_ascii_case(dummy.text)).count() > 1;
                let is_stored = has_call(&argument) || (is_repeated && !is_cheap);
                bound.push((
                    dummy,
                    if is_stored { this.stored(&dummy.lower(), argument.into()).expr } else { argument },
                ));
            }
            let (ty, inner) = (this.type_by_name(name)?, this.binding(bound));
            let value = this.within(inner, |this| this.value_of(formula))?;
            if value.rank() > 0 || !is_assignable(&value.expr.ty, &ty) {
                return Err(invalid(formula, "has the wrong type"));
            }
            Ok(converted(value.expr, &ty))
        })
    }

    /// The type of a scalar of this name in the current scope.
    fn type_by_name(&mut self, name: Text<'a>) -> Lowered<Type> {
        let entity = self.scope.chain().find_map(|scope| scope.entities.get(&name.lower()));
        let entity = entity.cloned().unwrap_or_else(|| crate::front::fortran::names::Entity::new(name));
        let declared = self.declared_type(&entity);
        declared.fault.map_or(Ok(declared.ty.element().clone()), Err)
    }
}
