//! Variables and named constants.

use super::{Expr, ExprKind, Place, SymbolId, Type};

#[derive(Clone, Debug)]
pub struct Symbol {
    /// As declared; in lower case for Fortran. Need not be unique.
    pub name: String,
    pub ty: Type,
    pub place: Place,
    pub storage: Storage,
    pub aliasing: Aliasing,
    /// Of a C pointer such as `double *restrict *restrict`: each row has one name too.
    pub has_own_rows: bool,
    /// `intent(in)`, or `const` data. For a C pointer this describes its target.
    pub read_only: bool,
    /// May be absent: an optional dummy argument, or an allocatable or pointer scalar.
    pub optional: bool,
    /// Named in a `declare` directive, so the device has a copy for as long as the variable lives.
    pub declared: bool,
    /// A Fortran variable that no declaration names.
    pub implicit: bool,
    /// What the source gives an integer that it never changes. The user may yet edit that in a translated tree.
    pub likely_value: Option<i128>,
    /// The variable that this one is a member of, where a fixed path such as `grid%u` is a variable of its own.
    pub part_of: Option<SymbolId>,
}

impl Symbol {
    pub fn new(name: impl Into<String>, ty: Type, storage: Storage, place: &Place) -> Symbol {
        Symbol {
            name: name.into(),
            ty,
            place: place.clone(),
            storage,
            aliasing: Aliasing::None,
            has_own_rows: false,
            read_only: false,
            optional: false,
            declared: false,
            implicit: false,
            likely_value: None,
            part_of: None,
        }
    }

    /// The last upper bound of an array whose storage comes from elsewhere, and so may be longer or shorter: a Fortran
    /// dummy or COMMON array, or the member of one element that ends a C struct.
    pub fn unchecked_bound(&self) -> Option<&Expr> {
        match (&self.ty, &self.storage) {
            (Type::Row { length, .. }, Storage::ReferenceParameter) if self.part_of.is_some() => {
                length.as_deref().filter(|length| is_one(length))
            }
            (_, Storage::Global { key }) if !key.starts_with('/') => None,
            (Type::Array(array), Storage::ReferenceParameter | Storage::Global { .. }) if self.part_of.is_none() => {
                array.dimensions.last()?.upper.as_ref()
            }
            _ => None,
        }
    }

    /// Old code gives such an array the bound 1, whatever its size.
    pub fn has_nominal_bound(&self) -> bool {
        self.unchecked_bound().is_some_and(is_one)
    }

    pub fn constant(&self) -> Option<&Expr> {
        match &self.storage {
            Storage::Constant(value) => Some(value),
            _ => None,
        }
    }
}

fn is_one(bound: &Expr) -> bool {
    bound.unconverted().kind == ExprKind::Int(1)
}

#[derive(Clone, Debug)]
pub enum Storage {
    /// Dies with its procedure or block.
    Local,
    /// Made by lowering; the user never sees its name.
    Temporary,
    /// A copy of the argument: all of C's parameters, and Fortran's with `value`.
    ValueParameter,
    ReferenceParameter,
    /// Outlives the call: module, COMMON, saved, static and file-scope variables, and function results.
    Global {
        /// The same in every file, such as `tables::coef`; that of a COMMON member starts with `/`.
        /// `declare` registers the variable under this key.
        key: String,
    },
    /// A `parameter` or an enumerator. The value of an array or a record is an [`super::ExprKind::Aggregate`].
    Constant(Box<Expr>),
}

/// Whether other names may reach the storage of a variable or, for a C pointer, its target.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Aliasing {
    /// No other name does: most Fortran variables and `restrict` pointers.
    None,
    /// Pointers may: Fortran targets, and C arrays and variables whose address is taken.
    Target,
    /// May overlap any target or other pointer.
    Pointer,
    /// Shares storage through EQUIVALENCE with the others of this group.
    Equivalence(u32),
}

/// How glue at one construct can name a variable or a constant.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum HostName {
    /// By this text, which is in scope there.
    Visible(String),
    /// By using a public name of a Fortran module.
    Module { module: String, name: String },
    /// By declaring a C variable of another file `extern`.
    External(String),
}
