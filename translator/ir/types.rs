//! Types.

use super::{Expr, RecordId};
use std::sync::Arc;

/// Sizes are in bytes.
#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    Void,
    /// C's `_Bool`, and the type of every comparison and condition.
    Bool,
    /// A Fortran logical as it is stored: zero or one.
    Logical(u8),
    Int(u8),
    Unsigned(u8),
    /// C's plain `char`.
    Char,
    /// 4 or 8; 16 is the host's `long double`.
    Real(u8),
    /// The size of one part.
    Complex(u8),
    /// A Fortran character value of this length, padded with blanks.
    Text(u32),
    Record(RecordId),
    /// A C pointer.
    Pointer(Box<Type>),
    /// A C array. The length is `None` for `[]`.
    Row {
        element: Box<Type>,
        length: Option<Box<Expr>>,
    },
    /// A Fortran array. Every expression that names one shares its bounds.
    Array(Arc<ArrayType>),
    /// A type that device code cannot hold, with its spelling. Data clauses may still name such a variable.
    Opaque(String),
}

#[derive(Clone, Debug, PartialEq)]
pub struct ArrayType {
    pub element: Type,
    /// The first dimension varies fastest.
    pub dimensions: Vec<Dimension>,
    pub layout: Layout,
}

/// Bounds as declared, and so as they were on entry to the scope. `None` is known only at run time.
#[derive(Clone, Debug, PartialEq)]
pub struct Dimension {
    pub lower: Option<Expr>,
    pub upper: Option<Expr>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    Explicit,
    /// The last upper bound is unknown.
    AssumedSize,
    /// Also the type of a section.
    AssumedShape {
        contiguous: bool,
    },
    Allocatable,
    Pointer {
        contiguous: bool,
    },
}

impl Layout {
    pub fn is_contiguous(self) -> bool {
        !matches!(self, Layout::AssumedShape { contiguous: false } | Layout::Pointer { contiguous: false })
    }
}

/// A struct, a union or a derived type.
#[derive(Clone, Debug)]
pub struct Record {
    pub name: String,
    pub fields: Vec<Field>,
    pub is_union: bool,
}

#[derive(Clone, Debug)]
pub struct Field {
    pub name: String,
    pub ty: Type,
    /// A scalar Fortran member that is allocatable or a pointer. For arrays, the layout says so.
    pub indirect: bool,
    /// The width of a C bit-field.
    pub bits: Option<u32>,
    /// With the member's rank.
    pub kept: Option<(Kept, usize)>,
}

/// The kinds of allocatable or pointer member for which a Fortran compiler keeps more than an address and bounds.
/// Device code can hold a record that has them, even where their type is opaque.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kept {
    Polymorphic,
    /// `class(*)`
    Unlimited,
    /// `character(:)`
    Text,
    Procedure,
}

impl Type {
    pub const INT: Type = Type::Int(4);
    pub const LONG: Type = Type::Int(8);

    /// Whether a dummy array of this type lays bounds of its own over what is passed for it.
    pub fn sets_lower_bounds(&self) -> bool {
        self.as_array().is_some_and(|array| array.dimensions.iter().any(|dimension| dimension.lower.is_some()))
    }

    /// Whether no loop that ends can make an index of this type wrap round.
    pub fn never_wraps(&self) -> bool {
        matches!(self, Type::Int(_) | Type::Unsigned(8))
    }

    /// Whether it takes part in arithmetic.
    pub fn is_number(&self) -> bool {
        matches!(self, Type::Int(_) | Type::Unsigned(_) | Type::Real(_) | Type::Complex(_))
    }

    pub fn is_integer(&self) -> bool {
        matches!(self, Type::Int(_) | Type::Unsigned(_) | Type::Char)
    }

    /// A number, a truth value or a C pointer.
    pub fn is_scalar(&self) -> bool {
        self.is_integer()
            || matches!(self, Type::Bool | Type::Logical(_) | Type::Real(_) | Type::Complex(_) | Type::Pointer(_))
    }

    pub fn is_array(&self) -> bool {
        matches!(self, Type::Row { .. } | Type::Array(_))
    }

    pub fn is_pointer(&self) -> bool {
        matches!(self, Type::Pointer(_))
    }

    pub fn as_array(&self) -> Option<&ArrayType> {
        match self {
            Type::Array(array) => Some(array),
            _ => None,
        }
    }

    /// The type that one [`super::ExprKind::Index`] step gives.
    pub fn indexed(&self) -> Option<&Type> {
        match self {
            Type::Pointer(element) | Type::Row { element, .. } => Some(element),
            Type::Array(array) => Some(&array.element),
            _ => None,
        }
    }

    /// What is left below all array dimensions.
    pub fn element(&self) -> &Type {
        match self {
            Type::Row { element, .. } => element.element(),
            Type::Array(array) => &array.element,
            _ => self,
        }
    }

    /// The expressions in the bounds and lengths of this type.
    pub fn bounds(&self) -> Vec<&Expr> {
        match self {
            Type::Pointer(target) => target.bounds(),
            Type::Row { element, length } => length.as_deref().into_iter().chain(element.bounds()).collect(),
            Type::Array(array) => array.dimensions.iter().flat_map(|d| d.lower.iter().chain(&d.upper)).collect(),
            _ => Vec::new(),
        }
    }
}
