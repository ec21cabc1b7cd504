//! Tells what kind of statement a line holds.

use super::Text;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Keyword {
    Directive,
    Comment,
    // Specifications.
    Declaration,
    /// `dimension`, `save`, `intent(in)` and the like, as a statement.
    Attribute,
    Access,
    Use,
    Implicit,
    Parameter,
    Common,
    Equivalence,
    Data,
    Namelist,
    Interface,
    TypeDefinition,
    /// DEC's STRUCTURE, UNION and MAP, whose members are not variables.
    Structure,
    Enum,
    Enumerator,
    Procedure,
    Generic,
    Final,
    Format,
    Entry,
    /// A specification that has no bearing on device code.
    Harmless,
    // Constructs.
    If,
    ElseIf,
    Else,
    Do,
    SelectCase,
    SelectType,
    Case,
    Where,
    ElseWhere,
    Forall,
    Block,
    Associate,
    Critical,
    End,
    Contains,
    // Actions.
    Assignment,
    PointerAssignment,
    LogicalIf,
    ArithmeticIf,
    WhereStatement,
    ForallStatement,
    Call,
    Goto,
    Exit,
    Cycle,
    Return,
    Stop,
    ErrorStop,
    Continue,
    Print,
    Write,
    Allocate,
    Deallocate,
    /// Any other action, which only the host can perform.
    HostAction,
    Unknown,
}

use Keyword::*;

/// A word comes before those that are its own beginning.
const KEYWORDS: &[(&str, Keyword)] = &[
    ("endfile", HostAction),
    ("end", End),
    ("do", Do),
    ("call", Call),
    ("continue", Continue),
    ("elseif", ElseIf),
    ("elsewhere", ElseWhere),
    ("else", Else),
    ("use", Use),
    ("implicit", Implicit),
    ("contains", Contains),
    ("return", Return),
    ("goto", Goto),
    ("exit", Exit),
    ("cycle", Cycle),
    ("stop", Stop),
    ("errorstop", ErrorStop),
    ("print", Print),
    ("write", Write),
    ("allocate", Allocate),
    ("deallocate", Deallocate),
    ("selectcase", SelectCase),
    ("selecttype", SelectType),
    ("selectrank", SelectType),
    ("case", Case),
    ("classis", Case),
    ("classdefault", Case),
    ("typeis(", Case),
    ("rank", Case),
    ("associate", Associate),
    ("block", Block),
    ("critical", Critical),
    ("changeteam", Critical),
    ("parameter", Parameter),
    ("common", Common),
    ("equivalence", Equivalence),
    ("data", Data),
    ("namelist", Namelist),
    ("interface", Interface),
    ("abstractinterface", Interface),
    ("type", TypeDefinition),
    ("structure", Structure),
    ("union", Structure),
    ("map", Structure),
    ("enumerator", Enumerator),
    ("enum", Enum),
    ("procedure", Procedure),
    ("moduleprocedure", Procedure),
    ("generic", Generic),
    ("final", Final),
    ("format", Format),
    ("entry", Entry),
];

/// For these the keyword stays in [`Line::rest`].
const FAMILIES: &[(Keyword, &[&str])] = &[
    (Access, &["public", "private"]),
    (Attribute, &["allocatable", "contiguous", "dimension", "external", "intent", "intrinsic", "optional"]),
    (Attribute, &["pointer", "save", "target", "value"]),
    (Harmless, &["import", "sequence", "volatile", "asynchronous", "protected", "bind"]),
    (HostAction, &["read", "open", "close", "inquire", "rewind", "backspace", "flush", "wait", "nullify", "pause"]),
    (HostAction, &["assign", "sync", "lock", "unlock", "event", "type", "accept", "encode", "decode"]),
];

#[derive(Clone, Copy)]
pub struct Line<'a> {
    pub keyword: Keyword,
    pub label: Option<u32>,
    /// The name of the construct that starts here.
    pub name: Option<Text<'a>>,
    /// With the label.
    pub whole: Text<'a>,
    /// Without the label.
    pub text: Text<'a>,
    /// What follows the keyword.
    pub rest: Text<'a>,
}

