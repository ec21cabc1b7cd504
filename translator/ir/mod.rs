//! One typed, language-neutral tree for everything that runs on a device or moves data.
//!
//! The meaning of a tree is that of running it in order on one thread, with every directive ignored.
//! Lowering has made each language rule explicit:
//!
//! - Expressions have no side effects, other than those of the routines they call.
//! - Both operands of an operator have one type (but for shifts, integer powers and pointer arithmetic),
//!   and every conversion is a [`ExprKind::Convert`].
//! - Array syntax has become loops over elements; only arguments, inquiries and aliases are arrays.
//! - One variable is one [`Symbol`], under whatever names the procedures know it.
//!
//! Host code is not in the tree. What accport must know of it is a list of [`HostEvent`]s.

mod construct;
mod diagnostic;
mod expr;
mod rewrite;
mod stmt;
mod symbol;
mod types;

pub use construct::*;
pub use diagnostic::*;
pub use expr::*;
pub use rewrite::*;
pub use stmt::*;
pub use symbol::*;
pub use types::*;

pub use crate::source::{Language, Place};
use la_arena::{Arena, Idx};

pub type SymbolId = Idx<Symbol>;
pub type RecordId = Idx<Record>;
pub type RoutineId = Idx<Routine>;

/// One source file, with the types, variables and routines of other files that its regions need.
#[derive(Clone, Debug)]
pub struct Unit {
    pub language: Language,
    pub symbols: Arena<Symbol>,
    pub records: Arena<Record>,
    pub routines: Arena<Routine>,
    /// The procedures that hold constructs, in source order.
    pub procedures: Vec<Procedure>,
    /// The Fortran types that have bound procedures, or of which a variable is polymorphic.
    pub objects: std::collections::BTreeSet<RecordId>,
    /// Whether some statement means another thing on the device, through `bind`.
    pub has_device_variants: bool,
    jump_targets: u32,
}

impl Unit {
    /// All device code: the statements of each region and of each routine.
    pub fn bodies_mut(&mut self) -> impl Iterator<Item = &mut Vec<Stmt>> {
        let constructs = self.procedures.iter_mut().flat_map(|procedure| &mut procedure.constructs);
        let regions = constructs.filter_map(|construct| match &mut construct.kind {
            ConstructKind::Compute(region) => Some(&mut region.body),
            _ => None,
        });
        regions.chain(self.routines.iter_mut().map(|(_, routine)| &mut routine.body))
    }

    pub fn new(language: Language) -> Unit {
        Unit {
            language,
            symbols: Arena::new(),
            records: Arena::new(),
            routines: Arena::new(),
            procedures: Vec::new(),
            objects: Default::default(),
            has_device_variants: false,
            jump_targets: 0,
        }
    }

    pub fn new_loop(&mut self) -> LoopId {
        self.jump_targets += 1;
        LoopId(self.jump_targets)
    }

    pub fn new_label(&mut self, name: impl Into<String>) -> Label {
        self.jump_targets += 1;
        Label { id: self.jump_targets, name: name.into() }
    }

    pub fn variable(&self, symbol: SymbolId, place: &Place) -> Expr {
        Expr::new(ExprKind::Variable(symbol), self.symbols[symbol].ty.clone(), place)
    }

    /// Every compute construct with its region.
    pub fn regions(&self) -> impl Iterator<Item = (&Procedure, &Construct, &Region)> {
        self.procedures.iter().flat_map(|procedure| {
            procedure.constructs.iter().filter_map(move |construct| Some((procedure, construct, construct.region()?)))
        })
    }
}

/// A procedure that device code calls, or that has a `routine` directive.
#[derive(Clone, Debug)]
pub struct Routine {
    pub name: String,
    pub place: Place,
    pub parameters: Vec<SymbolId>,
    /// [`Type::Void`] for a subroutine. An array result has become a first parameter.
    pub result: Type,
    /// Declares its own locals. Any other variable that it names is global, or belongs to a host procedure.
    pub body: Vec<Stmt>,
    /// `None` where there is no `routine` directive.
    pub level: Option<RoutineLevel>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum RoutineLevel {
    Seq,
    Vector,
    Worker,
    Gang { dimension: u8 },
}
