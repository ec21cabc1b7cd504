//! What a plan is made of: the functions of a kernel file.

use super::{Comparison, HostCall};
use crate::ir::*;
use std::collections::{BTreeMap, BTreeSet};

/// One function that glue calls. Strings that stand for values are the names of its arguments.
#[derive(Debug)]
pub struct Entry {
    pub construct: (usize, usize),
    pub call: HostCall,
    pub device: Option<String>,
    pub queue: Option<Queue>,
    pub waits: Vec<Wait>,
    /// Copies to the host must be complete on return, since the host compiler would miss a later one.
    pub finish_copies: bool,
    pub clauses: Vec<Clause>,
    pub work: Work,
}

#[derive(Debug)]
pub struct Clause {
    pub action: DataAction,
    pub zero: bool,
    pub always: bool,
    pub text: String,
    pub data: Handle,
}

/// Where a function finds a host variable.
#[derive(Clone, Debug, PartialEq)]
pub enum Handle {
    Argument(String),
    /// The first of four arguments that describe a Fortran member and its parent.
    Member(String),
    /// A declared global that the construct cannot name, by its key.
    Registered(String),
}

#[derive(Debug)]
pub enum Work {
    Compute(Launcher),
    BeginData {
        condition: Option<String>,
    },
    EndData,
    /// Follows the original statements of a region in a verifying build.
    EndComparison,
    EnterData,
    ExitData,
    Update,
    Wait,
    Declare(Vec<Registration>),
    Undeclare(Vec<Registration>),
    Watch,
    Follow(Vec<Registration>),
    Init(DeviceChoice),
    Shutdown(DeviceChoice),
    Set {
        device: DeviceChoice,
        default_queue: Option<String>,
    },
}

#[derive(Debug)]
pub struct Registration {
    pub key: String,
    pub data: Handle,
    pub lower: Option<String>,
}

/// The host's share of a compute region: its scalar statements, and the branches and loops around its kernels.
#[derive(Debug)]
pub struct Launcher {
    pub variables: Vec<Binding>,
    pub body: Vec<Stmt>,
    pub kernels: Vec<Kernel>,
    pub awaited: Awaited,
    /// Only in a verifying build.
    pub comparison: Option<Comparison>,
}

/// When the host waits for the kernels of a synchronous region that copies nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Awaited {
    AtOnce,
    /// If they are known to be brief, only when the program reads a clock.
    UnlessBrief,
    /// By a later construct, before which the host cannot tell.
    Later,
}

/// A variable that the launcher holds for the whole region.
#[derive(Debug)]
pub struct Binding {
    pub symbol: SymbolId,
    /// The user's spelling, for messages.
    pub text: String,
    pub kind: Holding,
    /// The host variable that gets back a C pointer which the region changes.
    pub returned_to: Option<Handle>,
}

#[derive(Debug)]
pub enum Holding {
    /// No kernel changes it, so it is a plain variable.
    Value(Start),
    /// Kernels change it or its value outlasts the region, so it moves between host and device.
    Moving { home: Option<Handle>, start: Start },
    /// The device copy of host data.
    Mapped(Mapping),
    /// Device memory that lives for the region; `first` and `count` are in rows of a C array.
    Private { copy_of: Option<Handle>, rows: Option<Box<(Expr, Expr)>>, geometry: Geometry },
    /// A Fortran array of which only the bounds are used.
    Bounds(Geometry),
}

#[derive(Debug)]
pub enum Start {
    Unset,
    /// This argument is the value.
    Argument(String),
    /// The host's value.
    Host(Handle),
    /// The device's value if it has one, else the host's.
    Current(Handle),
    /// The device address that a C pointer stands for.
    Mapped(Mapping),
}

#[derive(Debug)]
pub struct Mapping {
    pub data: Handle,
    pub geometry: Geometry,
    pub lookup: Lookup,
    /// No kernel can write it.
    pub read_only: bool,
    /// Each element is touched about once, so a small copy may stay in host memory.
    pub streamed: bool,
}

