//! Derived types.

use super::{Attribute, Entity, Home, Scope, Space};
use crate::front::fortran::syntax::{Keyword, Node, Text};
use crate::front::fortran::{Lowered, Lowering};
use crate::ir::{Diagnostic, Expr, ExprKind, Field, Kept, Record, RecordId, Type};
use std::collections::HashMap;

pub struct RecordDefinition<'a> {
    /// Its entities are the components, and its generics are the generic bindings.
    pub scope: &'a Scope<'a>,
    /// The type that this one extends, which is its first field.
    pub parent: Option<RecordId>,
    pub bindings: HashMap<String, Binding<'a>>,
    pub has_finalizer: bool,
    is_sequence: bool,
    /// Why device code cannot use a field.
    pub faults: HashMap<usize, Diagnostic>,
}

/// A type-bound procedure.
#[derive(Clone)]
pub struct Binding<'a> {
    pub procedure: Text<'a>,
    pub attributes: Vec<Text<'a>>,
}

impl<'a> Lowering<'a> {
    pub fn record_type(&mut self, name: Text<'a>) -> Lowered<Type> {
        let found = self.names.find(self.scope, Space::Type, &name.lower());
        let Some(home) = found.homes.first() else {
            let unknown = || name.error("unknown-name", format!("type `{name}` is not declared"));
            return Err(found.missing.map_or_else(unknown, |module| super::missing_module(module, name)));
        };
        // A procedure may have a scope for the host and one for the device, and both mean one type.
        let node = home.scope.types[&home.name];
        let key = (std::ptr::from_ref(node) as usize, home.name.clone());
        if let Some(&record) = self.records.get(&key) {
            return Ok(Type::Record(record));
        }
        let record = self.unit.records.alloc(Record { name: home.name.clone(), fields: Vec::new(), is_union: false });
        self.records.insert(key.clone(), record);
        let defined = self.elsewhere(home.scope, &name.place(), |this| this.define_record(record, home, node));
        defined.inspect_err(|_| _ = self.records.remove(&key))?;
        let record = self.same_sequence_type(record).unwrap_or(record);
        self.records.insert(key, record);
        Ok(Type::Record(record))
    }