impl<'a> Line<'a> {
    pub fn new(whole: Text<'a>) -> Line<'a> {
        let (label, text) = whole.number().map_or((None, whole), |(label, text)| (Some(label), text));
        let named =
            text.name().and_then(|(name, rest)| Some((name, rest.after(":").filter(|rest| !rest.starts(":"))?)));
        let (keyword, rest) = classify(named.map_or(text, |(_, rest)| rest));
        Line { keyword, label, name: named.map(|(name, _)| name), whole, text, rest }
    }

    pub fn extract(keyword: Keyword, text: Text<'a>) -> Line<'a> {
        Line { keyword, label: None, name: None, whole: text, text, rest: text }
    }

    /// The condition and the action of a logical IF, or of a WHERE or FORALL statement.
    pub fn guarded(&self) -> (Text<'a>, Line<'a>) {
        let (guard, action) = self.rest.group().unwrap_or((self.rest, self.rest.from(self.rest.text.len())));
        (guard, Line::new(action))
    }

    /// The statement itself or, for a logical IF, its action.
    pub fn action(&self) -> Line<'a> {
        if self.keyword == LogicalIf { self.guarded().1 } else { *self }
    }

    /// The two sides of an assignment.
    pub fn sides(&self) -> (Text<'a>, Text<'a>) {
        self.text.split_once("=").unwrap_or((self.text, self.text))
    }

    /// The label that ends a DO loop, and the loop's control.
    pub fn loop_parts(&self) -> (Option<u32>, Text<'a>) {
        let (label, control) = self.rest.number().map_or((None, self.rest), |(label, rest)| (Some(label), rest));
        (label, control.skip(","))
    }

    /// The labels that a GO TO or an arithmetic IF may jump to.
    pub fn targets(&self) -> Vec<u32> {
        let list = match (self.keyword, self.rest.group()) {
            (Goto, Some((list, _))) | (ArithmeticIf, Some((_, list))) => list,
            (Goto, None) => self.rest,
            _ => return Vec::new(),
        };
        list.list().into_iter().filter_map(|label| Some(label.number()?.0)).collect()
    }

    /// The module of a USE statement, and what follows its name.
    pub fn used_module(&self) -> Option<(Text<'a>, Text<'a>)> {
        self.rest.split_once("::").map_or(self.rest, |(_, rest)| rest).name()
    }

    pub fn is_specification(&self) -> bool {
        (Declaration as u8..=Harmless as u8).contains(&(self.keyword as u8))
    }

    /// Whether this is a directive that may stand among the specifications.
    pub fn is_declarative_directive(&self) -> bool {
        self.keyword == Directive && (self.is_declare() || self.text.starts("routine"))
    }

    /// Whether this is a `declare` directive, in any dialect.
    pub fn is_declare(&self) -> bool {
        let starts = |word: &str| self.text.starts(word);
        self.keyword == Directive && (starts("declare") || crate::front::directive::declares(starts))
    }
}

fn classify(text: Text) -> (Keyword, Text) {
    if let Some(value) = text.after_designator().and_then(|rest| rest.after("=")) {
        // In fixed form only the comma tells `DO10I=1,N` from an assignment.
        if !text.starts("do") || value.split_once(",").is_none() {
            return (if value.starts(">") { PointerAssignment } else { Assignment }, text);
        }
    }
    let guarded = |word| text.after(word).and_then(|rest| Some((rest, rest.group()?.1)));
    if let Some((rest, action)) = guarded("if") {
        let keyword = match action.number() {
            Some(_) => ArithmeticIf,
            None if action.is("then") => If,
            None => LogicalIf,
        };
        return (keyword, rest);
    }
    for (word, construct, statement) in [("where", Where, WhereStatement), ("forall", Forall, ForallStatement)] {
        if let Some((rest, action)) = guarded(word) {
            return (if action.is_empty() { construct } else { statement }, rest);
        }
    }
    if split_type(text).is_some() {
        return (Declaration, text);
    }
    let mut keywords = KEYWORDS.iter().filter_map(|&(word, keyword)| Some((keyword, text.after(word)?)));
    let keyword = keywords.find(|(keyword, rest)| may_follow(*keyword, *rest));
    let family = || FAMILIES.iter().find(|(_, words)| words.iter().any(|word| text.starts(word)));
    match keyword {
        Some((ElseIf, rest)) if rest.group().is_none() => (Else, rest),
        Some(found) => found,
        None => (family().map_or(Unknown, |(keyword, _)| *keyword), text),
    }
}

/// A statement that is misspelt, or is some compiler's own, must not be taken for part of a construct.
fn may_follow(keyword: Keyword, rest: Text) -> bool {
    match keyword {
        Do => {
            let control = rest.number().map_or(rest, |(_, rest)| rest).skip(",");
            control.is_empty()
                || control.starts("while(")
                || control.starts("concurrent(")
                || control.split_once("=").is_some()
        }
        TypeDefinition => {
            rest.starts(",") || rest.skip("::").name().is_some_and(|(_, rest)| rest.is_empty() || rest.starts("("))
        }
        Block => rest.is_empty(),
        Structure => rest.is_empty() || rest.starts("/"),
        SelectCase | SelectType | Associate => rest.group().is_some(),
        _ => true,
    }
}

/// The leading type, with its kind or length, and what follows it.
pub fn split_type(text: Text) -> Option<(Text, Text)> {
    let words = ["real", "integer", "logical", "character", "doubleprecision", "complex", "doublecomplex", "byte"];
    let rest = match words.iter().find_map(|word| text.after(word)) {
        Some(rest) => match rest.after("*") {
            Some(size) => size.number().map(|(_, rest)| rest).or(size.group().map(|(_, rest)| rest))?,
            None => rest.group().map_or(rest, |(_, rest)| rest),
        },
        None => text.after("type").or(text.after("class"))?.group()?.1,
    };
    Some((text.before(rest), rest))
}