#[derive(Debug)]
pub enum Lookup {
    /// A clause of this construct, or `default(present)`, has put it there.
    Present,
    /// Copied unless it is present. `part` is the first and last subscript of the slowest dimension.
    Implicit { written: bool, part: Option<Box<(Expr, Expr)>> },
    /// The host holds a device address.
    Device,
}

/// The arguments that give an array its shape.
#[derive(Clone, Debug, Default)]
pub struct Geometry {
    /// A Fortran array's descriptor and lower bounds; a registered one brings the bounds with it.
    pub bounds: Option<(Handle, Option<String>)>,
    /// The extents of a variable-length C array, after the first.
    pub extents: Vec<String>,
}

#[derive(Debug)]
pub struct Kernel {
    pub name: String,
    pub place: Place,
    /// The schedule in a few words.
    pub summary: String,
    pub parameters: Vec<Parameter>,
    pub body: Vec<Stmt>,
    pub spread: BTreeMap<LoopId, Spread>,
    /// The sequential loops whose loads should be issued many at a time.
    pub unrolled: BTreeSet<LoopId>,
    /// For the sequential loops that stage what they sweep through.
    pub lines: BTreeMap<LoopId, Vec<Line>>,
    /// How many blocks should fit on one processor, which sets the registers that a thread may use.
    pub least_blocks: Option<u32>,
    pub launch: Launch,
    /// Pairs whose overlap is tested at launch, to choose a form of the kernel that allows for it.
    pub may_overlap: Vec<(SymbolId, SymbolId)>,
    /// Whether an overlap makes the kernel run on one thread.
    pub overlap_orders: bool,
    pub uses_stack: bool,
    /// The arrays that it declares and that the threads of a team share.
    pub team_arrays: BTreeSet<SymbolId>,
}

#[derive(Debug)]
pub struct Parameter {
    pub symbol: SymbolId,
    pub role: Role,
}

