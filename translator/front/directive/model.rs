//! A directive as it is written, whatever its language or dialect.

use super::scan::Text;
use crate::ir::{DataAction, DefaultData, Diagnostic, Language, LoopOrder, Place};
use crate::ir::{ReductionOp, RegionKind, RoutineLevel};
use crate::source::Extract;
use crate::source::limits::DEEPEST_DATA_CONSTRUCT;
use std::ops::Range;

#[derive(Clone, Debug)]
pub struct Directive {
    pub name: Name,
    pub dialect: Dialect,
    /// The name in that dialect.
    pub spelling: String,
    /// Fortran's `end parallel` and the like.
    pub is_end: bool,
    pub language: Language,
    /// In the clean text.
    pub range: Range<usize>,
    pub place: Place,
    /// On one line, without the sentinel.
    pub text: String,
    /// The name in `routine(name)`.
    pub subject: Option<Fragment>,
    /// The names of the arrays in `cache(...)`.
    pub cached: Vec<String>,
    /// Those that apply to the device that is translated for.
    pub clauses: Clauses,
    /// An error has been reported, and clauses may be missing.
    pub broken: bool,
    /// Why device code cannot have this directive, which host code may. Its name is then `Cache`.
    pub refusal: Option<Diagnostic>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    OpenAcc,
    OpenMp,
    Pgi,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Name {
    Compute(RegionKind),
    /// `parallel loop` and the like.
    Combined(RegionKind),
    Loop,
    Data,
    HostData,
    EnterData,
    ExitData,
    Update,
    Wait,
    Init,
    Shutdown,
    Set,
    Declare,
    Routine,
    Atomic,
    /// A hint, which lowering drops.
    Cache,
}

/// Part of a directive, in the host's language, with no blank at either end.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fragment {
    pub text: String,
    /// Where `text` starts in the clean text, for [`crate::source::Source::place`].
    pub offset: usize,
    pub place: Place,
}

#[derive(Clone, Debug, Default)]
pub struct Clauses {
    /// One for each entry of each data clause. `device_resident` is `Create`.
    pub data: Vec<DataEntry>,
    pub private: Vec<Fragment>,
    pub firstprivate: Vec<Fragment>,
    pub lastprivate: Vec<Fragment>,
    pub reductions: Vec<(ReductionOp, Fragment)>,
    pub condition: Option<Fragment>,
    /// `self` on a compute construct, with its condition if it has one.
    pub on_host: Option<Option<Fragment>>,
    /// `async`, with its queue if it has one.
    pub queue: Option<Option<Fragment>>,
    /// The `wait` clauses, or the argument of the `wait` directive.
    pub waits: Vec<WaitClause>,
    pub default: Option<DefaultData>,
    pub num_gangs: Vec<Fragment>,
    pub num_workers: Option<Fragment>,
    pub vector_length: Option<Fragment>,
    pub collapse: Option<Fragment>,
    pub force: bool,
    /// `None` is `*`.
    pub tile: Vec<Option<Fragment>>,
    pub gang: Option<LevelClause>,
    pub gang_dimension: Option<Fragment>,
    pub worker: Option<LevelClause>,
    pub vector: Option<LevelClause>,
    pub order: Option<LoopOrder>,
    pub finalize: bool,
    pub if_present: bool,
    /// A name, or a string with its quotes.
    pub bind: Option<Fragment>,
    pub nohost: bool,
    /// Of `init`, `set` and `shutdown`, in lower case.
    pub device_types: Vec<String>,
    /// Of those three, or OpenMP's `device`.
    pub device_num: Option<Fragment>,
    pub default_async: Option<Fragment>,
    pub atomic: AtomicForm,
}

#[derive(Clone, Debug)]
pub struct DataEntry {
    pub action: DataAction,
    pub zero: bool,
    /// As in [`crate::ir::DataItem`].
    pub always: bool,
    pub item: Fragment,
}

#[derive(Clone, Debug, Default)]
pub struct WaitClause {
    pub device: Option<Fragment>,
    /// Empty for all queues.
    pub queues: Vec<Fragment>,
}

