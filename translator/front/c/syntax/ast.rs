//! The syntax of C. Ranges count bytes of the clean text.

use std::ops::Range;

#[derive(Clone, Debug)]
pub struct Name {
    pub text: String,
    pub range: Range<usize>,
}

#[derive(Clone, Debug)]
pub struct Expr {
    pub kind: ExprKind,
    /// Includes any parentheses around the expression.
    pub range: Range<usize>,
}

#[derive(Clone, Debug)]
pub enum ExprKind {
    Name(String),
    Number(String),
    Character(String),
    /// Adjacent string literals, with their quotes.
    Text(Vec<Name>),
    /// `+ - ! ~`, `__real__` or `__imag__`.
    Unary(String, Box<Expr>),
    Dereference(Box<Expr>),
    Address(Box<Expr>),
    /// `++` or `--`; `operator` is `+` or `-`.
    Step {
        operator: &'static str,
        postfix: bool,
        target: Box<Expr>,
    },
    Binary(&'static str, Box<Expr>, Box<Expr>),
    /// `operator` is what precedes the `=` of a compound assignment.
    Assign {
        operator: Option<&'static str>,
        target: Box<Expr>,
        value: Box<Expr>,
    },
    Conditional {
        condition: Box<Expr>,
        then: Option<Box<Expr>>,
        otherwise: Box<Expr>,
    },
    Comma(Box<Expr>, Box<Expr>),
    Cast(Box<Declaration>, Box<Expr>),
    CompoundLiteral(Box<Declaration>, Box<Initializer>),
    SizeOf(Box<Operand>),
    AlignOf(Box<Operand>),
    OffsetOf(Box<Declaration>, Box<Expr>),
    Index(Box<Expr>, Box<Expr>),
    /// `p->x` is `(*p).x`.
    Member(Box<Expr>, String),
    Call(Box<Expr>, Vec<Expr>),
    /// `_Generic`; the default choice has no type.
    Generic(Box<Expr>, Vec<(Option<Declaration>, Expr)>),
    /// GNU's `({ ... })`.
    Statements(Vec<Stmt>),
    /// Assembly, `va_arg` and the like, with the names in it.
    Foreign(Vec<Name>),
}

/// What `sizeof` and `typeof` apply to.
#[derive(Clone, Debug)]
pub enum Operand {
    Type(Declaration),
    Value(Expr),
}

/// Also a parameter or a type name, which have exactly one declarator.
#[derive(Clone, Debug)]
pub struct Declaration {
    /// Type keywords, qualifiers and storage classes.
    pub words: Vec<String>,
    pub base: Option<Base>,
    pub declarators: Vec<Declarator>,
    pub range: Range<usize>,
}

#[derive(Clone, Debug)]
pub enum Base {
    Named(String),
    Record { is_union: bool, tag: Option<String>, members: Option<Vec<Declaration>> },
    Enum { tag: Option<String>, values: Option<Vec<(Name, Option<Expr>)>> },
    TypeOf(Box<Operand>),
}

#[derive(Clone, Debug, Default)]
pub struct Declarator {
    pub name: Option<Name>,
    /// In the order in which they apply to the base type.
    pub derived: Vec<Derived>,
    pub initializer: Option<Initializer>,
    pub bits: Option<Expr>,
}

#[derive(Clone, Debug)]
pub enum Derived {
    Pointer { qualifiers: Vec<String> },
    Array { length: Option<Expr>, qualifiers: Vec<String> },
    Function { parameters: Vec<Declaration>, variadic: bool },
}

#[derive(Clone, Debug)]
pub enum Initializer {
    Value(Expr),
    List(Vec<(Vec<Designator>, Initializer)>, Range<usize>),
}

#[derive(Clone, Debug)]
pub enum Designator {
    Member(String),
    Index(Expr),
    /// GNU's `[1 ... 5]`.
    Span,
}

#[derive(Clone, Debug)]
pub struct Stmt {
    pub kind: StmtKind,
    pub range: Range<usize>,
}

/// A body is a list because labels and directives are entries of their own, before the statement that they mark.
#[derive(Clone, Debug)]
pub enum StmtKind {
    Empty,
    Declaration(Declaration),
    Expr(Expr),
    Block(Vec<Stmt>),
    If {
        condition: Expr,
        then: Vec<Stmt>,
        otherwise: Vec<Stmt>,
    },
    For(Box<For>),
    While {
        condition: Expr,
        body: Vec<Stmt>,
    },
    Do {
        body: Vec<Stmt>,
        condition: Expr,
    },
    Switch {
        value: Expr,
        body: Vec<Stmt>,
    },
    /// `None` is `default`. GNU's `case 1 ... 5` is a binary `...`.
    Case(Option<Expr>),
    Label(String),
    /// Counts in the directives of the source.
    Directive(usize),
    Goto(String),
    Break,
    Continue,
    Return(Option<Expr>),
    Unparsed {
        is_too_deep: bool,
        names: Vec<Name>,
        declared: Vec<Name>,
    },
}

#[derive(Clone, Debug)]
pub struct For {
    pub start: Option<Stmt>,
    pub condition: Option<Expr>,
    pub step: Option<Expr>,
    pub body: Vec<Stmt>,
}

#[derive(Clone, Debug)]
pub struct Function {
    /// Has one declarator.
    pub head: Declaration,
    /// Those of an old-style definition are merged with their declarations.
    pub parameters: Vec<Declaration>,
    pub variadic: bool,
    pub body: Vec<Stmt>,
    pub range: Range<usize>,
}

/// A statement or an expression.
#[derive(Clone, Copy)]
pub enum Node<'a> {
    Stmt(&'a Stmt),
    Expr(&'a Expr),
}

impl Expr {
    pub fn as_name(&self) -> Option<&str> {
        match &self.kind {
            ExprKind::Name(name) => Some(name),
            _ => None,
        }
    }

    pub fn without_casts(&self) -> &Expr {
        match &self.kind {
            ExprKind::Cast(_, operand) => operand.without_casts(),
            _ => self,
        }
    }

    /// The operands that may be evaluated, other than the statements of a statement expression.
    pub fn operands(&self) -> Vec<&Expr> {
        use ExprKind::*;
        match &self.kind {
            Name(_) | Number(_) | Character(_) | Text(_) | SizeOf(_) | AlignOf(_) | OffsetOf(..) | Statements(_)
            | Foreign(_) => Vec::new(),
            Unary(_, operand) | Dereference(operand) | Address(operand) | Cast(_, operand) | Member(operand, _) => {
                vec![operand]
            }
            Step { target, .. } => vec![target],
            Binary(_, left, right) | Comma(left, right) | Index(left, right) => vec![left, right],
            Assign { target, value, .. } => vec![value, target],
            Conditional { condition, then, otherwise } => {
                [Some(&**condition), then.as_deref(), Some(otherwise)].into_iter().flatten().collect()
            }
            CompoundLiteral(_, initializer) => initializer.values(),
            Call(function, arguments) => std::iter::once(&**function).chain(arguments).collect(),
            Generic(_, choices) => choices.iter().map(|(_, value)| value).collect(),
        }
    }
}

impl Initializer {
    pub fn values(&self) -> Vec<&Expr> {
        match self {
            Initializer::Value(value) => vec![value],
            Initializer::List(entries, _) => entries.iter().flat_map(|(_, entry)| entry.values()).collect(),
        }
    }

    pub fn range(&self) -> &Range<usize> {
        match self {
            Initializer::Value(value) => &value.range,
            Initializer::List(_, range) => range,
        }
    }
}

impl Declaration {
    pub fn has(&self, word: &str) -> bool {
        self.words.iter().any(|own| own == word)
    }
}

impl Declarator {
    pub fn lengths(&self) -> impl Iterator<Item = &Expr> {
        self.derived.iter().filter_map(|step| match step {
            Derived::Array { length, .. } => length.as_ref(),
            _ => None,
        })
    }
}

impl Stmt {
    /// Whether this only marks the statement after it.
    pub fn is_marker(&self) -> bool {
        matches!(self.kind, StmtKind::Case(_) | StmtKind::Label(_) | StmtKind::Directive(_))
    }
}

impl<'a> Node<'a> {
    pub fn children(self) -> Vec<Node<'a>> {
        let (exprs, lists): (Vec<&Expr>, Vec<&[Stmt]>) = match self {
            Node::Expr(Expr { kind: ExprKind::Statements(body), .. }) => (vec![], vec![body]),
            Node::Expr(expr) => (expr.operands(), vec![]),
            Node::Stmt(stmt) => match &stmt.kind {
                StmtKind::Declaration(declaration) => {
                    let parts = |each: &'a Declarator| {
                        each.lengths().chain(each.initializer.iter().flat_map(Initializer::values))
                    };
                    (declaration.declarators.iter().flat_map(parts).collect(), vec![])
                }
                StmtKind::Expr(expr) | StmtKind::Return(Some(expr)) => (vec![expr], vec![]),
                StmtKind::Block(body) => (vec![], vec![body]),
                StmtKind::If { condition, then, otherwise } => (vec![condition], vec![then, otherwise]),
                StmtKind::For(each) => {
                    (each.condition.iter().chain(&each.step).collect(), vec![each.start.as_slice(), &each.body])
                }
                StmtKind::While { condition, body }
                | StmtKind::Do { body, condition }
                | StmtKind::Switch { value: condition, body } => (vec![condition], vec![body]),
                _ => (vec![], vec![]),
            },
        };
        exprs.into_iter().map(Node::Expr).chain(lists.into_iter().flatten().map(Node::Stmt)).collect()
    }

    /// Visits this node and then everything below it.
    pub fn walk(self, visit: &mut impl FnMut(Node<'a>)) {
        visit(self);
        self.children().into_iter().for_each(|child| child.walk(visit));
    }
}

pub fn walk<'a>(body: &'a [Stmt], visit: &mut impl FnMut(Node<'a>)) {
    body.iter().for_each(|stmt| Node::Stmt(stmt).walk(visit));
}

/// How many entries at the head of a list make one statement with its labels and directives.
pub fn statement_length(list: &[Stmt]) -> Option<usize> {
    list.iter().position(|stmt| !stmt.is_marker()).map(|markers| markers + 1)
}
