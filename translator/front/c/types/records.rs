//! Structs and unions.

use super::super::syntax::{Base, Declaration};
use super::super::{Lowered, Lowerer, invalid};
use super::pointer_to;
use crate::ir::{Field, Record, RecordId, Type};
use itertools::Itertools;
use std::collections::{HashMap, HashSet};

#[derive(Debug, Default)]
pub struct Records {
    /// Why device code cannot hold a record.
    faults: HashMap<RecordId, String>,
    complete: HashSet<RecordId>,
    /// The fields that stand for anonymous structs and unions.
    anonymous: HashSet<(RecordId, usize)>,
    /// Top-level records by their tokens, with their files, so that files which share a header share its records.
    by_text: HashMap<String, (RecordId, usize)>,
}

const UNNAMED: &str = "unnamed";

impl Records {
    pub fn fault(&self, record: RecordId) -> Option<String> {
        self.faults.get(&record).cloned()
    }

    pub fn is_complete(&self, record: RecordId) -> bool {
        self.complete.contains(&record)
    }
}

#[derive(Default)]
struct Members {
    fields: Vec<Field>,
    anonymous: Vec<usize>,
}

impl Lowerer<'_> {
    pub(super) fn record_type(
        &mut self,
        declaration: &Declaration,
        is_union: bool,
        tag: Option<&str>,
        members: Option<&[Declaration]>,
    ) -> Type {
        let Some(members) = members else {
            let known = tag.and_then(|tag| self.lookup_tag(tag));
            return known.unwrap_or_else(|| Type::Record(self.new_record(is_union, tag)));
        };
        let text = self.record_text(declaration);
        if let Some(shared) = text.as_ref().and_then(|text| self.shared_record(text, tag, members)) {
            return Type::Record(shared);
        }
        let record = match tag.and_then(|tag| self.scope().tags.get(tag).cloned()) {
            Some(Type::Record(record)) if !self.records.is_complete(record) => record,
            _ => self.new_record(is_union, tag),
        };
        self.define_record(record, declaration, members);
        if let Some(text) = text {
            self.records.by_text.entry(text).or_insert((record, self.frame.file.id));
        }
        Type::Record(record)
    }

    fn new_record(&mut self, is_union: bool, tag: Option<&str>) -> RecordId {
        let name = tag.unwrap_or(UNNAMED).to_owned();
        let record = self.unit.records.alloc(Record { name, fields: Vec::new(), is_union });
        self.bind_tag(tag, record);
        record
    }

    fn bind_tag(&mut self, tag: Option<&str>, record: RecordId) {
        self.scope().tags.extend(tag.map(|tag| (tag.to_owned(), Type::Record(record))));
    }

    /// A record with no tag takes the name of its typedef.
    pub(in crate::front::c) fn name_record(&mut self, ty: &Type, name: &str) {
        if let Type::Record(record) = ty
            && self.unit.records[*record].name == UNNAMED
        {
            self.unit.records[*record].name = name.to_owned();
        }
    }

    fn record_text(&self, declaration: &Declaration) -> Option<String> {
        let file = &self.frame.file;
        let plain = self.frame.scopes.is_empty() && self.layout_fault(declaration).is_none();
        let tokens = file.tokens.at_offset(declaration.range.start)..file.tokens.at_offset(declaration.range.end);
        plain.then(|| tokens.map(|at| file.tokens.text(at)).join(" "))
    }

    /// The same words make the same record only if the type names in them mean the same.
    fn shared_record(&mut self, text: &str, tag: Option<&str>, members: &[Declaration]) -> Option<RecordId> {
        let (record, _) = *self.records.by_text.get(text).filter(|(_, file)| *file != self.frame.file.id)?;
        self.bind_tag(tag, record);
        let own = self.members(members).ok()?.fields;
        let same = |(own, other): (&Field, &Field)| own.ty == other.ty && own.bits == other.bits;
        own.iter().zip(&self.unit.records[record].fields).all(same).then_some(record)
    }

    fn layout_fault(&self, declaration: &Declaration) -> Option<&'static str> {
        let Some(Base::Record { members: Some(members), .. }) = &declaration.base else { return None };
        if self.has_layout_attribute(declaration) || members.iter().any(|member| member.has("_Alignas")) {
            return Some("is packed or aligned");
        }
        self.frame.file.is_packed_at(declaration.range.start).then_some("is declared under `#pragma pack`")
    }

    fn define_record(&mut self, record: RecordId, declaration: &Declaration, members: &[Declaration]) {
        let mut fault = self.layout_fault(declaration).map(str::to_owned);
        let members = self.members(members).unwrap_or_else(|_| {
            fault = Some("has a member that is not understood".to_owned());
            Members::default()
        });
        let unusable = |field: &&Field| {
            !field.ty.element().is_pointer() && self.type_fault(&field.ty).is_some()
                || field.ty.bounds().iter().any(|length| self.evaluate(length).is_none())
        };
        let member = members.fields.iter().find(unusable);
        let fault =
            fault.or(member.map(|field| format!("has the member `{}`, whose type the device lacks", field.name)));
        if let Some(fault) = fault.or((members.fields.is_empty()).then(|| "has no members".to_owned())) {
            let name = &self.unit.records[record].name;
            let subject = if name == UNNAMED { "its struct or union".to_owned() } else { format!("`{name}`") };
            self.records.faults.insert(record, format!("{subject} {fault}"));
        }
        self.records.anonymous.extend(members.anonymous.into_iter().map(|field| (record, field)));
        self.records.complete.insert(record);
        self.unit.records[record].fields = members.fields;
    }

    fn members(&mut self, declarations: &[Declaration]) -> Lowered<Members> {
        let mut members = Members::default();
        for declaration in declarations {
            let base = self.base_type(declaration)?;
            for declarator in &declaration.declarators {
                let place = self.place(&declaration.range);
                let ty = self.declared_type(declaration, &base, declarator)?.ty;
                let width = |written| self.constant(written).and_then(|bits| u32::try_from(bits).ok());
                let bits = declarator
                    .bits
                    .as_ref()
                    .map(width)
                    .map(|bits| bits.ok_or(invalid(&place, "bad width")))
                    .transpose()?;
                let name = match (&declarator.name, &declaration.base) {
                    (Some(name), _) => name.text.clone(),
                    (None, _) if bits.is_some() => String::new(),
                    (None, Some(Base::Record { tag: None, .. })) => {
                        members.anonymous.push(members.fields.len());
                        format!("{UNNAMED}_{}", members.anonymous.len())
                    }
                    (None, _) => continue,
                };
                if matches!(ty.element(), Type::Record(inner) if !self.records.is_complete(*inner)) {
                    return Err(invalid(&place, "the type of this member is incomplete"));
                }
                members.fields.push(Field { name, ty, indirect: false, bits, kept: None });
            }
        }
        Ok(members)
    }

    /// A record may point to what the device lacks, because device code that follows the pointer has been refused.
    pub(in crate::front::c) fn blank_foreign_pointers(&mut self) {
        fn blanked(ty: &Type) -> Type {
            match ty {
                Type::Row { element, length } => {
                    Type::Row { element: Box::new(blanked(element)), length: length.clone() }
                }
                _ => pointer_to(Type::Void),
            }
        }
        for record in Vec::from_iter(self.unit.records.iter().map(|(record, _)| record)) {
            let mut fields = std::mem::take(&mut self.unit.records[record].fields);
            let is_foreign =
                |field: &&mut Field| field.ty.element().is_pointer() && self.type_fault(&field.ty).is_some();
            fields.iter_mut().filter(is_foreign).for_each(|field| field.ty = blanked(&field.ty));
            self.unit.records[record].fields = fields;
        }
    }

    /// The fields that lead to a member, through any anonymous ones.
    pub(in crate::front::c) fn member_path(&self, ty: &Type, name: &str) -> Option<Vec<(usize, Type)>> {
        let Type::Record(record) = *ty else { return None };
        self.unit.records[record].fields.iter().enumerate().find_map(|(position, field)| {
            let rest = match self.records.anonymous.contains(&(record, position)) {
                true => self.member_path(&field.ty, name)?,
                false => (field.name == name).then(Vec::new)?,
            };
            Some([vec![(position, field.ty.clone())], rest].concat())
        })
    }

    pub(in crate::front::c) fn holds_pointers(&self, ty: &Type) -> bool {
        match ty.element() {
            Type::Record(record) => {
                self.unit.records[*record].fields.iter().any(|field| self.holds_pointers(&field.ty))
            }
            element => element.is_pointer(),
        }
    }
}
