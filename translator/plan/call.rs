//! The calls that glue makes from the host file into the kernel file.

use crate::ir::{HostData, HostName, SymbolId, Type};

/// One `extern "C"` function of the kernel file, as the host sees it.
#[derive(Clone, Debug)]
pub struct HostCall {
    /// The link name. It may be longer than Fortran allows a name to be.
    pub function: String,
    pub arguments: Vec<Argument>,
}

#[derive(Clone, Debug)]
pub struct Argument {
    /// Unique in its call, and valid in C++.
    pub name: String,
    pub passing: Passing,
    /// What glue must import or declare before the argument's text, which is then the plain name, is valid.
    pub import: Option<HostName>,
}

/// The texts are in the host's language.
#[derive(Clone, Debug, PartialEq)]
pub enum Passing {
    /// A number, by value, as its C type.
    Value { text: String, ty: Type },
    /// A variable that is no array, by address; null if it is absent. `void*`, unless it is a number.
    Address { text: String, ty: Type },
    /// One `accport_descriptor*` in Fortran, one `accport_data*` in C.
    Data { data: HostData, element: Option<Type> },
    /// The lower bounds of this Fortran array, as `const long*`.
    LowerBounds(String),
    /// An integer expression of any kind, as `long`.
    Integer(String),
    /// A condition, as `bool`.
    Condition(String),
}

/// What stands in for one construct in the host file.
#[derive(Clone, Debug)]
pub struct Glue {
    /// The positions of the procedure in the unit and of the construct in the procedure.
    pub construct: (usize, usize),
    /// `None` for `host_data`, which the host does alone.
    pub call: Option<HostCall>,
    /// The call that ends a data construct, or that follows the statements of a region that is compared.
    pub end: Option<HostCall>,
    /// How many of the regions that follow have become part of this one. They have no glue of their own.
    pub joined: usize,
    /// The constants whose values the kernels hold, by their names at the construct.
    pub constants: Vec<(HostName, SymbolId)>,
}
