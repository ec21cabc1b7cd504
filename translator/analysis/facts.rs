//! The results of analysis.

use super::Stride;
use super::effects::Names;
use crate::ir::{DataAction, Expr, LoopId, Place, ReductionOp, RoutineId, Span, SymbolId};
use std::collections::{BTreeMap, BTreeSet};

pub type Symbols = BTreeSet<SymbolId>;

#[derive(Clone, Debug, Default)]
pub struct Facts {
    /// By the positions of the procedure in the unit and of the construct in the procedure.
    pub regions: BTreeMap<(usize, usize), RegionFacts>,
    /// For every counted loop of a region or a routine.
    pub loops: BTreeMap<LoopId, LoopFacts>,
    /// What each routine does to its parameters and to variables outside it.
    pub routines: BTreeMap<RoutineId, Effects>,
    pub hazards: Vec<Hazard>,
    pub(super) names: Names,
}

/// What a piece of code may do, the routines that it calls included.
///
/// The value of a variable is a scalar, a record or a C pointer itself. Its contents are the elements of an
/// array, or whatever is reached through a pointer.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Effects {
    /// Every variable and constant that is named, if only in an inquiry or in the bounds of a declaration.
    pub named: Symbols,
    pub values_read: Symbols,
    pub values_written: Symbols,
    /// The values that may be read before they are written.
    pub values_exposed: Symbols,
    /// The values that are written on every path to the end.
    pub values_defined: Symbols,
    pub contents_read: Symbols,
    pub contents_written: Symbols,
    /// The targets of atomic statements.
    pub atomic: Symbols,
    /// Writes through a pointer whose origin is not known.
    pub writes_unknown: bool,
    /// Prints or stops.
    pub has_output: bool,
}

#[derive(Clone, Debug, Default)]
pub struct RegionFacts {
    /// Each variable from outside that the region names, constants aside.
    pub variables: BTreeMap<SymbolId, VariableFacts>,
    /// For entries of the construct's data clauses, the action that gives the sequential result instead.
    pub repaired: BTreeMap<usize, DataAction>,
    /// Why, for those entries that are wrong whatever the caller has made present.
    pub faults: Vec<(usize, ClauseFault)>,
    /// Whether the host reads what the construct delivers asynchronously, without waiting for it.
    pub is_awaited: bool,
    pub dependent_nests: Option<DependentNests>,
    /// Assignments to the region's own copy of a scalar, whose original is read afterwards.
    pub dropped: Vec<(SymbolId, Place)>,
}

#[derive(Clone, Debug)]
pub struct VariableFacts {
    pub sharing: Sharing,
    /// Whether the region may need the value or contents that the variable has on entry.
    pub live_in: bool,
    /// Whether what the region writes must be seen after it.
    pub live_out: bool,
    /// Whether its declared size says nothing sure about the part that the region touches.
    pub has_unrelated_bound: bool,
    /// For such an array, a C pointer or an assumed-size array: the part of its slowest dimension that the region may touch,
    /// in terms of values on entry.
    pub section: Option<Span>,
    /// Whether the region goes beyond the subarray in its own clause.
    pub overruns: bool,
}

/// How a variable reaches a region. For a C pointer, this describes its target.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sharing {
    /// A data clause of this construct, of an enclosing one or of a `declare` directive names it.
    Clause,
    /// Its device copy is used if there is one; otherwise it is copied in and, if written, out.
    Implicit,
    /// `default(present)`
    Present,
    /// `deviceptr`
    DevicePointer,
    /// The region works on a copy that starts with the host's value.
    FirstPrivate,
    /// The region works on a copy that starts with no value.
    Private,
}

#[derive(Clone, Debug, Default)]
pub struct LoopFacts {
    pub order: Order,
    /// Variables from outside the loop of which each iteration needs its own copy, if the loop is spread over
    /// threads: those of `private` clauses, temporaries, and the indices of inner loops.
    pub private: Symbols,
    /// Those private variables whose copies must start with the outer variable's value.
    pub first_values: Symbols,
    /// Those private scalars, and the index, whose value after the last iteration is needed.
    /// Every iteration assigns them, or else none does and they are among the first values.
    pub last_values: Symbols,
    /// All that the loop accumulates into, whether its own clause, another's or none says so.
    pub reductions: Vec<LoopReduction>,
    /// The scalars that the loop leaves shared, although it writes them and the value is needed afterwards,
    /// such as a flag that some iterations set.
    pub shared_scalars: Symbols,
    /// The arrays whose additions must be atomic, and then give the same bits in any order; with the first of those.
    pub counted: BTreeMap<SymbolId, Place>,
    /// Whether a directive or the language says that the iterations are independent, rightly or not.
    pub asserted: bool,
    /// What is wrong with that claim, or doubtful.
    pub findings: Vec<Finding>,
    /// Of a parallel loop: for each array reference in it, the distance between iterations.
    pub strides: Vec<(SymbolId, Place, Stride)>,
}

