//! Reads statements.

use super::super::{Expr, For, Stmt, StmtKind};
use super::{Reader, children, field};
use tree_sitter::Node;

impl Reader<'_> {
    pub(super) fn block(&self, node: Node) -> Vec<Stmt> {
        self.list(children(node))
    }

    /// Takes labels and directives off their statements, which follow them in the list.
    fn list(&self, mut pending: Vec<Node>) -> Vec<Stmt> {
        let mut list = Vec::new();
        pending.reverse();
        while let Some(node) = pending.pop() {
            if let Some((kind, marked)) = self.marker(node) {
                list.push(Stmt { kind, range: self.tokens.range(self.first_token(node)) });
                pending.extend(marked.into_iter().rev());
            } else if self.spelling(node) != ";" || self.word(node) == ";" {
                list.push(self.stmt(node));
            }
        }
        list
    }

    fn marker<'t>(&self, node: Node<'t>) -> Option<(StmtKind, Vec<Node<'t>>)> {
        let kind = match (node.kind(), self.tokens.directive(self.first_token(node))) {
            ("labeled_statement", Some(directive)) => StmtKind::Directive(directive),
            ("labeled_statement", None) => StmtKind::Label(self.word(node).to_owned()),
            ("case_statement", _) => StmtKind::Case(self.optional_expr(node, "value")?),
            _ => return None,
        };
        let own = usize::from(!matches!(kind, StmtKind::Case(None)));
        Some((kind, children(node).split_off(own)))
    }

    fn stmt(&self, node: Node) -> Stmt {
        let kind = self.nested(|| self.stmt_kind(node)).unwrap_or_else(|| {
            let (tokens, all) = (self.token_range(node), &self.respelled.declared);
            let declared =
                all[all.partition_point(|at| *at < tokens.start)..].iter().take_while(|at| **at < tokens.end);
            let declared = declared.map(|&at| self.name_at(at)).collect();
            StmtKind::Unparsed { names: self.names(node), declared, is_too_deep: self.is_too_deep.take() }
        });
        Stmt { kind, range: self.range(node) }
    }

    fn stmt_kind(&self, node: Node) -> Option<StmtKind> {
        if node.kind() == "compound_statement" {
            let tokens = self.token_range(node);
            let paired = self.word(node) == "{" && self.tokens.after(tokens.start) == tokens.end;
            return paired.then(|| StmtKind::Block(self.block(node)));
        }
        if node.has_error() && has_own_error(node) {
            return None;
        }
        let body = |name: &str| Some(self.list(vec![field(node, name)?]));
        let condition = || self.expr(field(node, "condition")?);
        Some(match node.kind() {
            "declaration" => StmtKind::Declaration(self.declaration(node)?),
            "expression_statement" => self.only_expr(node)?.map_or(StmtKind::Empty, StmtKind::Expr),
            "if_statement" => StmtKind::If {
                condition: condition()?,
                then: body("consequence")?,
                otherwise: field(node, "alternative").map_or_else(Vec::new, |clause| self.block(clause)),
            },
            "for_statement" => StmtKind::For(Box::new(self.for_loop(node)?)),
            "while_statement" => StmtKind::While { condition: condition()?, body: body("body")? },
            "do_statement" => StmtKind::Do { body: body("body")?, condition: condition()? },
            "switch_statement" => StmtKind::Switch { value: condition()?, body: self.block(field(node, "body")?) },
            "goto_statement" => StmtKind::Goto(self.word(field(node, "label")?).to_owned()),
            "break_statement" => StmtKind::Break,
            "continue_statement" => StmtKind::Continue,
            "return_statement" if self.word(node) == "return" => StmtKind::Return(self.only_expr(node)?),
            _ => return None,
        })
    }

    fn only_expr(&self, node: Node) -> Option<Option<Expr>> {
        node.named_child(0).map_or(Some(None), |value| self.expr(value).map(Some))
    }

    fn for_loop(&self, node: Node) -> Option<For> {
        let start = match field(node, "initializer") {
            Some(start) if start.kind() == "declaration" => Some(self.stmt(start)),
            Some(start) => Some(Stmt { kind: StmtKind::Expr(self.expr(start)?), range: self.range(start) }),
            None => None,
        };
        let (condition, step) = (self.optional_expr(node, "condition")?, self.optional_expr(node, "update")?);
        Some(For { start, condition, step, body: self.list(vec![field(node, "body")?]) })
    }
}

/// Whether there is a fault outside the statements that this one holds.
fn has_own_error(node: Node) -> bool {
    let is_statement = |child: &Node| child.kind().ends_with("_statement") || child.kind() == "else_clause";
    node.is_error() || node.children(&mut node.walk()).any(|child| child.has_error() && !is_statement(&child))
}
