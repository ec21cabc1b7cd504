//! The variables and expressions in clauses.

use crate::front::directive::{self, Fragment};
use crate::front::fortran::expr::invalid;
use crate::front::fortran::expr::linear::as_literal;
use crate::front::fortran::names::Entity;
use crate::front::fortran::syntax::{Form, Syntax, Text};
use crate::front::fortran::{Lowered, Lowering};
use crate::ir::{DataAction, DataItem, Expr, HostData, HostForm, HostMember, Span, Unit, Variable};
use crate::source::Source;

/// Lends the current scope to the directives of one file.
pub struct Clauses<'l, 'a> {
    lowering: &'l mut Lowering<'a>,
    source: &'a Source,
}

impl<'a> Clauses<'_, 'a> {
    fn text(&self, fragment: &Fragment) -> Text<'a> {
        self.lowering.names.text(self.source, &fragment.text, fragment.offset)
    }

    /// The entry itself, or the members of the COMMON block that it names.
    fn entries(&self, fragment: &Fragment) -> Lowered<Vec<Text<'a>>> {
        let text = self.text(fragment);
        if !text.starts("/") {
            return Ok(vec![text]);
        }
        let block = text.squeezed();
        let members = self.lowering.scope.chain().find_map(|scope| scope.commons.get(block.trim_matches('/')));
        let members =
            members.ok_or_else(|| text.error("unknown-name", format!("there is no COMMON block `{text}` here")))?;
        Ok(members.iter().map(|member| self.lowering.names.text(self.source, member, text.start)).collect())
    }
}

impl directive::Scope for Clauses<'_, '_> {
    fn unit(&self) -> &Unit {
        &self.lowering.unit
    }

    fn integer(&mut self, fragment: &Fragment) -> Lowered<Expr> {
        let text = self.text(fragment);
        let (statements, value) = self.lowering.apart(|this| this.integer_of(text))?;
        if statements.is_empty() {
            Ok(self.lowering.folded(value))
        } else {
            Err(text.unsupported("an array operation in a clause"))
        }
    }

    fn variables(&mut self, fragment: &Fragment) -> Lowered<Vec<Variable>> {
        let mut variables = Vec::new();
        for text in self.entries(fragment)? {
            let syntax = self.lowering.parser.expression(text)?;
            let variable = self.lowering.clause_variable(&syntax)?;
            let variable = variable.ok_or_else(|| invalid(text, "is not a variable, or a subarray without strides"))?;
            variables.extend((!self.lowering.is_named_constant(&variable.base)).then_some(variable));
        }
        Ok(variables)
    }

    fn data_items(&mut self, fragment: &Fragment, action: DataAction) -> Lowered<Vec<DataItem>> {
        let items = self.entries(fragment)?.into_iter().map(|text| self.lowering.data_item(text, action));
        let items =
            items.filter_map(Result::transpose).map(|item| Ok(DataItem { place: fragment.place.clone(), ..item? }));
        items.collect()
    }
}

impl<'a> Lowering<'a> {
    pub fn clauses(&mut self, source: &'a Source) -> Clauses<'_, 'a> {
        Clauses { lowering: self, source }
    }

    fn is_named_constant(&self, designator: &Expr) -> bool {
        designator.access().is_some_and(|access| self.unit.symbols[access.symbol].constant().is_some())
    }

    /// `None` where the entry has strides, or is not a subarray of one array.
    fn clause_variable(&mut self, syntax: &Syntax<'a>) -> Lowered<Option<Variable>> {
        let (statements, variable) = self.apart(|this| {
            let (base, list) = match &syntax.form {
                Form::Apply(base, list) if list.iter().any(|subscript| matches!(subscript.form, Form::Range(_))) => {
                    (&**base, &list[..])
                }
                _ => (syntax, &[][..]),
            };
            let base = this.part(base)?;
            let rank = base.expr.ty.as_array().map_or(0, |array| array.dimensions.len());
            if base.rank() > 0 || base.expr.access().is_none() || (!list.is_empty() && list.len() != rank) {
                return Ok(None);
            }
            let mut section = Vec::new();
            for subscript in list {
                let mut bound = |bound: Option<&Syntax<'a>>| bound.map(|bound| this.integer(bound)).transpose();
                section.push(match &subscript.form {
                    Form::Range([first, last, step]) => {
                        if bound(step.as_deref())?.is_some_and(|step| as_literal(&step) != Some(1)) {
                            return Ok(None);
                        }
                        Span { first: bound(first.as_deref())?, last: bound(last.as_deref())? }
                    }
                    _ => Span { first: bound(Some(subscript))?, last: bound(Some(subscript))? },
                });
            }
            Ok(Some(Variable { base: base.expr, section }))
        })?;
        Ok(variable.filter(|_| statements.is_empty()))
    }

