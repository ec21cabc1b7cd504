//! Nests the lines of a file into program units and constructs.

use super::{Keyword, Line, Text, split_type};
use crate::source::Source;
use crate::source::limits::DEEPEST_FORTRAN_CONSTRUCT;
use std::ops::Range;

pub struct Outline<'a> {
    pub units: Vec<ProgramUnit<'a>>,
    /// The directives that stand between procedures.
    pub strays: Vec<Line<'a>>,
    /// The first construct that is left unclosed because it is nested too deeply.
    pub too_deep: Option<Text<'a>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnitKind {
    Program,
    Module,
    Submodule,
    BlockData,
    Subroutine,
    Function,
    /// `module procedure`, whose interface is in an ancestor.
    Separate,
}

#[derive(Clone)]
pub struct Header<'a> {
    pub kind: UnitKind,
    /// In lower case; `ancestor@name` for a submodule.
    pub name: String,
    pub text: Text<'a>,
    /// The module or submodule that a submodule extends.
    pub parent: Option<String>,
    pub dummies: Vec<Text<'a>>,
    pub result: Option<Text<'a>>,
    pub result_type: Option<Text<'a>>,
    pub is_elemental: bool,
    pub is_separate: bool,
    /// The name under `bind(c)`.
    pub link_name: Option<String>,
}

pub struct ProgramUnit<'a> {
    pub header: Header<'a>,
    /// Specifications and executable statements.
    pub body: Vec<Node<'a>>,
    pub contains: Option<Line<'a>>,
    pub procedures: Vec<ProgramUnit<'a>>,
    pub end: Option<Line<'a>>,
}

/// A statement, a directive, a comment, or a construct with all that is in it.
pub struct Node<'a> {
    pub line: Line<'a>,
    pub body: Vec<Node<'a>>,
    /// Each `else if`, `else`, `case` or `elsewhere`, with its body.
    pub arms: Vec<Node<'a>>,
    /// A DO loop that ends with a labelled action has none; the action is last in the innermost body.
    pub end: Option<Line<'a>>,
    pub is_unclosed: bool,
    /// The bodies in an interface block.
    pub interfaces: Vec<ProgramUnit<'a>>,
    /// In the clean text.
    pub range: Range<usize>,
}

