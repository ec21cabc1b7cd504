//! Parses expressions with tree-sitter, and mends the trees that it gets wrong.
//!
//! The grammar reserves some names and misreads some literals, so it is shown a copy of the text in which they are
//! masked. It also ranks `**`, `//`, signs and defined operators wrongly, so chains of operators are ranked anew.

use super::Text;
use super::text::{dotted_end, is_name_byte, string_end};
use crate::ir::Diagnostic;
use crate::source::limits::{DEEPEST_FORTRAN_BRACKETS, MOST_FORTRAN_OPERANDS};
use std::cell::Cell;
use std::collections::HashMap;
use std::iter::Peekable;
use tree_sitter::{Node, Parser, Tree};

#[derive(Clone)]
pub struct Syntax<'a> {
    pub form: Form<'a>,
    pub text: Text<'a>,
}

#[derive(Clone)]
pub enum Form<'a> {
    Name,
    Literal,
    /// Subscripts, a substring or arguments.
    Apply(Box<Syntax<'a>>, Vec<Syntax<'a>>),
    Member(Box<Syntax<'a>>, Text<'a>),
    /// The operator is in lower case, and is `==` for `.eq.` and so on.
    Operation(String, Vec<Syntax<'a>>),
    Parenthesised(Box<Syntax<'a>>),
    Complex(Vec<Syntax<'a>>),
    Constructor {
        ty: Option<Text<'a>>,
        items: Vec<Syntax<'a>>,
    },
    ImpliedDo {
        items: Vec<Syntax<'a>>,
        index: Text<'a>,
        bounds: Vec<Syntax<'a>>,
    },
    /// `first:last:step`
    Range([Option<Box<Syntax<'a>>>; 3]),
    Keyword(Text<'a>, Box<Syntax<'a>>),
    Star,
}

const MOST_KEPT_TREES: usize = 512;

pub struct ExpressionParser {
    parser: Parser,
    /// By masked text, which many declarations and references share.
    trees: HashMap<Vec<u8>, Option<Tree>>,
}

impl ExpressionParser {
    pub fn new() -> ExpressionParser {
        let mut parser = Parser::new();
        parser.set_language(&tree_sitter_fortran::LANGUAGE.into()).expect("the grammar suits this tree-sitter");
        ExpressionParser { parser, trees: HashMap::new() }
    }

    pub fn expression<'a>(&mut self, text: Text<'a>) -> Result<Syntax<'a>, Diagnostic> {
        if text.is_name() {
            return Ok(Syntax { form: Form::Name, text });
        }
        self.parse(text, "q=", "", |reader, value| reader.read(value))
    }

    /// What stands between the parentheses of a call, an array reference or an array declaration.
    pub fn list<'a>(&mut self, text: Text<'a>) -> Result<Vec<Syntax<'a>>, Diagnostic> {
        self.parse(text, "q=q(", ")", |reader, call| reader.read_all(call.named_child(1)?))
    }

    fn parse<'a, T>(
        &mut self,
        text: Text<'a>,
        prefix: &str,
        suffix: &str,
        read: impl FnOnce(&Reader<'a>, Node) -> Option<T>,
    ) -> Result<T, Diagnostic> {
        let masked = mask(text)?;
        let program = [prefix.as_bytes(), &masked, suffix.as_bytes(), b"\nend\n"].concat();
        if self.trees.len() == MOST_KEPT_TREES {
            self.trees.clear();
        }
        let parse = |program: &Vec<u8>| self.parser.parse(program, None).filter(|tree| !tree.root_node().has_error());
        let tree = self.trees.entry(program).or_insert_with_key(parse);
        let reader = Reader { text, shift: prefix.len(), is_too_long: Cell::new(false) };
        let result = tree.as_ref().and_then(|tree| {
            let assignment = tree.root_node().named_child(0)?.named_child(0)?;
            let value = assignment.child_by_field_name("right")?;
            let is_whole = value.end_byte() == prefix.len() + masked.len() + suffix.len();
            is_whole.then(|| read(&reader, value))?
        });
        result.ok_or_else(|| match reader.is_too_long.get() {
            true => {
                Diagnostic::beyond_limit(&text.place(), "this expression has too many operands", MOST_FORTRAN_OPERANDS)
            }
            false => text.malformed(),
        })
    }
}

