//! Reads declarations, parameters and type names.

use super::super::respell::{NO_NAME, NO_TYPE};
use super::super::{Base, Class, Declaration, Declarator, Derived, Designator, Initializer, Operand};
use super::{Reader, children, field};
use tree_sitter::Node;

impl Reader<'_> {
    pub(super) fn whole_declaration(&self, node: Node) -> Option<Declaration> {
        if node.kind() == "declaration" && !node.has_error() { self.declaration(node) } else { None }
    }

    pub(super) fn declaration(&self, node: Node) -> Option<Declaration> {
        let mut read = Declaration { words: Vec::new(), base: None, declarators: Vec::new(), range: self.range(node) };
        for child in children(node) {
            let class = self.tokens.class(self.first_token(child));
            match child.kind() {
                "primitive_type" if self.spelling(child) == NO_TYPE => {}
                "primitive_type" if class == Class::Name => read.base = Some(Base::Named(self.word(child).to_owned())),
                "type_qualifier" if class == Class::TypeOf => {
                    let operand = self.operand(child.named_child(0)?.named_child(0)?)?;
                    read.base = Some(Base::TypeOf(Box::new(operand)));
                }
                "primitive_type" | "type_qualifier" => read.words.push(self.word(child).to_owned()),
                "struct_specifier" | "union_specifier" => read.base = Some(self.nested(|| self.record(child))?),
                "enum_specifier" => read.base = Some(self.enumeration(child)?),
                "bitfield_clause" => read.declarators.last_mut()?.bits = Some(self.expr(child.named_child(0)?)?),
                "compound_statement" => {}
                _ => read.declarators.push(self.nested(|| self.declarator(child))?),
            }
        }
        if read.declarators.is_empty() {
            read.declarators.push(Declarator::default());
        }
        Some(read)
    }

    pub(super) fn operand(&self, node: Node) -> Option<Operand> {
        match node.kind() {
            "type_descriptor" => self.declaration(node).map(Operand::Type),
            _ => self.expr(node).map(Operand::Value),
        }
    }

    fn tag(&self, node: Node) -> Option<String> {
        field(node, "name").map(|name| self.word(name).to_owned())
    }

    fn record(&self, node: Node) -> Option<Base> {
        let members = match field(node, "body") {
            Some(body) => Some(children(body).into_iter().map(|each| self.declaration(each)).collect::<Option<_>>()?),
            None => None,
        };
        Some(Base::Record { is_union: node.kind() == "union_specifier", tag: self.tag(node), members })
    }

    fn enumeration(&self, node: Node) -> Option<Base> {
        let value = |each: Node| Some((self.name_at(self.first_token(each)), self.optional_expr(each, "value")?));
        let values = match field(node, "body") {
            Some(body) => Some(children(body).into_iter().map(value).collect::<Option<_>>()?),
            None => None,
        };
        Some(Base::Enum { tag: self.tag(node), values })
    }

    fn declarator(&self, outermost: Node) -> Option<Declarator> {
        let mut read = Declarator::default();
        let mut next = Some(outermost);
        while let Some(node) = next.filter(|_| read.derived.len() < super::DEEPEST_C) {
            next = field(node, "declarator");
            match node.kind().trim_start_matches("abstract_") {
                "identifier" | "field_identifier" if self.spelling(node) == NO_NAME => {}
                "identifier" | "field_identifier" => read.name = Some(self.name_at(self.first_token(node))),
                "init_declarator" => read.initializer = Some(self.initializer(field(node, "value")?)?),
                "parenthesized_declarator" => next = node.named_child(0),
                "pointer_declarator" => read.derived.push(Derived::Pointer { qualifiers: self.qualifiers(node) }),
                "array_declarator" => {
                    let unspecified = field(node, "size").is_some_and(|size| !size.is_named());
                    let length = if unspecified { None } else { self.optional_expr(node, "size")? };
                    read.derived.push(Derived::Array { length, qualifiers: self.qualifiers(node) });
                }
                "function_declarator" => read.derived.push(self.parameters(field(node, "parameters")?)?),
                _ => return None,
            }
        }
        next.is_none().then_some(read)
    }

    fn qualifiers(&self, node: Node) -> Vec<String> {
        let qualifiers = children(node).into_iter().filter(|child| child.kind() == "type_qualifier");
        qualifiers.map(|child| self.word(child).to_owned()).collect()
    }

    fn parameters(&self, list: Node) -> Option<Derived> {
        let (dots, named): (Vec<_>, Vec<_>) =
            children(list).into_iter().partition(|child| child.kind() == "variadic_parameter");
        let parameters = named.into_iter().map(|each| self.declaration(each)).collect::<Option<_>>()?;
        Some(Derived::Function { parameters, variadic: !dots.is_empty() })
    }

    pub(super) fn initializer(&self, node: Node) -> Option<Initializer> {
        if node.kind() != "initializer_list" {
            return self.expr(node).map(Initializer::Value);
        }
        let entries = children(node).into_iter().map(|entry| self.nested(|| self.entry(entry)));
        Some(Initializer::List(entries.collect::<Option<_>>()?, self.range(node)))
    }

    fn entry(&self, node: Node) -> Option<(Vec<Designator>, Initializer)> {
        if node.kind() != "initializer_pair" {
            return Some((Vec::new(), self.initializer(node)?));
        }
        let mut parts = children(node);
        let value = self.initializer(parts.pop()?)?;
        Some((parts.into_iter().map(|part| self.designator(part)).collect::<Option<_>>()?, value))
    }

    fn designator(&self, node: Node) -> Option<Designator> {
        Some(match (node.kind(), &children(node)[..]) {
            ("field_identifier", _) => Designator::Member(self.word(node).to_owned()),
            ("field_designator", &[name]) => Designator::Member(self.word(name).to_owned()),
            (_, &[index]) => Designator::Index(self.expr(index)?),
            (_, [_, _]) => Designator::Span,
            _ => return None,
        })
    }
}
