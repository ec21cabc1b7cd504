//! Reads expressions.

use super::super::{Class, Expr, ExprKind};
use super::{Reader, children, field, spelling};
use itertools::Itertools;
use tree_sitter::Node;

impl Reader<'_> {
    pub(super) fn expr(&self, node: Node) -> Option<Expr> {
        let kind = self.nested(|| self.expr_kind(node))?;
        Some(Expr { kind, range: self.range(node) })
    }

    fn part(&self, node: Node, name: &str) -> Option<Box<Expr>> {
        self.expr(field(node, name)?).map(Box::new)
    }

    fn expr_kind(&self, node: Node) -> Option<ExprKind> {
        let operator = || field(node, "operator");
        match node.kind() {
            "identifier" | "number_literal" => self.leaf(node),
            "string_literal" | "concatenated_string" => {
                let text = |at| (self.tokens.class(at) == Class::Text).then(|| self.name_at(at));
                self.token_range(node).map(text).collect::<Option<_>>().map(ExprKind::Text)
            }
            "parenthesized_expression" => self.parenthesized(node),
            "binary_expression" => {
                let operator = if self.word(operator()?) == "..." { "..." } else { spelling(operator()?)? };
                Some(ExprKind::Binary(operator, self.part(node, "left")?, self.part(node, "right")?))
            }
            "assignment_expression" => {
                let operator = spelling(operator()?)?.strip_suffix('=').filter(|rest| !rest.is_empty());
                Some(ExprKind::Assign { operator, target: self.part(node, "left")?, value: self.part(node, "right")? })
            }
            "update_expression" => self.step(operator()?, field(node, "argument")?),
            "subscript_expression" => Some(ExprKind::Index(self.part(node, "argument")?, self.part(node, "index")?)),
            _ => self.rarer_kind(node),
        }
    }

    fn rarer_kind(&self, node: Node) -> Option<ExprKind> {
        let type_name = || self.declaration(field(node, "type")?).map(Box::new);
        Some(match (node.kind(), self.word(node)) {
            ("unary_expression", _) if self.is_part(node) => self.part_of_complex(node)?,
            ("unary_expression", operator) => ExprKind::Unary(operator.to_owned(), self.part(node, "argument")?),
            ("pointer_expression", "*") => ExprKind::Dereference(self.part(node, "argument")?),
            ("pointer_expression", _) => ExprKind::Address(self.part(node, "argument")?),
            ("comma_expression", _) => ExprKind::Comma(self.part(node, "left")?, self.part(node, "right")?),
            ("conditional_expression", _) => ExprKind::Conditional {
                condition: self.part(node, "condition")?,
                then: self.optional_expr(node, "consequence")?.map(Box::new),
                otherwise: self.part(node, "alternative")?,
            },
            ("cast_expression", _) => ExprKind::Cast(type_name()?, self.part(node, "value")?),
            ("compound_literal_expression", _) => {
                ExprKind::CompoundLiteral(type_name()?, Box::new(self.initializer(field(node, "value")?)?))
            }
            ("sizeof_expression", "sizeof") => ExprKind::SizeOf(Box::new(self.operand(node.named_child(0)?)?)),
            ("sizeof_expression", _) => ExprKind::AlignOf(Box::new(self.operand(node.named_child(0)?)?)),
            ("field_expression", _) => {
                let mut base = self.part(node, "argument")?;
                if field(node, "operator")?.kind() == "->" {
                    base = Box::new(Expr { range: base.range.clone(), kind: ExprKind::Dereference(base) });
                }
                ExprKind::Member(base, self.word(field(node, "field")?).to_owned())
            }
            ("call_expression", _) => {
                let arguments = children(field(node, "arguments")?).into_iter().map(|each| self.expr(each));
                ExprKind::Call(self.part(node, "function")?, arguments.collect::<Option<_>>()?)
            }
            ("generic_expression", _) => self.generic(node)?,
            _ => return None,
        })
    }

    fn leaf(&self, node: Node) -> Option<ExprKind> {
        let text = self.word(node).to_owned();
        match self.tokens.class(self.first_token(node)) {
            Class::Name => Some(ExprKind::Name(text)),
            Class::Number => Some(ExprKind::Number(text)),
            Class::Character => Some(ExprKind::Character(text)),
            _ => None,
        }
    }

    fn parenthesized(&self, node: Node) -> Option<ExprKind> {
        let inner = node.named_child(0)?;
        if self.tokens.class(self.first_token(node)) == Class::Foreign {
            return Some(ExprKind::Foreign(self.names(node)));
        }
        if inner.kind() == "compound_statement" {
            return Some(ExprKind::Statements(self.block(inner)));
        }
        match self.expr(inner)?.kind {
            ExprKind::Cast(record, member) if self.word(node) == "__builtin_offsetof" => {
                Some(ExprKind::OffsetOf(record, member))
            }
            kind => Some(kind),
        }
    }

    /// Whether a node is `__real__ z` or `__imag__ z`.
    fn is_part(&self, node: Node) -> bool {
        node.kind() == "unary_expression" && self.word(node).starts_with("__")
    }

    /// The grammar reads `__real__ z = 1` as `__real__ (z = 1)`, so the operator moves in to the target.
    fn part_of_complex(&self, node: Node) -> Option<ExprKind> {
        let (argument, word) = (self.part(node, "argument")?, self.word(node).to_owned());
        Some(match argument.kind {
            ExprKind::Assign { operator, target, value }
                if field(node, "argument")?.kind() == "assignment_expression" =>
            {
                let range = self.range(node).start..target.range.end;
                let target = Box::new(Expr { kind: ExprKind::Unary(word, target), range });
                ExprKind::Assign { operator, target, value }
            }
            _ => ExprKind::Unary(word, argument),
        })
    }

    /// The grammar reads `-k++` as `(-k)++`, so a postfix operator moves in past the unary ones.
    fn step(&self, operator: Node, argument: Node) -> Option<ExprKind> {
        let postfix = operator.start_byte() > argument.start_byte();
        if postfix && argument.kind() == "unary_expression" && !self.is_part(argument) {
            let inner = field(argument, "argument")?;
            let kind = self.nested(|| self.step(operator, inner))?;
            let range = self.range(inner).start..self.range(operator).end;
            return Some(ExprKind::Unary(self.word(argument).to_owned(), Box::new(Expr { kind, range })));
        }
        Some(ExprKind::Step { operator: &spelling(operator)?[..1], postfix, target: Box::new(self.expr(argument)?) })
    }

    fn generic(&self, node: Node) -> Option<ExprKind> {
        let mut parts = children(node).into_iter();
        let control = self.expr(parts.next()?)?;
        let choice = |(name, value): (Node, Node)| {
            let name = if self.word(name) == "default" { None } else { Some(self.declaration(name)?) };
            Some((name, self.expr(value)?))
        };
        Some(ExprKind::Generic(Box::new(control), parts.tuples().map(choice).collect::<Option<_>>()?))
    }
}