/// A text of the same length in which every name and literal is a plain name, and every dotted operator a plus.
fn mask(text: Text) -> Result<Vec<u8>, Diagnostic> {
    let bytes = text.text.as_bytes();
    let mut masked = bytes.to_vec();
    let (mut at, mut depth) = (0, 0usize);
    while at < bytes.len() {
        if let Some(end) = operand_end(bytes, at) {
            masked[at..end].fill(b'q');
            at = end;
        } else if let Some(end) = (bytes[at] == b'.').then(|| dotted_end(bytes, at)).flatten() {
            masked[at..end].fill(b' ');
            masked[at] = b'+';
            at = end;
        } else {
            match bytes[at] {
                b'(' | b'[' => depth += 1,
                b')' | b']' => depth = depth.checked_sub(1).ok_or_else(|| text.malformed())?,
                b'!' | b'&' | b';' | b'@' | b'#' => return Err(text.malformed()),
                _ => {}
            }
            if depth > DEEPEST_FORTRAN_BRACKETS {
                let place = text.from(at).place();
                return Err(Diagnostic::beyond_limit(
                    &place,
                    "brackets are nested too deeply",
                    DEEPEST_FORTRAN_BRACKETS,
                ));
            }
            if let Some((ty, items)) = constructor_type(text.from(at)).filter(|_| bytes[at] != b' ') {
                masked[ty.start - text.start..items.start - text.start].fill(b' ');
                at = items.start - text.start - 1;
            }
            at += 1;
        }
    }
    Ok(masked)
}

/// The type in `[type :: items]`, and what follows it.
fn constructor_type(text: Text) -> Option<(Text, Text)> {
    let inside = text.after("[").or(text.after("(/"))?;
    let rest = super::split_type(inside).map(|(_, rest)| rest).or(inside.after_designator())?;
    Some((inside.before(rest), rest.after("::")?))
}

/// The end of the name or literal that starts at `at`.
fn operand_end(bytes: &[u8], at: usize) -> Option<usize> {
    let run = |from: usize, test: fn(u8) -> bool| from + bytes[from..].iter().take_while(|&&byte| test(byte)).count();
    let is_digit: fn(u8) -> bool = |byte| byte.is_ascii_digit();
    let digit_at = |at: usize| bytes.get(at).is_some_and(u8::is_ascii_digit);
    let mut end = at;
    if digit_at(at) || (bytes[at] == b'.' && digit_at(at + 1)) {
        end = run(at, is_digit);
        if bytes.get(end) == Some(&b'.') && dotted_end(bytes, end).is_none() {
            end = run(end + 1, is_digit);
        }
        if matches!(bytes.get(end..end + 2), Some([b'e' | b'E' | b'd' | b'D' | b'q' | b'Q', b'+' | b'-'])) {
            end += 2;
        }
    } else if bytes[at] == b'.' {
        let is_truth = |word: &[u8]| word.eq_ignore_ascii_case(b".true.") || word.eq_ignore_ascii_case(b".false.");
        end = dotted_end(bytes, at).filter(|&end| is_truth(&bytes[at..end]))?;
    }
    end = run(end, is_name_byte);
    if matches!(bytes.get(end), Some(b'"' | b'\'')) {
        end = string_end(bytes, end);
    }
    (end > at).then_some(end)
}

enum Link<'a> {
    Operand(Syntax<'a>),
    Operator(Text<'a>),
}

struct Reader<'a> {
    text: Text<'a>,
    /// The length of what precedes the text in the parsed program.
    shift: usize,
    is_too_long: Cell<bool>,
}