    /// `None` for a named constant, which kernels hold by themselves.
    pub(super) fn data_item(&mut self, text: Text<'a>, action: DataAction) -> Lowered<Option<DataItem>> {
        let (root, _) = text
            .name()
            .filter(|_| text.after_designator().is_some_and(Text::is_empty))
            .ok_or_else(|| invalid(text, "is not a variable"))?;
        self.is_for_host = true;
        let item = self.understood_item(root, text, action);
        self.is_for_host = false;
        item
    }

    fn understood_item(&mut self, root: Text<'a>, text: Text<'a>, action: DataAction) -> Lowered<Option<DataItem>> {
        let root = match self.variable(root) {
            Ok(root) if self.is_named_constant(&root) => return Ok(None),
            Err(error) if error.rule == "unknown-name" => return Err(error),
            root => root.ok(),
        };
        let syntax = self.parser.expression(text)?;
        // The host evaluates the subscripts, so a call in one is no reason to lower a routine.
        let has_call = self.references_function(text);
        let variable = if has_call { None } else { self.clause_variable(&syntax).ok().flatten() };
        let whole = if let Form::Apply(base, _) = &syntax.form { base } else { &syntax };
        let mut host = HostData { text: text.to_string(), form: HostForm::Fortran { member: None } };
        if let Form::Member(parent, name) = &whole.form {
            let path = self
                .shape_of_path(parent)
                .and_then(|(ty, rank)| Some((*self.component_path(&ty, &name.lower())?.last()?, rank)));
            match path {
                Some(((record, field), 0)) if self.component(record, field).is_some_and(Entity::is_indirect) => {
                    let rank =
                        self.unit.records[record].fields[field].ty.as_array().map_or(0, |array| array.dimensions.len());
                    let member = HostMember { parent: parent.text.to_string(), whole: whole.text.to_string(), rank };
                    host.form = HostForm::Fortran { member: Some(member) };
                }
                // gfortran gives the wrong address for `q%w`, and the right one for `q(:)%w`.
                Some((_, rank @ 1..)) if !matches!(parent.form, Form::Apply(..)) && self.is_whole_array(parent) => {
                    host.text =
                        format!("{}({}){}", parent.text, vec![":"; rank].join(","), text.from(parent.text.text.len()));
                }
                _ => {}
            }
        }
        let symbol = root.and_then(|root| root.as_variable());
        Ok(Some(DataItem {
            action,
            zero: false,
            always: false,
            place: text.place(),
            text: text.to_string(),
            host,
            symbol,
            variable,
        }))
    }

    fn is_whole_array(&mut self, designator: &Syntax<'a>) -> bool {
        self.apart(|this| this.part(designator)).is_ok_and(|(_, part)| part.expr.ty.is_array())
    }

    /// The element type and the rank of a designator, whose subscripts need not be understood.
    fn shape_of_path(&mut self, designator: &Syntax<'a>) -> Option<(crate::ir::Type, usize)> {
        let rank = |ty: &crate::ir::Type| ty.as_array().map_or(0, |array| array.dimensions.len());
        let (whole, list) =
            if let Form::Apply(base, list) = &designator.form { (&**base, Some(list)) } else { (designator, None) };
        let (ty, outer) = match &whole.form {
            Form::Member(parent, name) => {
                let (ty, outer) = self.shape_of_path(parent)?;
                let (record, field) = self.component_path(&ty, &name.lower())?.pop()?;
                (self.unit.records[record].fields[field].ty.clone(), outer)
            }
            _ => (self.variable(whole.text).ok()?.ty, 0),
        };
        let ranges = list.map(|list| list.iter().filter(|subscript| matches!(subscript.form, Form::Range(_))).count());
        Some((ty.element().clone(), outer + ranges.unwrap_or(rank(&ty))))
    }
}