impl<'a> Node<'a> {
    /// Visits every line, in order.
    pub fn each_line(&self, visit: &mut impl FnMut(&Line<'a>)) {
        visit(&self.line);
        self.body.iter().chain(&self.arms).for_each(|node| node.each_line(visit));
        self.end.iter().for_each(visit);
    }
}

impl<'a> ProgramUnit<'a> {
    /// Visits every line but those of contained procedures.
    pub fn each_line(&self, visit: &mut impl FnMut(&Line<'a>)) {
        self.body.iter().for_each(|node| node.each_line(visit));
    }

    /// The name by which other files may call a procedure of a module without using the module.
    pub fn global_name(&self) -> Option<&str> {
        let is_separate = self.header.is_separate || self.header.kind == UnitKind::Separate;
        if is_separate { Some(&self.header.name) } else { self.header.link_name.as_deref() }
    }

    pub fn is_module(&self) -> bool {
        matches!(self.header.kind, UnitKind::Module | UnitKind::Submodule)
    }
}

impl<'a> Outline<'a> {
    pub fn new(source: &'a Source) -> Outline<'a> {
        let mut reader =
            Reader { lines: lines(source), next: 0, last_label: None, depth: 0, strays: Vec::new(), too_deep: None };
        let mut units = Vec::new();
        while let Some(line) = reader.next_statement() {
            let header = top_header(line.text).or_else(|| procedure_header(line.text));
            if header.is_some() {
                reader.pass_extracts();
                reader.advance();
            }
            units.push(reader.unit(header.unwrap_or_else(|| Header::new(UnitKind::Program, "main", line.text))));
        }
        reader.pass_extracts();
        Outline { units, strays: reader.strays, too_deep: reader.too_deep }
    }
}

fn lines(source: &Source) -> Vec<Line<'_>> {
    let mut start = 0;
    let statements = source.text.split('\n').filter_map(|line| {
        let text = Text::new(source, line, start);
        start += line.len() + 1;
        (!text.is_empty()).then(|| Line::new(text))
    });
    let mut lines: Vec<Line> = statements.collect();
    for (keyword, extracts) in [(Keyword::Directive, &source.directives), (Keyword::Comment, &source.comments)] {
        lines.extend(
            extracts.iter().map(|extract| {
                Line::extract(keyword, Text { source, text: &extract.text, start: extract.range.start })
            }),
        );
    }
    lines.sort_by_key(|line| line.whole.start);
    lines
}

impl<'a> Header<'a> {
    fn new(kind: UnitKind, name: &str, text: Text<'a>) -> Header<'a> {
        Header {
            kind,
            name: name.to_ascii_lowercase(),
            text,
            parent: None,
            dummies: Vec::new(),
            result: None,
            result_type: None,
            is_elemental: false,
            is_separate: false,
            link_name: None,
        }
    }
}

fn top_header(text: Text) -> Option<Header> {
    if let Some((parents, name)) = text.after("submodule").and_then(Text::group) {
        let name = format!("{}@{name}", parents.split(b':')[0]);
        return Some(Header {
            parent: Some(parents.squeezed().replace(':', "@")),
            ..Header::new(UnitKind::Submodule, &name, text)
        });
    }
    let kinds = [("program", UnitKind::Program), ("module", UnitKind::Module), ("blockdata", UnitKind::BlockData)];
    kinds.into_iter().find_map(|(word, kind)| {
        let name = text.after(word).filter(|name| name.is_name() || name.is_empty())?;
        Some(Header::new(kind, name.text, text))
    })
}

fn procedure_header(text: Text) -> Option<Header> {
    const PREFIXES: [&str; 7] = ["pure", "impure", "elemental", "recursive", "non_recursive", "module", "simple"];
    let mut header = Header::new(UnitKind::Subroutine, "", text);
    let mut rest = text;
    rest = loop {
        if let Some(rest) = rest.after("subroutine") {
            break rest;
        } else if let Some(rest) = rest.after("function") {
            header.kind = UnitKind::Function;
            break rest;
        } else if let Some((prefix, after)) = PREFIXES.iter().find_map(|word| Some((*word, rest.after(word)?))) {
            header.is_elemental |= prefix == "elemental";
            header.is_separate |= prefix == "module";
            rest = after;
        } else if let Some((_, after)) = rest.after("attributes").and_then(Text::group) {
            rest = after;
        } else {
            let (ty, after) = split_type(rest)?;
            (header.result_type, rest) = (Some(ty), after);
        }
    };
    let (name, mut rest) = rest.name()?;
    header.name = name.lower();
    header.result = (header.kind == UnitKind::Function).then_some(name);
    match rest.group() {
        Some((dummies, after)) => (header.dummies, rest) = (dummies.list(), after),
        None if header.kind == UnitKind::Function => return None,
        None => {}
    }
    while !rest.is_empty() {
        let (suffix, after) = rest.name()?;
        let (inside, after) = after.group()?;
        if suffix.is("result") {
            header.result = Some(inside);
        } else {
            let given = inside.split_once("=").map(|(_, name)| name.text.trim_matches(['"', '\'']).to_owned());
            header.link_name = Some(given.unwrap_or_else(|| name.lower()));
        }
        rest = after;
    }
    Some(header)
}

fn ends_unit(line: &Line) -> bool {
    let units = ["subroutine", "function", "program", "module", "submodule", "procedure", "blockdata"];
    line.keyword == Keyword::End && (line.rest.is_empty() || units.iter().any(|word| line.rest.starts(word)))
}

fn is_extract(line: &Line) -> bool {
    matches!(line.keyword, Keyword::Directive | Keyword::Comment)
}

struct Reader<'a> {
    lines: Vec<Line<'a>>,
    next: usize,
    /// Of the statement that was read last.
    last_label: Option<u32>,
    depth: usize,
    too_deep: Option<Text<'a>>,
    strays: Vec<Line<'a>>,
}

impl<'a> Reader<'a> {
    fn peek(&self) -> Option<Line<'a>> {
        self.lines.get(self.next).copied()
    }

    fn next_statement(&self) -> Option<Line<'a>> {
        self.lines[self.next..].iter().find(|line| !is_extract(line)).copied()
    }

    fn advance(&mut self) {
        self.take_if(|_| true);
    }

