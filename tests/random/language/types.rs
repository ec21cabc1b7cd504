//! Types, and bounds on values. The bounds keep every program free of overflow.

use super::Language;

/// The sizes are in bytes; a complex number's is that of one part.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Type {
    Bool,
    Int(u8),
    Unsigned(u8),
    Real(u8),
    Complex(u8),
}

/// Values of magnitude up to `most` that are multiples of 2 to the power of `-fraction`.
#[derive(Clone, Copy)]
pub struct Range {
    pub most: f64,
    pub fraction: i32,
}

impl Range {
    /// The `fraction` of a value that may have been rounded.
    pub const ROUNDED: i32 = 200;

    pub const fn whole(most: f64) -> Range {
        Range { most, fraction: 0 }
    }

    pub fn union(self, other: Range) -> Range {
        Range { most: self.most.max(other.most), fraction: self.fraction.max(other.fraction) }
    }

    pub fn is_within(self, other: Range) -> bool {
        self.most <= other.most && self.fraction <= other.fraction
    }

    pub fn is_exact_in(self, ty: Type) -> bool {
        self.most * 2f64.powi(self.fraction) <= ty.largest_exact()
    }
}

impl Type {
    pub const INT: Type = Type::Int(4);

    pub fn bytes(self) -> u8 {
        match self {
            Type::Bool => 1,
            Type::Int(bytes) | Type::Unsigned(bytes) | Type::Real(bytes) | Type::Complex(bytes) => bytes,
        }
    }

    pub fn is_integer(self) -> bool {
        matches!(self, Type::Int(_) | Type::Unsigned(_))
    }

    pub fn is_unsigned(self) -> bool {
        matches!(self, Type::Unsigned(_))
    }

    pub fn is_complex(self) -> bool {
        matches!(self, Type::Complex(_))
    }

    pub fn is_floating(self) -> bool {
        matches!(self, Type::Real(_) | Type::Complex(_))
    }

    /// The largest magnitude that arithmetic may reach. Any real value fits an integer of 8 bytes.
    pub fn largest(self) -> f64 {
        match self {
            Type::Bool => 1.0,
            Type::Int(8) | Type::Real(_) | Type::Complex(_) => 1e18,
            Type::Int(bytes) => 2f64.powi(8 * i32::from(bytes) - 1) - 1.0,
            Type::Unsigned(bytes) => 2f64.powi(8 * i32::from(bytes)),
        }
    }

    /// The magnitude up to which the type holds every whole number.
    pub fn largest_exact(self) -> f64 {
        if self.is_floating() { 2f64.powi(if self.bytes() == 4 { 24 } else { 53 }) } else { self.largest() }
    }

    /// Part of the names of procedures that exist for each type.
    pub fn tag(self) -> String {
        let letter = match self {
            Type::Bool => 'l',
            Type::Int(_) => 'i',
            Type::Unsigned(_) => 'u',
            Type::Real(_) => 'r',
            Type::Complex(_) => 'c',
        };
        format!("{letter}{}", self.bytes())
    }
}

impl Language {
    pub fn type_name(self, ty: Type) -> String {
        let integer = |bytes: u8| ["char", "short", "int", "long"][bytes.ilog2() as usize];
        let real = |bytes| if bytes == 4 { "float" } else { "double" };
        match ty {
            Type::Bool => self.either("_Bool", "logical").into(),
            Type::Int(1) if self.is_c() => "signed char".into(),
            Type::Int(bytes) => self.either(integer(bytes).into(), format!("integer({bytes})")),
            Type::Unsigned(bytes) => format!("unsigned {}", integer(bytes)),
            Type::Real(bytes) => self.either(real(bytes).into(), format!("real({bytes})")),
            Type::Complex(bytes) => self.either(format!("{} _Complex", real(bytes)), format!("complex({bytes})")),
        }
    }

    /// The type of arithmetic on two operands.
    pub fn common_type(self, a: Type, b: Type) -> Type {
        let promoted = |ty: Type| if self.is_c() && ty.bytes() < 4 { Type::INT } else { ty };
        let (low, high) = (promoted(a).min(promoted(b)), promoted(a).max(promoted(b)));
        match (low, high) {
            (Type::Real(8), Type::Complex(_)) => Type::Complex(8),
            (Type::Int(8), Type::Unsigned(4)) => low,
            _ => high,
        }
    }

    /// Whether any integer may be stored in the type, and wraps round.
    pub fn wraps(self, ty: Type) -> bool {
        self.is_c() && (ty.is_unsigned() || matches!(ty, Type::Int(1 | 2)))
    }
}