#[derive(Clone, Debug)]
pub struct LoopReduction {
    pub op: ReductionOp,
    /// A scalar, a record or an array; or an element whose subscripts do not change in the loop, in which case the
    /// loop reaches that element only through this very expression.
    pub target: Expr,
    /// The part of an array that is reduced. Empty for all of it.
    pub section: Vec<Span>,
    /// Whether a clause names it, on this loop or around it.
    pub declared: bool,
    /// Of the first statement that accumulates.
    pub place: Place,
}

/// Whether the iterations of a loop may run at once, given its private variables and reductions.
#[derive(Clone, Debug, Default)]
pub enum Order {
    /// A directive or the language says so, and nothing proves otherwise.
    #[default]
    Asserted,
    /// Proved, provided that the arrays in each of these pairs do not overlap.
    Proved {
        if_disjoint: Vec<(SymbolId, SymbolId)>,
    },
    Sequential(Obstacle),
}

/// Why a loop stays in order.
#[derive(Clone, Debug)]
pub enum Obstacle {
    /// `seq`, or a `serial` region.
    Requested,
    /// One iteration may use what another writes. `certain` if that is proved.
    Dependence { symbol: SymbolId, write: Place, other: Place, certain: bool },
    /// A jump leaves the loop early.
    Jump(Place),
    /// The loop prints, or writes through a pointer of unknown origin.
    SideEffect(Place),
}

/// A fault or a doubt in a loop that is said to be independent.
#[derive(Clone, Debug)]
pub enum Finding {
    /// A scalar is read before the iteration has set it. `before` is where it is last set ahead of the loop.
    Carried {
        symbol: SymbolId,
        write: Place,
        read: Place,
        before: Option<Place>,
    },
    /// A scalar is set on some paths to a read, and is taken to be set on all.
    PossiblyCarried {
        symbol: SymbolId,
        write: Place,
        read: Place,
    },
    /// A loop that is told to run in order reads the running total of a reduction.
    RunningTotal {
        symbol: SymbolId,
        read: Place,
    },
    /// An iteration reads, without `atomic`, what the others change atomically.
    UnprotectedRead {
        symbol: SymbolId,
        write: Place,
        read: Place,
    },
    /// Only some iterations set a scalar that is needed afterwards.
    LastValue {
        symbol: SymbolId,
        write: Place,
    },
    /// Every iteration fills and then reads the same elements.
    SharedTemporary {
        symbol: SymbolId,
        write: Place,
        privatised: bool,
    },
    /// Different iterations accumulate into the same element.
    Collision {
        symbol: SymbolId,
        write: Place,
    },
    /// They may, since the data choose the element.
    IndexArray {
        symbol: SymbolId,
        write: Place,
    },
    Dependence {
        symbol: SymbolId,
        write: Place,
        other: Place,
        other_writes: bool,
    },
    /// A `reduction` clause names another operator than the statement uses.
    WrongOperator {
        symbol: SymbolId,
        write: Place,
        written: ReductionOp,
        used: ReductionOp,
    },
}

/// Why a `copyout` or `create` clause loses values. Each has the place of the read or the write.
#[derive(Clone, Debug)]
pub enum ClauseFault {
    ReadFirst(Place),
    PartlyWritten(Place),
    /// Elements are written only where a condition holds.
    Conditional(Place),
}

/// Two references in one `parallel` region that different gangs make to the same element, each with whether it writes.
#[derive(Clone, Debug)]
pub struct DependentNests {
    pub symbol: SymbolId,
    pub first: (Place, bool),
    pub second: (Place, bool),
}

/// A place where the host or the device works with data that it does not have.
#[derive(Clone, Debug)]
pub enum Hazard {
    /// The host reads what a region has written to the device's copy, which still exists if `is_mapped`.
    StaleHost {
        symbol: SymbolId,
        read: Place,
        write: Place,
        is_mapped: bool,
    },
    /// A region reads what the host has written to its own copy.
    StaleDevice {
        symbol: SymbolId,
        write: Place,
        read: Place,
    },
    /// The host reads what an asynchronous operation delivers.
    MissingWait {
        symbol: SymbolId,
        read: Place,
        start: Place,
    },
    OutsideSubarray {
        clause: Place,
        text: String,
        reference: Place,
        rest: Rest,
    },
}

/// Where the elements outside a subarray are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rest {
    /// The region moves them itself.
    Moved,
    /// A caller may have put them on the device.
    PerhapsPresent,
    Absent,
}
