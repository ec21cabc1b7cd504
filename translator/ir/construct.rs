//! The constructs and executable directives of host code.
//!
//! What the host evaluates is kept as text in the host's language, so it need not be understood.

use super::{Expr, HostName, Place, Stmt, SymbolId, Type};
use std::collections::BTreeMap;
use std::ops::Range;

/// A host procedure that holds constructs.
#[derive(Clone, Debug)]
pub struct Procedure {
    /// Unique in its file, and a valid identifier.
    pub name: String,
    pub place: Place,
    /// In source order of their directives.
    pub constructs: Vec<Construct>,
    pub host: Vec<HostEvent>,
    /// The link name of a procedure that lowering adds for the `declare` directives of a module or a file.
    /// The runtime calls it whenever it opens a device.
    pub startup: Option<String>,
}

/// What the host code of a procedure does, in source order. Statements of compute regions are left out.
#[derive(Clone, Debug)]
pub enum HostEvent {
    Read(SymbolId, Place),
    /// `whole` if every part of the variable gets a value.
    Write {
        symbol: SymbolId,
        whole: bool,
        place: Place,
    },
    /// A call, or a statement that is not understood, which may do anything to these variables and to globals.
    Call {
        name: String,
        symbols: Vec<SymbolId>,
        place: Place,
    },
    /// Counts in the procedure's constructs.
    Construct(usize),
    EndData(usize),
    LoopStart(Place),
    LoopEnd,
    /// What follows may be skipped, up to the matching `BranchEnd`. Each arm of an `if` is one branch.
    BranchStart,
    BranchEnd,
    /// A `goto`, `return`, `exit`, `cycle` or the like.
    Jump,
    /// A statement that a `goto` may reach.
    Label,
}

#[derive(Clone, Debug)]
pub struct Construct {
    pub kind: ConstructKind,
    pub place: Place,
    /// The directive on one line, without its sentinel.
    pub text: String,
    /// The directive; for a compute construct, its statements and end directive too.
    pub site: Site,
    /// The data constructs and `declare` directives in force here, outermost first, counted in the procedure's.
    pub enclosing: Vec<usize>,
    pub data: Vec<DataItem>,
    /// From `if`, and from `self` on a compute construct.
    pub condition: Option<String>,
    /// The number of the device to use, where that is not the current one.
    pub device: Option<String>,
    pub queue: Option<Queue>,
    pub waits: Vec<Wait>,
    pub default: Option<DefaultData>,
    pub finalize: bool,
    pub if_present: bool,
}

impl Construct {
    pub fn region(&self) -> Option<&Region> {
        match &self.kind {
            ConstructKind::Compute(region) => Some(region),
            _ => None,
        }
    }
}

/// Where glue goes in the clean text of the file.
#[derive(Clone, Debug, Default)]
pub struct Site {
    /// Empty where glue is inserted.
    pub replaced: Range<usize>,
    /// Host statements that must stand before and after the glue, such as a label that is still needed.
    pub before: Vec<String>,
    pub after: Vec<String>,
}

#[derive(Clone, Debug)]
pub enum ConstructKind {
    Compute(Box<Region>),
    /// A `data` construct, or a `declare` directive in a procedure, with every place where it ends.
    /// A C `declare` has none.
    Data {
        ends: Vec<Site>,
        /// In C: it ends whenever its block is left, by any way.
        ends_with_block: bool,
    },
    HostData {
        end: Site,
    },
    /// Gives a declared variable its device copy, at start-up or after ALLOCATE, and registers it under its key.
    Declare,
    /// Drops the device copy of a declared variable before DEALLOCATE.
    Undeclare,
    /// Notes where declared variables are, before a statement that may give them other storage.
    Watch,
    /// After that statement, gives their device copies to the storage that they have now.
    /// With `finalize`, what they had before is gone.
    Follow,
    EnterData,
    ExitData,
    Update,
    Wait,
    Init(DeviceChoice),
    Shutdown(DeviceChoice),
    Set {
        device: DeviceChoice,
        default_queue: Option<String>,
    },
}

