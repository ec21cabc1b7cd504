//! Spells types and defines records.

use super::printer::Printer;
use crate::ir::*;
use crate::plan::Namer;

pub struct RecordText {
    pub head: String,
    pub fields: Vec<String>,
}

impl Printer<'_, '_> {
    pub fn type_name(&mut self, ty: &Type) -> String {
        self.declaration(ty, "")
    }

    /// Declares `name`, which may be any C declarator or empty.
    pub fn declaration(&mut self, ty: &Type, name: &str) -> String {
        self.declare(ty, name, true)
    }

    fn declare(&mut self, ty: &Type, name: &str, complete: bool) -> String {
        let base = match ty {
            _ if ty.has_variable_rows(self.unit) => {
                format!("Rows<{}, {}>", self.type_name(flat_element(ty)), c_rank(ty))
            }
            Type::Pointer(target) if matches!(**target, Type::Row { .. }) => {
                return self.declare(target, &format!("(*{name})"), complete);
            }
            Type::Pointer(target) => format!("{}*", self.declare(target, "", complete)),
            Type::Row { element, length } => {
                let length = length.as_ref().map(|length| self.size(length)).unwrap_or_default();
                return self.declare(element, &format!("{name}[{length}]"), complete);
            }
            Type::Array(array) => {
                self.file.headers.insert("array.h");
                let bounds: Vec<String> = ty.bounds().into_iter().map(|bound| self.size(bound)).collect();
                format!("Array<{}, {}>", self.type_name(&array.element), bounds.join(", "))
            }
            Type::Record(record) => self.record_name(*record, complete),
            Type::Complex(bytes) => {
                self.file.headers.insert("complex.h");
                format!("Complex<{}>", number_name(&Type::Real(*bytes)))
            }
            Type::Text(length) => {
                self.file.headers.insert("fortran_text.h");
                format!("Text<{length}>")
            }
            _ => number_name(ty).to_owned(),
        };
        let gap = if name.is_empty() || name.starts_with('[') { "" } else { " " };
        format!("{base}{gap}{name}")
    }

    /// A number, since a type may stand where the constants of its function are not in scope.
    fn size(&mut self, size: &Expr) -> String {
        size.constant(self.unit).map_or_else(|| self.expr(size), |number| number.to_string())
    }

    fn record_name(&mut self, record: RecordId, complete: bool) -> String {
        if complete {
            self.file.records.insert(record);
        }
        let wanted = match self.unit.records[record].name.as_str() {
            "" => "Unnamed".to_owned(),
            // Fortran names types and variables alike; the capital keeps them apart.
            name => name[..1].to_uppercase() + &name[1..],
        };
        let names = &mut self.file.names;
        self.file.record_names.entry(record).or_insert_with(|| names.fresh(&wanted)).clone()
    }

    pub fn record_head(&mut self, record: RecordId) -> String {
        let keyword = if self.unit.records[record].is_union { "union" } else { "struct" };
        format!("{keyword} {}", self.record_name(record, false))
    }

    pub fn record(&mut self, record: RecordId) -> RecordText {
        let unit = self.unit;
        let (mut fields, mut lengths) = (Vec::new(), Vec::new());
        for (field, name) in unit.records[record].fields.iter().zip(field_names(&unit.records[record])) {
            let rank = field.ty.as_array().filter(|array| array.layout != Layout::Explicit).map(|a| a.dimensions.len());
            let rank = field.kept.map(|(_, rank)| rank).or(rank);
            fields.push(match (rank.or(field.indirect.then_some(0)), field.bits) {
                (Some(rank), _) => {
                    self.file.headers.insert("member.h");
                    let element = field.ty.element();
                    let kind = match field.kept.map(|(kind, _)| kind) {
                        Some(Kept::Polymorphic) => "Kept::polymorphic",
                        Some(Kept::Unlimited) => "Kept::unlimited",
                        Some(Kept::Procedure) => "Kept::procedure",
                        _ if matches!(element, Type::Record(_)) => "true",
                        _ => "false",
                    };
                    lengths.extend(
                        matches!(field.kept, Some((Kept::Text, _))).then(|| format!("ACCPORT_LENGTH_OF({name})")),
                    );
                    let element = if matches!(element, Type::Opaque(_)) { &Type::Char } else { element };
                    format!("Member<{}, {rank}, {kind}> {name}", self.declare(element, "", false))
                }
                (None, Some(bits)) => {
                    format!("{} : {bits}", self.declaration(&field.ty, if field.name.is_empty() { "" } else { &name }))
                }
                (None, None) => self.declare(&field.ty, &name, !field.ty.element().is_pointer()),
            });
        }
        fields.extend(lengths);
        fields.extend(unit.objects.contains(&record).then(|| "using Extensible = void".to_owned()));
        RecordText { head: self.record_head(record), fields }
    }

    /// `Shape<R>`'s value for declared bounds. An assumed size counts as one.
    pub fn shape(&mut self, array: &ArrayType) -> String {
        let bounds = array.dimensions.iter().map(|Dimension { lower, upper }| {
            let lower = lower.as_ref().map_or("1".to_owned(), |lower| self.integer(lower));
            let upper = upper.as_ref().map_or(lower.clone(), |upper| self.integer(upper));
            format!("bounds({lower}, {upper})")
        });
        format!("shape({})", bounds.collect::<Vec<_>>().join(", "))
    }

    /// `Extents` for the rows of a variable-length C array or of a pointer to one.
    pub fn extents(&mut self, ty: &Type) -> String {
        let lengths = ty.indexed().map(Type::bounds).unwrap_or_default();
        let lengths: Vec<String> = lengths.into_iter().map(|l| self.expr(&l.clone().convert(&Type::LONG))).collect();
        format!("Extents<{}>{{{}}}", lengths.len(), lengths.join(", "))
    }
}

pub fn field_names(record: &Record) -> Vec<String> {
    let mut namer = Namer::default();
    record.fields.iter().map(|field| namer.fresh(if field.name.is_empty() { "inner" } else { &field.name })).collect()
}

/// The scalars or records that a C array, or the target of a pointer, is made of.
pub fn flat_element(ty: &Type) -> &Type {
    ty.indexed().unwrap_or(ty).element()
}

pub fn c_rank(ty: &Type) -> usize {
    1 + std::iter::successors(ty.indexed(), |row| row.indexed()).take_while(|row| row.is_array()).count()
}

fn number_name(ty: &Type) -> &'static str {
    match ty {
        Type::Bool => "bool",
        Type::Char => "char",
        Type::Int(1) | Type::Logical(1) => "signed char",
        Type::Int(2) | Type::Logical(2) => "short",
        Type::Int(4) | Type::Logical(4) => "int",
        Type::Int(8) | Type::Logical(8) => "long",
        Type::Int(_) | Type::Logical(_) => "__int128",
        Type::Unsigned(1) => "unsigned char",
        Type::Unsigned(2) => "unsigned short",
        Type::Unsigned(4) => "unsigned",
        Type::Unsigned(8) => "unsigned long",
        Type::Unsigned(_) => "unsigned __int128",
        Type::Real(4) => "float",
        Type::Real(_) => "double",
        _ => "void",
    }
}