#[derive(Debug)]
pub enum Role {
    Value,
    /// A scalar or a record in device memory. `result` if the kernel only stores its last value there.
    Reference {
        result: bool,
    },
    Memory {
        read_only: bool,
        restrict: Restrict,
        shape: ShapeFrom,
    },
    Bounds,
    Reduction(ReductionOp),
    /// Each thread accumulates into `own`, which stands for `count` elements from row `first`.
    ArrayReduction {
        op: ReductionOp,
        own: SymbolId,
        first: Option<Box<Expr>>,
        count: Box<Expr>,
    },
    /// Shared memory that gathers the atomic additions to an earlier parameter, unless it overlaps one of `others`.
    Tally {
        others: Vec<SymbolId>,
    },
    /// The storage of an array that the kernel declares.
    Scratch {
        count: Box<Expr>,
        layout: ScratchLayout,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Restrict {
    Always,
    IfDisjoint,
    Never,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ShapeFrom {
    Launcher,
    /// The bounds are constants.
    Declaration,
    /// The array is declared with the same bounds as this earlier one.
    Twin(SymbolId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScratchLayout {
    /// Adjacent threads hold adjacent words.
    Interleaved,
    /// One block for each thread.
    Contiguous,
    /// One block for each team.
    Team,
    /// The same, and a `cache` directive names it.
    CachedTeam,
}

/// How the iterations of a loop, and of the `depth - 1` loops tightly inside it, are shared out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Spread {
    pub axis: Axis,
    pub depth: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Axis {
    X,
    Y,
    Z,
    /// Every thread of a team runs the iteration.
    Teams,
    /// Shared among the threads of one team.
    Lanes,
    /// The loops on x and y, or the only loop, with several points for each thread.
    Points,
    /// Two loops, in patches of points that share operands.
    Tiles,
    /// One loop, in strips of points that share operands.
    Strips,
}

/// Trip counts are estimates that the launcher can evaluate; every kernel is right for every shape.
#[derive(Debug)]
pub enum Launch {
    OneThread,
    Grid {
        trips: Vec<Expr>,
        block: BlockShape,
        /// For each thread, along y if there is such an axis.
        points: u64,
        /// Whether its points go through their inner loops together.
        in_groups: bool,
        /// Whether the blocks of such a kernel start at the end.
        backward: bool,
        hints: Hints,
    },
    Teams {
        outer: Box<Expr>,
        inner: Box<Expr>,
        prefer_outer: bool,
        /// Whether the elements that the inner loops step through are the same for all teams.
        shares_operands: bool,
        /// Whether a team may have several blocks.
        may_be_wide: bool,
        hints: Hints,
    },
    Tiles {
        trips: Vec<Expr>,
        tiling: Box<Tiling>,
    },
    Strips {
        /// Of the parallel loop and, if teams share it, of the inner one.
        trips: Vec<Expr>,
        staging: Staging,
    },
    /// The program can tell how many gangs run.
    Gangs(Box<Expr>),
}

impl Launch {
    pub fn has_teams(&self) -> bool {
        match self {
            Launch::Strips { trips, .. } => trips.len() > 1,
            _ => matches!(self, Launch::Teams { .. }),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BlockShape {
    Rows,
    /// Threads share operands along both x and y.
    Reuse,
    /// Some array is stride-1 along y, as in a transpose.
    Crosswise,
    /// One warp, whose sweeps stage at most this much for each step.
    Lines {
        bytes: u32,
    },
}

/// The elements of an array that one thread's sweep goes through.
#[derive(Debug)]
pub struct Line {
    pub element: Expr,
    /// The elements that a step names, and how many steps each is from `element`.
    pub uses: Vec<(Expr, i128)>,
    pub lowest: i128,
    pub highest: i128,
    pub flow: Flow,
}

/// The numbers are the offset of the element that each step stores.
#[derive(Clone, Copy, Debug)]
pub enum Flow {
    In,
    /// No element is read before it is stored, but for those behind the first step.
    Out(i128),
    Both(i128),
}

/// The elements that every point reads at each step of its inner loop.
#[derive(Debug)]
pub struct Staging {
    pub inner: LoopId,
    pub operands: Vec<Expr>,
}

/// The body of a tiled point holds loops that touch only scalars and their operands.
#[derive(Debug)]
pub struct Tiling {
    /// The indices of the two parallel loops.
    pub x: SymbolId,
    pub y: SymbolId,
    pub loops: Vec<TiledLoop>,
    /// The scalars that each point keeps while those loops run.
    pub held: Vec<SymbolId>,
    /// How many of those stand for elements.
    pub held_elements: usize,
}

impl Tiling {
    pub fn operands(&self) -> impl Iterator<Item = &Operand> {
        self.loops.iter().flat_map(|inner| &inner.operands)
    }

    pub fn is_ragged(&self) -> bool {
        self.loops.iter().any(|inner| inner.is_ragged)
    }

    pub fn has_products(&self) -> bool {
        self.loops.iter().any(|inner| inner.sum_of_products.is_some())
    }
}

#[derive(Debug)]
pub struct TiledLoop {
    pub id: LoopId,
    /// Whether its bounds differ from point to point.
    pub is_ragged: bool,
    /// Whether it grows longer along y, so that the last patches should start first.
    pub grows: bool,
    pub operands: Vec<Operand>,
    /// The double to which it only adds the product of its two operands, if that is all it does.
    pub sum_of_products: Option<SymbolId>,
}

/// A value that all points of a column, or else of a row, use at a step of an inner loop.
#[derive(Debug)]
pub struct Operand {
    /// The array that it mainly comes from, if any.
    pub array: Option<SymbolId>,
    pub value: Expr,
    pub by_x: bool,
    /// Whether successive steps are closer in memory than successive points.
    pub steps_adjacent: bool,
}

/// The sizes that the source asks for, under `--schedule as-written`.
#[derive(Debug, Default)]
pub struct Hints {
    pub gangs: Option<Expr>,
    pub threads: Vec<Expr>,
}

/// A routine that some kernel calls.
#[derive(Debug)]
pub struct DeviceRoutine {
    pub id: RoutineId,
    /// The parameters that it never writes through.
    pub read_only: Vec<SymbolId>,
    pub uses_stack: bool,
}
