//! Expressions.

use super::{Place, RoutineId, SymbolId, Type, Unit};

/// The short lists that every walk of the tree makes, which stay off the heap.
pub type Few<T> = smallvec::SmallVec<T, 4>;

#[derive(Clone, Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub ty: Type,
    pub place: Place,
}

/// Expressions are equal when they compute the same thing, wherever they are written.
impl PartialEq for Expr {
    fn eq(&self, other: &Expr) -> bool {
        self.kind == other.kind && self.ty == other.ty
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum ExprKind {
    /// An integer, a truth value or a null pointer, by its type.
    Int(i128),
    /// Unsigned digits in C's spelling with no suffix, such as `1.5e-3`, rounded once to the type.
    Real(String),
    /// A C string or a Fortran character constant.
    Text(Vec<u8>),
    Variable(SymbolId),
    /// All subscripts of a Fortran array, or one of a C array or pointer. `*p` is `p[0]`.
    Index {
        base: Box<Expr>,
        subscripts: Vec<Expr>,
    },
    /// `field` counts in the record's fields. `p->x` is `p[0].x`.
    Member {
        base: Box<Expr>,
        field: usize,
    },
    /// Part of a Fortran array, with lower bounds of 1.
    Section {
        base: Box<Expr>,
        subscripts: Vec<Subscript>,
    },
    /// C's `&`. An array that decays to a pointer is a conversion.
    Address(Box<Expr>),
    Unary(UnaryOp, Box<Expr>),
    Binary(BinaryOp, Box<Expr>, Box<Expr>),
    /// Evaluates only the chosen side.
    Select {
        condition: Box<Expr>,
        then: Box<Expr>,
        otherwise: Box<Expr>,
    },
    /// To the expression's type, as a C cast does.
    Convert(Box<Expr>),
    /// A pure function of the runtime's headers or of `math.h`, by its C++ name.
    Intrinsic {
        name: String,
        arguments: Vec<Expr>,
    },
    /// One argument for each parameter. A Fortran array element may stand for an explicit-shape array.
    Call {
        routine: RoutineId,
        arguments: Vec<Expr>,
    },
    /// An optional argument that is left out.
    Absent,
    /// A bound of a Fortran array; `dimension` counts from 0. Reads no element.
    Bound {
        which: Bound,
        array: Box<Expr>,
        dimension: usize,
    },
    /// Fortran's `present`, `allocated` or `associated`. Reads no element.
    Exists(Box<Expr>),
    /// The fields of a record or the elements of an array, in storage order; missing ones are zero.
    Aggregate(Vec<Expr>),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Subscript {
    At(Expr),
    Range { first: Box<Expr>, last: Box<Expr>, step: Box<Expr> },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Bound {
    Lower,
    Upper,
    Extent,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UnaryOp {
    Negate,
    Not,
    BitNot,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    Add,
    Subtract,
    Multiply,
    /// Integers round towards zero.
    Divide,
    /// Of integers, with the sign of the left operand.
    Remainder,
    /// The right operand is an integer or has the type of the left.
    Power,
    /// Of reals, as `fmax` and `fmin`.
    Max,
    Min,
    BitAnd,
    BitOr,
    BitXor,
    ShiftLeft,
    ShiftRight,
    /// On [`Type::Bool`]; the right operand is evaluated only if needed.
    And,
    Or,
    /// On [`Type::Bool`] these two are `.eqv.` and `.neqv.`.
    Equal,
    NotEqual,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
}

impl BinaryOp {
    pub fn is_comparison(self) -> bool {
        use BinaryOp::*;
        matches!(self, Equal | NotEqual | Less | LessEqual | Greater | GreaterEqual)
    }
}

/// A variable and the subscripts and members that lead from it to a part, outermost first.
#[derive(Clone, Debug, PartialEq)]
pub struct Access<'a> {
    pub symbol: SymbolId,
    pub path: Vec<Step<'a>>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Step<'a> {
    Index(&'a [Expr]),
    Section(&'a [Subscript]),
    Member(usize),
}

/// Visits the operands of an expression; written once for shared and for mutable borrows.
macro_rules! each_operand {
    ($kind:expr, $visit:ident) => {
        match $kind {
            ExprKind::Int(_) | ExprKind::Real(_) | ExprKind::Text(_) | ExprKind::Variable(_) | ExprKind::Absent => {}
            ExprKind::Member { base: operand, .. }
            | ExprKind::Address(operand)
            | ExprKind::Unary(_, operand)
            | ExprKind::Convert(operand)
            | ExprKind::Bound { array: operand, .. }
            | ExprKind::Exists(operand) => $visit(operand),
            ExprKind::Binary(_, left, right) => {
                $visit(left);
                $visit(right);
            }
            ExprKind::Select { condition, then, otherwise } => {
                $visit(condition);
                $visit(then);
                $visit(otherwise);
            }
            ExprKind::Intrinsic { arguments, .. }
            | ExprKind::Call { arguments, .. }
            | ExprKind::Aggregate(arguments) => arguments.into_iter().for_each($visit),
            ExprKind::Index { base, subscripts } => {
                $visit(base);
                subscripts.into_iter().for_each($visit);
            }
            ExprKind::Section { base, subscripts } => {
                $visit(base);
                for subscript in subscripts {
                    match subscript {
                        Subscript::At(at) => $visit(at),
                        Subscript::Range { first, last, step } => {
                            $visit(first);
                            $visit(last);
                            $visit(step);
                        }
                    }
                }
            }
        }
    };
}

impl Expr {
    pub fn new(kind: ExprKind, ty: Type, place: &Place) -> Expr {
        Expr { kind, ty, place: place.clone() }
    }

    pub fn int(value: impl Into<i128>, ty: Type, place: &Place) -> Expr {
        Expr::new(ExprKind::Int(value.into()), ty, place)
    }

    /// `acc_on_device(acc_device_host)`.
    pub fn is_on_host(place: &Place) -> Expr {
        let arguments = vec![Expr::int(2, Type::INT, place)];
        Expr::new(ExprKind::Intrinsic { name: "acc_on_device".into(), arguments }, Type::Bool, place)
    }

    /// The operands must already have the types that the operator needs.
    pub fn binary(op: BinaryOp, left: Expr, right: Expr) -> Expr {
        let ty = if op.is_comparison() { Type::Bool } else { left.ty.clone() };
        let place = left.place.clone();
        Expr { kind: ExprKind::Binary(op, Box::new(left), Box::new(right)), ty, place }
    }

    pub fn unary(op: UnaryOp, operand: Expr) -> Expr {
        let (ty, place) = (operand.ty.clone(), operand.place.clone());
        Expr { kind: ExprKind::Unary(op, Box::new(operand)), ty, place }
    }

    pub fn convert(self, ty: &Type) -> Expr {
        if self.ty == *ty {
            return self;
        }
        let place = self.place.clone();
        Expr { kind: ExprKind::Convert(Box::new(self)), ty: ty.clone(), place }
    }

    pub fn unconverted(&self) -> &Expr {
        match &self.kind {
            ExprKind::Convert(operand) => operand.unconverted(),
            _ => self,
        }
    }

    pub fn as_variable(&self) -> Option<SymbolId> {
        match self.kind {
            ExprKind::Variable(symbol) => Some(symbol),
            _ => None,
        }
    }

    /// `None` unless this is a variable or a part of one.
    pub fn access(&self) -> Option<Access<'_>> {
        let (base, step) = match &self.kind {
            ExprKind::Variable(symbol) => return Some(Access { symbol: *symbol, path: Vec::new() }),
            ExprKind::Index { base, subscripts } => (base, Step::Index(subscripts)),
            ExprKind::Section { base, subscripts } => (base, Step::Section(subscripts)),
            ExprKind::Member { base, field } => (base, Step::Member(*field)),
            _ => return None,
        };
        let mut access = base.access()?;
        access.path.push(step);
        Some(access)
    }

    /// For hot code, which should make no list.
    pub fn each_operand<'a>(&'a self, mut visit: impl FnMut(&'a Expr)) {
        each_operand!(&self.kind, visit)
    }

    fn each_operand_mut<'a>(&'a mut self, mut visit: impl FnMut(&'a mut Expr)) {
        each_operand!(&mut self.kind, visit)
    }

    pub fn operands(&self) -> Few<&Expr> {
        let mut all = Few::new();
        self.each_operand(|operand| all.push(operand));
        all
    }

    pub fn operands_mut(&mut self) -> Few<&mut Expr> {
        let mut all = Few::new();
        self.each_operand_mut(|operand| all.push(operand));
        all
    }

    /// Visits this expression and then everything below it.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Expr)) {
        visit(self);
        self.each_operand(|operand| operand.walk(visit));
    }

    /// Visits everything below this expression and then the expression itself.
    pub fn rewrite(&mut self, visit: &mut impl FnMut(&mut Expr)) {
        self.each_operand_mut(|operand| operand.rewrite(visit));
        visit(self);
    }

    pub fn any(&self, test: &impl Fn(&Expr) -> bool) -> bool {
        let mut found = test(self);
        self.each_operand(|operand| found = found || operand.any(test));
        found
    }

    /// The number of its parts, itself among them.
    pub fn size(&self) -> usize {
        let mut size = 0;
        self.walk(&mut |_| size += 1);
        size
    }

    pub fn mentions(&self, symbol: SymbolId) -> bool {
        self.any(&|part| part.as_variable() == Some(symbol))
    }

    /// The value of an integer expression made of literals and named constants.
    pub fn constant(&self, unit: &Unit) -> Option<i128> {
        if !self.ty.is_integer() {
            return None;
        }
        let value = match &self.kind {
            ExprKind::Int(value) => *value,
            ExprKind::Variable(symbol) => unit.symbols[*symbol].constant()?.constant(unit)?,
            ExprKind::Convert(operand) => operand.constant(unit)?,
            ExprKind::Unary(UnaryOp::Negate, operand) => -operand.constant(unit)?,
            ExprKind::Unary(UnaryOp::BitNot, operand) => !operand.constant(unit)?,
            ExprKind::Binary(op, left, right) => fold(*op, left.constant(unit)?, right.constant(unit)?)?,
            _ => return None,
        };
        Some(match self.ty {
            Type::Unsigned(bytes) if bytes < 16 => value & ((1 << (8 * bytes)) - 1),
            Type::Int(bytes) if bytes < 16 => value << (128 - 8 * bytes) >> (128 - 8 * bytes),
            _ => value,
        })
    }
}

fn fold(op: BinaryOp, left: i128, right: i128) -> Option<i128> {
    match op {
        BinaryOp::Add => left.checked_add(right),
        BinaryOp::Subtract => left.checked_sub(right),
        BinaryOp::Multiply => left.checked_mul(right),
        BinaryOp::Divide => left.checked_div(right),
        BinaryOp::Remainder => left.checked_rem(right),
        BinaryOp::Power => left.checked_pow(right.try_into().ok()?),
        BinaryOp::Max => Some(left.max(right)),
        BinaryOp::Min => Some(left.min(right)),
        BinaryOp::BitAnd => Some(left & right),
        BinaryOp::BitOr => Some(left | right),
        BinaryOp::BitXor => Some(left ^ right),
        BinaryOp::ShiftLeft => left.checked_shl(right.try_into().ok()?),
        BinaryOp::ShiftRight => left.checked_shr(right.try_into().ok()?),
        _ => None,
    }
}
