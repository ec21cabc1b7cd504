//! Runs tree-sitter on respelled tokens and turns its tree into ours.

mod declarations;
mod expressions;
mod statements;

use super::respell::{Respelled, Shape, respell};
use super::scan::IsType;
use super::{Declaration, Derived, Expr, Function, Item, ItemKind, Name, StmtKind, Tokens};
use crate::source::limits::DEEPEST_C;
use std::cell::Cell;
use std::ops::Range;
use std::sync::LazyLock;
use tree_sitter::{Language, Node, Tree};

static GRAMMAR: LazyLock<Language> = LazyLock::new(|| tree_sitter_c::LANGUAGE.into());

pub struct Parser(tree_sitter::Parser);

struct Reader<'a> {
    tokens: &'a Tokens,
    respelled: &'a Respelled,
    depth: Cell<usize>,
    /// Whether something in the statement at hand was too deep to read.
    is_too_deep: Cell<bool>,
}

impl Parser {
    pub fn new() -> Parser {
        let mut parser = tree_sitter::Parser::new();
        parser.set_language(&GRAMMAR).expect("the grammar is built with its library");
        Parser(parser)
    }

    fn read<T>(
        &mut self,
        tokens: &Tokens,
        respelled: Respelled,
        read: impl FnOnce(&Reader, Node) -> Option<T>,
    ) -> Option<T> {
        let tree: Tree = self.0.parse(&respelled.text, None)?;
        let [only] = children(tree.root_node())[..] else { return None };
        read(&Reader { tokens, respelled: &respelled, depth: Cell::new(0), is_too_deep: Cell::new(false) }, only)
    }

    pub fn declaration(&mut self, tokens: &Tokens, item: &Item, is_type: IsType) -> Option<Declaration> {
        let respelled = respell(tokens, item.tokens.clone(), Shape::Declaration, is_type);
        self.read(tokens, respelled, |reader, node| reader.whole_declaration(node))
    }

    /// Statements that cannot be parsed are kept as [`StmtKind::Unparsed`].
    pub fn function(&mut self, tokens: &Tokens, item: &Item, is_type: IsType) -> Option<Function> {
        let ItemKind::Function { head_end, body } = item.kind else { return None };
        let respelled = respell(tokens, item.tokens.clone(), Shape::Function { head_end, body }, is_type);
        self.read(tokens, respelled, |reader, node| reader.function(node, head_end < body))
    }

    /// All of the tokens as one expression.
    pub fn expression(&mut self, tokens: &Tokens, is_type: IsType) -> Option<Expr> {
        let respelled = respell(tokens, 0..tokens.len(), Shape::Expression, is_type);
        self.read(tokens, respelled, |reader, node| {
            let value = field(field(node, "declarator").filter(|_| !node.has_error())?, "value")?;
            reader.expr(value.named_child(0)?)
        })
    }
}

fn field<'t>(node: Node<'t>, name: &str) -> Option<Node<'t>> {
    node.child_by_field_name(name)
}

/// A token's kind, which outlives its tree.
fn spelling(token: Node) -> Option<&'static str> {
    GRAMMAR.node_kind_for_id(token.kind_id())
}

fn children(node: Node) -> Vec<Node> {
    node.named_children(&mut node.walk()).collect()
}

impl Reader<'_> {
    fn first_token(&self, node: Node) -> usize {
        let owners = &self.respelled.owners;
        owners[node.start_byte().min(owners.len() - 1)]
    }

    fn token_range(&self, node: Node) -> Range<usize> {
        let first = self.first_token(node);
        first..self.respelled.owners[node.end_byte().max(1) - 1].max(first) + 1
    }

    fn range(&self, node: Node) -> Range<usize> {
        self.tokens.span(&self.token_range(node))
    }

    /// The source's text of the first token.
    fn word(&self, node: Node) -> &str {
        self.tokens.text(self.first_token(node))
    }

    fn spelling(&self, node: Node) -> &str {
        &self.respelled.text[node.byte_range()]
    }

    fn name_at(&self, at: usize) -> Name {
        Name { text: self.tokens.text(at).to_owned(), range: self.tokens.range(at) }
    }

    fn names(&self, node: Node) -> Vec<Name> {
        self.tokens.names(self.token_range(node)).map(|at| self.name_at(at)).collect()
    }

    fn nested<T>(&self, read: impl FnOnce() -> Option<T>) -> Option<T> {
        let depth = self.depth.replace(self.depth.get() + 1);
        self.is_too_deep.set(depth >= DEEPEST_C);
        let result = if depth < DEEPEST_C { read() } else { None };
        self.depth.set(depth);
        result
    }

    /// `Some(None)` where the node has no such field.
    fn optional_expr(&self, node: Node, name: &str) -> Option<Option<Expr>> {
        field(node, name).map_or(Some(None), |value| self.expr(value).map(Some))
    }

    fn function(&self, node: Node, old_style: bool) -> Option<Function> {
        if node.kind() != "function_definition" || field(node, "declarator")?.has_error() {
            return None;
        }
        let head = self.declaration(node)?;
        let Derived::Function { mut parameters, variadic } = head.declarators[0].derived.last()?.clone() else {
            return None;
        };
        let mut body = self.block(field(node, "body")?);
        if old_style {
            let StmtKind::Block(inner) = body.pop()?.kind else { return None };
            for stmt in std::mem::replace(&mut body, inner) {
                let StmtKind::Declaration(declaration) = stmt.kind else { return None };
                merge_parameters(&mut parameters, &declaration)?;
            }
        }
        Some(Function { head, parameters, variadic, body, range: self.range(node) })
    }
}

fn merge_parameters(parameters: &mut [Declaration], declaration: &Declaration) -> Option<()> {
    for declarator in &declaration.declarators {
        let name = &declarator.name.as_ref()?.text;
        let listed =
            |parameter: &&mut Declaration| parameter.declarators[0].name.as_ref().is_some_and(|own| own.text == *name);
        *parameters.iter_mut().find(listed)? =
            Declaration { declarators: vec![declarator.clone()], ..declaration.clone() };
    }
    Some(())
}