impl<'a> Reader<'a> {
    fn text(&self, node: Node) -> Text<'a> {
        self.text.part(node.start_byte().saturating_sub(self.shift)..node.end_byte().saturating_sub(self.shift))
    }

    fn read_all(&self, parent: Node) -> Option<Vec<Syntax<'a>>> {
        parent.named_children(&mut parent.walk()).map(|child| self.read(child)).collect()
    }

    fn read_child(&self, parent: Node, position: u32) -> Option<Box<Syntax<'a>>> {
        self.read(parent.named_child(position)?).map(Box::new)
    }

    fn read(&self, node: Node) -> Option<Syntax<'a>> {
        let text = self.text(node);
        let form = match node.kind() {
            "identifier" if text.is_name() => Form::Name,
            "identifier" => Form::Literal,
            "assumed_size" => Form::Star,
            "assumed_shape" => Form::Range([None, None, None]),
            "parenthesized_expression" => Form::Parenthesised(self.read_child(node, 0)?),
            "complex_literal" => Form::Complex(self.read_all(node)?),
            "keyword_argument" => Form::Keyword(self.text(node.named_child(0)?), self.read_child(node, 1)?),
            "derived_type_member_expression" => {
                Form::Member(self.read_child(node, 0)?, self.text(node.named_child(1)?))
            }
            "array_literal" => {
                Form::Constructor { ty: constructor_type(text).map(|(ty, _)| ty), items: self.read_all(node)? }
            }
            "call_expression" => {
                let mut applied = *self.read_child(node, 0)?;
                for list in node.named_children(&mut node.walk()).skip(1) {
                    let text = text.part(0..self.text(list).end().checked_sub(text.start)?);
                    applied = Syntax { form: Form::Apply(Box::new(applied), self.read_all(list)?), text };
                }
                return Some(applied);
            }
            "extent_specifier" => {
                let (mut parts, mut colons) = ([None, None, None], 0);
                for child in node.children(&mut node.walk()) {
                    if child.is_named() {
                        *parts.get_mut(colons)? = Some(Box::new(self.read(child)?));
                    } else {
                        colons += 1;
                    }
                }
                Form::Range(parts)
            }
            "implied_do_loop_expression" => {
                let mut children: Vec<Node> = node.named_children(&mut node.walk()).collect();
                let mut bounds = self.read_all(children.pop()?)?;
                let items = children.into_iter().map(|item| self.read(item)).collect::<Option<_>>()?;
                Form::ImpliedDo { items, index: bounds.remove(0).text, bounds }
            }
            kind if is_operation(kind) => return self.rank(&mut self.chain(node)?.into_iter().peekable(), 0),
            _ => return None,
        };
        Some(Syntax { form, text })
    }

    /// The operands and operators of an operation, in the order in which they are written.
    fn chain(&self, operation: Node) -> Option<Vec<Link<'a>>> {
        let (mut links, mut waiting) = (Vec::new(), vec![operation]);
        while let Some(node) = waiting.pop() {
            if is_operation(node.kind()) {
                waiting.extend((0..node.child_count()).rev().filter_map(|position| node.child(position)));
            } else if node.is_named() {
                links.push(Link::Operand(self.read(node)?));
            } else {
                let (text, at) = (self.text(node), node.start_byte().checked_sub(self.shift)?);
                let dotted = (text.text == ".").then(|| dotted_end(self.text.text.as_bytes(), at)).flatten();
                links.push(Link::Operator(dotted.map_or(text, |end| self.text.part(at..end))));
            }
        }
        self.is_too_long.set(links.len() > 2 * MOST_FORTRAN_OPERANDS);
        (!self.is_too_long.get()).then_some(links)
    }

    /// Reads as much of a chain as binds at least as tightly as `weakest`.
    fn rank(&self, links: &mut Peekable<impl Iterator<Item = Link<'a>>>, weakest: u8) -> Option<Syntax<'a>> {
        let mut left = match links.next()? {
            Link::Operand(operand) => operand,
            Link::Operator(sign) => {
                let operator = spelling(sign);
                let strength = match operator.as_str() {
                    ".not." | "+" | "-" => strength(&operator) + 1,
                    _ => u8::MAX,
                };
                self.operation(operator, sign, vec![self.rank(links, strength.max(weakest))?])
            }
        };
        while let Some(Link::Operator(operator)) = links.peek() {
            let operator = spelling(*operator);
            if strength(&operator) < weakest {
                break;
            }
            links.next();
            let right = self.rank(links, strength(&operator) + u8::from(operator != "**"))?;
            left = self.operation(operator, left.text, vec![left, right]);
        }
        Some(left)
    }

    fn operation(&self, operator: String, first: Text, operands: Vec<Syntax<'a>>) -> Syntax<'a> {
        let end = operands.last().map_or(first.end(), |last| last.text.end());
        let text = self.text.part(first.start - self.text.start..end - self.text.start);
        Syntax { form: Form::Operation(operator, operands), text }
    }
}

fn is_operation(kind: &str) -> bool {
    matches!(kind, "math_expression" | "unary_expression" | "relational_expression" | "concatenation_expression")
}

/// The one spelling of an operator.
pub fn spelling(operator: Text) -> String {
    let written = operator.squeezed();
    let symbols = [(".eq.", "=="), (".ne.", "/="), (".lt.", "<"), (".le.", "<="), (".gt.", ">"), (".ge.", ">=")];
    symbols.iter().find(|(word, _)| *word == written).map_or(written, |(_, symbol)| (*symbol).to_owned())
}

fn strength(operator: &str) -> u8 {
    match operator {
        "**" => 9,
        "*" | "/" => 8,
        "+" | "-" => 7,
        "//" => 6,
        "==" | "/=" | "<" | "<=" | ">" | ">=" => 5,
        ".not." => 4,
        ".and." => 3,
        ".or." => 2,
        ".eqv." | ".neqv." | ".xor." => 1,
        _ => 0,
    }
}
