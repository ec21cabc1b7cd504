//! Statements and loops.

use super::{BinaryOp, Expr, ExprKind, Few, Place, Reduction, SymbolId, Type, UnaryOp, Variable};

#[derive(Clone, Debug)]
pub struct Stmt {
    pub kind: StmtKind,
    pub place: Place,
}

#[derive(Clone, Debug)]
pub enum StmtKind {
    Comment(String),
    /// Makes a variable with no value, for the rest of the enclosing list. Array bounds are evaluated here.
    Declare(SymbolId),
    /// Gives another name to a variable, a part or a section of one, for the rest of the enclosing list.
    Alias {
        name: SymbolId,
        target: Expr,
    },
    /// Both sides have one type. It is no array, unless the value is an aggregate.
    Assign {
        target: Expr,
        value: Expr,
    },
    /// Evaluates a call for its effects.
    Call(Expr),
    Block(Vec<Stmt>),
    If {
        condition: Expr,
        then: Vec<Stmt>,
        otherwise: Vec<Stmt>,
    },
    Loop(Box<Loop>),
    /// `step` runs after the body and after each `Cycle`.
    While {
        id: LoopId,
        condition: Expr,
        body: Vec<Stmt>,
        step: Vec<Stmt>,
    },
    Exit(LoopId),
    Cycle(LoopId),
    Label(Label),
    Goto(Label),
    Return(Option<Expr>),
    Atomic(Box<Atomic>),
    /// C's `printf`.
    Print {
        format: Vec<u8>,
        arguments: Vec<Expr>,
    },
    /// Ends the program with this message and exit status.
    Stop {
        message: String,
        status: Expr,
        /// Added by lowering to catch what the device cannot do. It puts iterations in no order.
        is_check: bool,
    },
    /// Runs a kernel, counted in its launcher's. Only planning makes these.
    Launch(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct LoopId(pub(super) u32);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Label {
    pub(super) id: u32,
    /// A C label or the digits of a Fortran one. Need not be unique.
    pub name: String,
}

/// A counted loop: `start`, `limit` and `step` are evaluated once, and the body does not assign the index.
/// Afterwards the index holds the first value that was not run.
#[derive(Clone, Debug)]
pub struct Loop {
    pub id: LoopId,
    pub index: SymbolId,
    /// Whether the index lives only in this loop, as in `for (int i = ...)` and `do concurrent`.
    pub owns_index: bool,
    pub start: Expr,
    pub limit: Expr,
    pub end: LoopEnd,
    /// Signed, even where the index is not.
    pub step: Expr,
    pub body: Vec<Stmt>,
    /// The loops that `collapse` or `tile` take in have `None`.
    pub directive: Option<LoopDirective>,
    /// The language promises that iterations are independent: array syntax, FORALL and DO CONCURRENT.
    pub concurrent: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LoopEnd {
    /// The limit is the last value that the index may take.
    Inclusive,
    /// `index < limit`
    Below,
    /// `index > limit`
    Above,
}

impl LoopEnd {
    /// What to add to the limit to get the last value that the index may take.
    pub fn offset(self) -> i128 {
        match self {
            LoopEnd::Inclusive => 0,
            LoopEnd::Below => -1,
            LoopEnd::Above => 1,
        }
    }
}

/// A `loop` directive, or the loop's share of a combined one.
#[derive(Clone, Debug)]
pub struct LoopDirective {
    pub place: Place,
    pub gang: Option<Level>,
    pub worker: Option<Level>,
    pub vector: Option<Level>,
    /// From `gang(dim:)`; 1 otherwise.
    pub gang_dimension: u8,
    /// It comes from a `worker` or `vector` routine, which each gang that calls it runs whole.
    pub within_gang: bool,
    pub order: Option<LoopOrder>,
    /// How many loops the directive covers, through `collapse` or `tile`.
    pub depth: usize,
    /// `collapse(force:)`: the loops need not be tightly nested.
    pub force: bool,
    /// The sizes of `tile`, innermost loop first; `None` is `*`.
    pub tile: Vec<Option<Expr>>,
    pub private: Vec<Variable>,
    /// These two are OpenMP's. The front end deals with them, and leaves the lists empty.
    pub firstprivate: Vec<Variable>,
    pub lastprivate: Vec<Variable>,
    pub reductions: Vec<Reduction>,
}

/// A `gang`, `worker` or `vector` clause.
#[derive(Clone, Debug)]
pub struct Level {
    pub place: Place,
    pub size: Option<Expr>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LoopOrder {
    Seq,
    Independent,
    Auto,
}

/// One indivisible read, write or update of `target`.
#[derive(Clone, Debug)]
pub struct Atomic {
    pub target: Expr,
    /// The new value, in which `target` stands for the old one. `None` for a read.
    pub value: Option<Expr>,
    pub capture: Option<Capture>,
}

impl Atomic {
    /// The operator and the other operand, if the update is one operation in the target's type whose operands may
    /// change places. A subtraction is given as an addition.
    pub fn simple_update(&self) -> Option<(BinaryOp, Expr)> {
        use BinaryOp::*;
        let ExprKind::Binary(op, left, right) = &self.value.as_ref()?.kind else { return None };
        let other =
            if **left == self.target { right } else { (**right == self.target && *op != Subtract).then_some(left)? };
        if other.ty != self.target.ty || other.any(&|part| *part == self.target) {
            return None;
        }
        match op {
            Subtract => Some((Add, Expr::unary(UnaryOp::Negate, (**other).clone()))),
            Add | Max | Min | BitAnd | BitOr | BitXor => Some((*op, (**other).clone())),
            _ => None,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Capture {
    /// May differ in type from the target.
    pub into: Expr,
    pub after_update: bool,
}

/// Lists the parts of a statement; written once for shared and for mutable borrows.
macro_rules! parts {
    ($kind:expr $(, $mutable:tt)?) => {
        match $kind {
            StmtKind::Comment(_)
            | StmtKind::Declare(_)
            | StmtKind::Exit(_)
            | StmtKind::Cycle(_)
            | StmtKind::Label(_)
            | StmtKind::Goto(_)
            | StmtKind::Launch(_)
            | StmtKind::Return(None) => (Few::new(), Few::new()),
            StmtKind::Alias { target: expr, .. }
            | StmtKind::Call(expr)
            | StmtKind::Return(Some(expr))
            | StmtKind::Stop { status: expr, .. } => (Few::from([expr]), Few::new()),
            StmtKind::Assign { target, value } => (Few::from([target, value]), Few::new()),
            StmtKind::Block(body) => (Few::new(), Few::from([body])),
            StmtKind::If { condition, then, otherwise } => (Few::from([condition]), Few::from([then, otherwise])),
            StmtKind::While { condition, body, step, .. } => (Few::from([condition]), Few::from([body, step])),
            StmtKind::Print { arguments, .. } => (Few::from_iter(arguments), Few::new()),
            StmtKind::Loop(counted) => {
                let Loop { start, limit, step, body, .. } = &$($mutable)? **counted;
                (Few::from([start, limit, step]), Few::from([body]))
            }
            StmtKind::Atomic(atomic) => {
                let Atomic { target, value, capture } = &$($mutable)? **atomic;
                let mut all = Few::from([target]);
                all.extend(value);
                if let Some(Capture { into, .. }) = capture {
                    all.push(into);
                }
                (all, Few::new())
            }
        }
    };
}

impl StmtKind {
    /// Ends the program with the status that a shell gives after `abort`.
    pub fn abort(message: String, place: &Place) -> StmtKind {
        StmtKind::Stop { message, status: Expr::int(134, Type::INT, place), is_check: false }
    }
}

impl Stmt {
    pub fn new(kind: StmtKind, place: &Place) -> Stmt {
        Stmt { kind, place: place.clone() }
    }

    pub fn assign(target: Expr, value: Expr) -> Stmt {
        let place = target.place.clone();
        let value = value.convert(&target.ty);
        Stmt { kind: StmtKind::Assign { target, value }, place }
    }

    pub fn as_loop(&self) -> Option<&Loop> {
        match &self.kind {
            StmtKind::Loop(counted) => Some(counted),
            _ => None,
        }
    }

    /// The statement's own expressions and the statement lists directly inside it.
    pub fn parts(&self) -> (Few<&Expr>, Few<&Vec<Stmt>>) {
        parts!(&self.kind)
    }

    pub fn parts_mut(&mut self) -> (Few<&mut Expr>, Few<&mut Vec<Stmt>>) {
        parts!(&mut self.kind, mut)
    }
}

/// Visits each statement and then those inside it.
pub fn walk<'a>(body: &'a [Stmt], visit: &mut impl FnMut(&'a Stmt)) {
    for stmt in body {
        visit(stmt);
        stmt.parts().1.into_iter().for_each(|inner| walk(inner, visit));
    }
}

pub fn walk_mut(body: &mut [Stmt], visit: &mut impl FnMut(&mut Stmt)) {
    for stmt in body {
        visit(stmt);
        stmt.parts_mut().1.into_iter().for_each(|inner| walk_mut(inner, visit));
    }
}

/// Visits every expression and sub-expression, outermost first.
pub fn walk_exprs<'a>(body: &'a [Stmt], visit: &mut impl FnMut(&'a Expr)) {
    walk(body, &mut |stmt| stmt.parts().0.into_iter().for_each(|expr| expr.walk(visit)));
}

/// Visits every expression and sub-expression, innermost first.
pub fn rewrite_exprs(body: &mut [Stmt], visit: &mut impl FnMut(&mut Expr)) {
    walk_mut(body, &mut |stmt| stmt.parts_mut().0.into_iter().for_each(|expr| expr.rewrite(visit)));
}

pub fn any_expr(body: &[Stmt], test: &impl Fn(&Expr) -> bool) -> bool {
    any_stmt(body, &|stmt| stmt.parts().0.iter().any(|expr| expr.any(test)))
}

pub fn any_stmt(body: &[Stmt], test: &impl Fn(&Stmt) -> bool) -> bool {
    body.iter().any(|stmt| test(stmt) || stmt.parts().1.into_iter().any(|inner| any_stmt(inner, test)))
}