#[derive(Clone, Debug)]
pub struct LevelClause {
    pub place: Place,
    pub size: Option<Fragment>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum AtomicForm {
    Read,
    Write,
    #[default]
    Update,
    /// In Fortran, two statements and an end directive. In C, one statement or a block.
    Capture,
}

impl Name {
    pub fn region(self) -> Option<RegionKind> {
        match self {
            Name::Compute(kind) | Name::Combined(kind) => Some(kind),
            _ => None,
        }
    }

    /// Whether a loop must follow.
    pub fn takes_loop(self) -> bool {
        matches!(self, Name::Combined(_) | Name::Loop)
    }

    /// Whether it covers a C statement, or Fortran statements up to an end directive that must be there.
    pub fn takes_block(self) -> bool {
        matches!(self, Name::Compute(_) | Name::Data | Name::HostData)
    }

    pub fn spelling(self) -> &'static str {
        match self {
            Name::Compute(RegionKind::Parallel) => "parallel",
            Name::Compute(RegionKind::Serial) => "serial",
            Name::Compute(RegionKind::Kernels) => "kernels",
            Name::Combined(RegionKind::Parallel) => "parallel loop",
            Name::Combined(RegionKind::Serial) => "serial loop",
            Name::Combined(RegionKind::Kernels) => "kernels loop",
            Name::Loop => "loop",
            Name::Data => "data",
            Name::HostData => "host_data",
            Name::EnterData => "enter data",
            Name::ExitData => "exit data",
            Name::Update => "update",
            Name::Wait => "wait",
            Name::Init => "init",
            Name::Shutdown => "shutdown",
            Name::Set => "set",
            Name::Declare => "declare",
            Name::Routine => "routine",
            Name::Atomic => "atomic",
            Name::Cache => "cache",
        }
    }
}

impl Directive {
    /// With no clauses yet.
    pub(super) fn new(name: Name, dialect: Dialect, whole: Text, extract: &Extract) -> Directive {
        Directive {
            name,
            dialect,
            spelling: name.spelling().into(),
            is_end: false,
            language: whole.source.options.form.language(),
            range: extract.range.clone(),
            place: whole.place(),
            text: whole.text.into(),
            subject: None,
            cached: Vec::new(),
            clauses: Clauses::default(),
            broken: false,
            refusal: None,
        }
    }

    /// Whether a directive with no effect may stand in device code.
    pub fn check_on_device(&self) -> Result<(), Diagnostic> {
        self.refusal.clone().map_or(Ok(()), Err)
    }

    /// Whether this is the end directive of `start`. `end parallel` may close `parallel loop`.
    pub fn closes(&self, start: &Directive) -> bool {
        let lenient = self.name.region().is_some() && self.name.region() == start.name.region();
        let is_same = if self.dialect == Dialect::OpenMp {
            self.spelling == start.spelling
        } else {
            self.name == start.name || lenient
        };
        self.is_end && !start.is_end && is_same
    }

    /// The level of a `routine` directive; `seq` where it names none.
    pub fn routine_level(&self) -> RoutineLevel {
        let clauses = &self.clauses;
        if clauses.gang.is_some() {
            let dimension = clauses.gang_dimension.as_ref().and_then(|dim| dim.text.parse().ok());
            RoutineLevel::Gang { dimension: dimension.unwrap_or(1) }
        } else if clauses.worker.is_some() {
            RoutineLevel::Worker
        } else if clauses.vector.is_some() {
            RoutineLevel::Vector
        } else {
            RoutineLevel::Seq
        }
    }

    /// The name of the procedure that device code calls instead, under `bind`.
    pub fn bound_name(&self) -> Option<&str> {
        self.clauses.bind.as_ref().map(|name| name.text.trim_matches(['"', '\'']))
    }

    /// The error for a data construct inside too many others.
    pub fn too_deep(&self) -> Diagnostic {
        Diagnostic::beyond_limit(&self.place, "this construct is nested too deeply", DEEPEST_DATA_CONSTRUCT)
    }

    /// An error that reads "`loop` directive WHY", where `why` is, say, "is not followed by a loop".
    pub fn misplaced(&self, why: &str) -> Diagnostic {
        let end = if self.is_end { "end " } else { "" };
        let message = format!("`{end}{}` directive {why}", self.spelling);
        Diagnostic::error("misplaced-directive", &self.place, message)
    }
}