    /// SEQUENCE and BIND(C) types that are defined alike are one type, as when each procedure includes the definition.
    fn same_sequence_type(&self, new: RecordId) -> Option<RecordId> {
        let is_sequence = |id: RecordId| self.definitions.get(&id).is_some_and(|definition| definition.is_sequence);
        let outline = |id: RecordId| {
            let Record { name, fields, .. } = &self.unit.records[id];
            let field = |field: &'_ Field| {
                let rank = field.ty.as_array().map(|array| array.dimensions.len());
                (field.name.clone(), field.ty.element().clone(), rank, self.constant_bounds(&field.ty), field.indirect)
            };
            (name, Vec::from_iter(fields.iter().map(field)))
        };
        let wanted = is_sequence(new).then(|| outline(new))?;
        self.unit.records.iter().map(|(id, _)| id).find(|&id| is_sequence(id) && outline(id) == wanted)
    }

    fn define_record(&mut self, record: RecordId, home: &Home<'a>, node: &'a Node<'a>) -> Lowered<()> {
        let mut scope = Scope { parent: Some(home.scope), ..Scope::default() };
        for line in node.body.iter().map(|node| &node.line) {
            let understood = match line.keyword {
                Keyword::Declaration => scope.read_declaration(line.rest),
                Keyword::Procedure => scope.read_procedure_declaration(line.rest),
                Keyword::Comment | Keyword::Directive | Keyword::Access | Keyword::Harmless => Some(()),
                _ => None,
            };
            understood.ok_or_else(|| line.text.malformed())?;
        }
        let (mut bindings, mut has_finalizer) = (HashMap::new(), false);
        for line in node.arms.iter().flat_map(|arm| &arm.body).map(|node| &node.line) {
            match line.keyword {
                Keyword::Procedure => bindings.extend(read_bindings(line.rest)),
                Keyword::Generic => _ = scope.read_generic(line.rest),
                keyword => has_finalizer |= keyword == Keyword::Final,
            }
        }
        let scope = self.names.add_scope(scope);
        let (mut fields, mut faults, mut parent) = (Vec::new(), HashMap::new(), None);
        let attributes = node.line.rest.split_once("::").map_or(Vec::new(), |(attributes, _)| attributes.list());
        if let Some((name, _)) = attributes.iter().find_map(|attribute| attribute.after("extends")?.group()) {
            let ty = self.record_type(name)?;
            parent = Some(self.complete_record(&ty).ok_or_else(|| name.malformed())?);
            fields.push(Field { name: name.lower(), ty, indirect: false, bits: None, kept: None });
        }
        for (name, entity) in &scope.entities {
            let mut declared = self.declared_type(entity);
            let is_endless = !entity.is_indirect()
                && matches!(declared.ty.element(), Type::Record(_))
                && self.complete_record(declared.ty.element()).is_none();
            let lacks_bounds = !entity.is_indirect() && self.constant_bounds(&declared.ty).is_none();
            // The elements of a polymorphic array lie as far apart as their type at run time says.
            let is_untyped = entity.is_polymorphic() && !matches!(declared.ty, Type::Record(_));
            if entity.is(Attribute::External) || is_untyped || is_endless || lacks_bounds {
                let what = format!("the component `{name}`, whose type or size is not fixed");
                declared.fault = Some(super::types::unsupported_type(entity.name, what));
                let shape = entity.shape.map_or(String::new(), |shape| format!(", dimension({shape})"));
                declared.ty = Type::Opaque(entity.ty.map_or("procedure".into(), Text::lower) + &shape);
            }
            faults.extend(declared.fault.map(|fault| (fields.len(), fault)));
            let indirect = entity.is_indirect() && !declared.ty.is_array();
            fields.push(Field { name: name.clone(), ty: declared.ty, indirect, bits: None, kept: kept(entity) });
        }
        self.unit.records[record].fields = fields;
        if !node.arms.is_empty() || parent.is_some_and(|parent| self.unit.objects.contains(&parent)) {
            self.unit.objects.insert(record);
        }
        let is_sequence = attributes.iter().any(|attribute| attribute.starts("bind("))
            || node.body.iter().any(|node| node.line.text.is("sequence"));
        self.definitions
            .insert(record, RecordDefinition { scope, parent, bindings, has_finalizer, is_sequence, faults });
        Ok(())
    }

    pub fn complete_record(&self, ty: &Type) -> Option<RecordId> {
        match ty {
            Type::Record(record) if self.definitions.contains_key(record) => Some(*record),
            _ => None,
        }
    }

    /// A derived type and those that it extends, nearest first.
    pub fn lineage(&self, ty: &Type) -> Vec<RecordId> {
        std::iter::successors(self.complete_record(ty), |record| self.definitions[record].parent).collect()
    }

    pub fn field(&self, base: Expr, record: RecordId, field: usize) -> Expr {
        let (ty, place) = (self.unit.records[record].fields[field].ty.clone(), base.place.clone());
        Expr::new(ExprKind::Member { base: Box::new(base), field }, ty, &place)
    }

    /// The record and the field of each step from an object of this type to a component, which may be inherited.
    pub fn component_path(&self, ty: &Type, name: &str) -> Option<Vec<(RecordId, usize)>> {
        let mut path = Vec::new();
        for record in self.lineage(ty) {
            let field = self.unit.records[record].fields.iter().position(|field| field.name == name);
            path.push((record, field.unwrap_or(0)));
            if field.is_some() {
                return Some(path);
            }
        }
        None
    }

    /// The declaration of a field, unless it is the parent part.
    pub fn component(&self, record: RecordId, field: usize) -> Option<&'a super::Entity<'a>> {
        self.definitions.get(&record)?.scope.entities.get(&self.unit.records[record].fields[field].name)
    }

    /// Why an object of this type cannot be made or copied byte for byte, if it cannot.
    pub fn why_not_plain(&self, ty: &Type) -> Option<String> {
        let record = self.complete_record(ty.element())?;
        let Record { name, fields, .. } = &self.unit.records[record];
        if self.definitions[&record].has_finalizer {
            return Some(format!("type `{name}` has a final procedure"));
        }
        fields.iter().enumerate().find_map(|(position, field)| match self.component(record, position) {
            Some(entity) if entity.is(Attribute::Pointer) => None,
            Some(entity) if entity.is(Attribute::Allocatable) => {
                Some(format!("type `{name}` has the allocatable component `{}`", field.name))
            }
            _ => self.why_not_plain(&field.ty),
        })
    }

    /// The value that a field has by default, if it has one.
    pub fn default_of_field(&mut self, record: RecordId, field: usize) -> Lowered<Option<Expr>> {
        let ty = self.unit.records[record].fields[field].ty.clone();
        let scope = self.definitions[&record].scope.parent.unwrap_or(self.scope);
        match self.component(record, field) {
            Some(entity) if entity.is_indirect() => Ok(None),
            Some(super::Entity { initial: Some(initial), .. }) => {
                self.elsewhere(scope, &initial.place(), |this| this.constant_value(*initial, &ty)).map(Some)
            }
            _ => self.default_value(&ty),
        }
    }

    /// The value that an object of this type has by default, if any component has one.
    pub fn default_value(&mut self, ty: &Type) -> Lowered<Option<Expr>> {
        let Some(record) = self.complete_record(ty.element()) else { return Ok(None) };
        let fields = 0..self.unit.records[record].fields.len();
        let defaults: Vec<_> = fields.map(|field| self.default_of_field(record, field)).collect::<Lowered<_>>()?;
        let Some(place) = defaults.iter().flatten().next().map(|first| first.place.clone()) else { return Ok(None) };
        let typed = defaults.into_iter().zip(&self.unit.records[record].fields);
        let values =
            typed.map(|(value, field)| value.unwrap_or_else(|| crate::front::fortran::expr::zero(&field.ty, &place)));
        let value = Expr::new(ExprKind::Aggregate(values.collect()), Type::Record(record), &place);
        Ok(Some(match self.constant_bounds(ty).filter(|bounds| !bounds.is_empty()) {
            Some(bounds) => {
                let count = bounds.iter().map(|(lower, upper)| (upper - lower + 1).max(0) as usize).product();
                Expr::new(ExprKind::Aggregate(vec![value; count]), ty.clone(), &place)
            }
            None => value,
        }))
    }
}

fn kept(component: &Entity) -> Option<(Kept, usize)> {
    let ty = component.ty.map_or(String::new(), Text::squeezed);
    let length = component.length.map_or(ty.clone(), Text::squeezed);
    let kind = match ty.as_str() {
        _ if component.is(Attribute::External) => Kept::Procedure,
        "class(*)" => Kept::Unlimited,
        _ if component.is_polymorphic() => Kept::Polymorphic,
        _ if ty.starts_with("character") && length.contains(':') => Kept::Text,
        _ => return None,
    };
    Some((kind, component.shape.map_or(0, |shape| shape.list().len())))
}

fn read_bindings(text: Text) -> Vec<(String, Binding)> {
    let rest = text.group().map_or(text, |(_, rest)| rest);
    let (attributes, list) = rest.split_once("::").map_or((Vec::new(), rest), |(before, list)| (before.list(), list));
    let sides = list.list().into_iter().map(|item| item.split_once("=>").unwrap_or((item, item)));
    sides.map(|(name, procedure)| (name.lower(), Binding { procedure, attributes: attributes.clone() })).collect()
}