    fn take_if(&mut self, test: impl Fn(&Line) -> bool) -> Option<Line<'a>> {
        let line = self.peek().filter(test)?;
        self.next += 1;
        if !is_extract(&line) {
            self.last_label = line.label;
        }
        Some(line)
    }

    fn pass_extracts(&mut self) {
        while let Some(line) = self.take_if(is_extract) {
            self.strays.extend((line.keyword == Keyword::Directive).then_some(line));
        }
    }

    fn unit(&mut self, header: Header<'a>) -> ProgramUnit<'a> {
        self.depth += 1;
        let mut body = Vec::new();
        while let Some(line) = self.take_if(|line| line.keyword != Keyword::Contains && !ends_unit(line)) {
            body.push(self.node(line));
        }
        let contains = self.take_if(|line| line.keyword == Keyword::Contains);
        let mut procedures = Vec::new();
        while contains.is_some() && self.depth < DEEPEST_FORTRAN_CONSTRUCT {
            self.pass_extracts();
            let Some(line) = self.take_if(|line| !ends_unit(line)) else { break };
            let header = match line.keyword {
                Keyword::Procedure => Header::new(UnitKind::Separate, line.rest.text, line.text),
                _ => procedure_header(line.text).unwrap_or_else(|| Header::new(UnitKind::Subroutine, "", line.text)),
            };
            procedures.push(self.unit(header));
        }
        self.depth -= 1;
        ProgramUnit { header, body, contains, procedures, end: self.take_if(ends_unit) }
    }

    /// Reads the rest of what starts with `line`.
    fn node(&mut self, line: Line<'a>) -> Node<'a> {
        use Keyword::*;
        let mut node = leaf(line);
        let (closers, arms): (&[&str], &[Keyword]) = match line.keyword {
            If => (&["if"], &[ElseIf, Else]),
            Do => (&["do"], &[]),
            SelectCase | SelectType => (&["select"], &[Case]),
            Where => (&["where"], &[ElseWhere]),
            Forall => (&["forall"], &[]),
            Block => (&["block"], &[]),
            Associate => (&["associate"], &[]),
            Critical => (&["critical", "team"], &[]),
            TypeDefinition => (&["type"], &[Contains]),
            Structure => (&["structure", "union", "map"], &[]),
            Enum => (&["enum"], &[]),
            Interface => (&["interface"], &[]),
            _ => return node,
        };
        node.is_unclosed = true;
        if self.depth >= DEEPEST_FORTRAN_CONSTRUCT {
            self.too_deep.get_or_insert(line.text);
            return node;
        }
        self.depth += 1;
        let terminal = if line.keyword == Do { line.loop_parts().0 } else { None };
        if line.keyword == Interface {
            self.interface_block(&mut node);
        } else {
            node.body = self.body(terminal);
        }
        while let Some(arm) = self.take_if(|line| arms.contains(&line.keyword)) {
            node.arms.push(Node { body: self.body(None), ..leaf(arm) });
        }
        if terminal.is_some() && !node.body.is_empty() && self.last_label == terminal {
            node.is_unclosed = false;
            self.take_end_directives(&mut node.body);
        } else {
            node.end = self.take_if(|end| end.keyword == End && closers.iter().any(|word| end.rest.starts(word)));
            node.is_unclosed = node.end.is_none();
        }
        node.range.end = leaf(self.lines[self.next - 1]).range.end;
        self.depth -= 1;
        node
    }

    fn body(&mut self, terminal: Option<u32>) -> Vec<Node<'a>> {
        use Keyword::*;
        let mut body = Vec::new();
        while let Some(line) =
            self.take_if(|line| !matches!(line.keyword, End | ElseIf | Else | ElseWhere | Case | Contains))
        {
            body.push(self.node(line));
            if terminal.is_some() && !is_extract(&line) && self.last_label == terminal {
                break;
            }
        }
        body
    }

    fn interface_block(&mut self, node: &mut Node<'a>) {
        while let Some(line) = self.take_if(|line| line.keyword != Keyword::End) {
            match procedure_header(line.text).filter(|_| !is_extract(&line)) {
                Some(header) => node.interfaces.push(self.unit(header)),
                None => node.body.push(leaf(line)),
            }
        }
    }

    /// Where loops share their last statement, the end directives of constructs inside the outer loop follow it.
    fn take_end_directives(&mut self, body: &mut Vec<Node<'a>>) {
        loop {
            let ahead = self.lines[self.next..].iter().position(|line| line.keyword != Keyword::Comment);
            let Some(line) = ahead.map(|ahead| self.lines[self.next + ahead]) else { return };
            let ended = line.text.after("end").filter(|_| line.keyword == Keyword::Directive).and_then(Text::name);
            let Some(word) = ended.map(|(word, _)| word.lower()) else { return };
            let mut directives = body.iter().rev().filter(|node| node.line.keyword == Keyword::Directive);
            let last = directives.find(|node| node.line.text.skip("end").starts(&word));
            if last.is_none_or(|node| node.line.text.starts("end")) {
                return;
            }
            self.next += ahead.unwrap_or(0) + 1;
            body.push(leaf(line));
        }
    }
}

fn leaf(line: Line) -> Node {
    let range = line.whole.start..line.whole.end();
    Node { line, body: Vec::new(), arms: Vec::new(), end: None, is_unclosed: false, interfaces: Vec::new(), range }
}