#[derive(Clone, Debug, Default)]
pub struct DeviceChoice {
    /// In lower case, such as `nvidia` or `host`.
    pub types: Vec<String>,
    pub number: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Region {
    pub kind: RegionKind,
    pub body: Vec<Stmt>,
    /// The statements in the clean text, for glue that keeps them.
    pub statements: Range<usize>,
    /// One for each dimension.
    pub num_gangs: Vec<HostValue>,
    pub num_workers: Option<HostValue>,
    pub vector_length: Option<HostValue>,
    pub private: Vec<Variable>,
    pub firstprivate: Vec<Variable>,
    /// Those of a combined construct are on its loop.
    pub reductions: Vec<Reduction>,
    /// Holds each outside variable and constant that the region or its routines use, if glue can name it.
    pub host_names: BTreeMap<SymbolId, HostName>,
    /// The names of the arrays in its `cache` directives.
    pub cached: Vec<(String, Place)>,
    /// Whether only blanks and comments stand between the procedure's previous construct, a region too, and this one.
    pub follows_region: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RegionKind {
    Parallel,
    Serial,
    Kernels,
}

/// An integer that the host evaluates.
#[derive(Clone, Debug)]
pub struct HostValue {
    pub text: String,
    pub constant: Option<i64>,
    pub place: Place,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Queue {
    Default,
    Numbered(String),
}

#[derive(Clone, Debug)]
pub struct Wait {
    /// `None` waits for all queues.
    pub queue: Option<String>,
    pub device: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DefaultData {
    None,
    Present,
}

/// A variable or a subarray in a clause.
#[derive(Clone, Debug)]
pub struct Variable {
    /// The variable or member, without the subarray.
    pub base: Expr,
    /// In the order of the subscripts. Empty for the whole of `base`.
    pub section: Vec<Span>,
}

/// One dimension of a subarray. `None` stands for the declared bound.
#[derive(Clone, Debug)]
pub struct Span {
    pub first: Option<Expr>,
    pub last: Option<Expr>,
}

#[derive(Clone, Debug)]
pub struct Reduction {
    pub op: ReductionOp,
    pub variable: Variable,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ReductionOp {
    Sum,
    Product,
    Max,
    Min,
    BitAnd,
    BitOr,
    BitXor,
    And,
    Or,
    Equivalent,
    NotEquivalent,
}

/// One entry of a data clause.
#[derive(Clone, Debug)]
pub struct DataItem {
    pub action: DataAction,
    /// The `zero` modifier.
    pub zero: bool,
    /// The data is copied, or by `Delete` dropped, however many others hold it on the device.
    pub always: bool,
    pub place: Place,
    /// As the user wrote it, for messages.
    pub text: String,
    pub host: HostData,
    /// The variable at the root of the item, if it is known.
    pub symbol: Option<SymbolId>,
    /// `None` where the item is not fully understood, or has strides.
    pub variable: Option<Variable>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DataAction {
    Copy,
    CopyIn,
    CopyOut,
    Create,
    Present,
    NoCreate,
    DevicePointer,
    Attach,
    Detach,
    Delete,
    UpdateHost,
    UpdateDevice,
    UseDevice,
    /// `declare link`: registered, and given a device copy by later clauses.
    Link,
}

/// How glue hands a variable or a subarray to the runtime.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HostData {
    /// Fortran: the whole designator, subarray included. C: what precedes the subarray.
    pub text: String,
    pub form: HostForm,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum HostForm {
    Fortran {
        /// Set for an allocatable or pointer member, which is attached to its parent.
        member: Option<HostMember>,
    },
    /// A C variable or member that is no pointer.
    Object,
    /// A C pointer with no subarray: it stands for its target.
    Pointer,
    /// A C array that is declared with no length. Like a pointer, it tells only where the data starts.
    OpenArray,
    /// A C subarray, outermost dimension first.
    Subarray(Vec<HostSpan>),
}

impl HostForm {
    /// For a C variable or member with no subarray.
    pub fn of_c(ty: &Type) -> HostForm {
        match ty {
            Type::Pointer(_) => HostForm::Pointer,
            Type::Row { length: None, .. } => HostForm::OpenArray,
            _ => HostForm::Object,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HostMember {
    /// The designator of the scalar object that has the member.
    pub parent: String,
    /// The designator of the whole member.
    pub whole: String,
    pub rank: usize,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HostSpan {
    pub start: String,
    pub length: String,
    /// Whether this dimension subscripts a pointer and not an array.
    pub through_pointer: bool,
}
