//! Statements and procedures, as indented lines.

use super::{Language, Range, Type, Value};

pub type Lines = Vec<String>;

#[derive(Clone)]
pub struct Variable {
    pub name: String,
    pub ty: Type,
    /// Every value that is ever stored lies in this.
    pub range: Range,
}

impl Variable {
    pub fn value(&self) -> Value {
        Value::atom(&self.name, self.ty, self.range)
    }
}

/// The values of a loop's index. Both ends are included.
#[derive(Clone)]
pub struct Bounds {
    pub first: String,
    pub last: String,
    pub step: String,
}

impl Bounds {
    pub fn upward(first: impl Into<String>, last: impl Into<String>) -> Bounds {
        Bounds { first: first.into(), last: last.into(), step: "1".into() }
    }
}

/// A sum with a constant, folded into a constant that ends the text.
pub fn plus(text: &str, offset: i32) -> String {
    if let Ok(number) = text.parse::<i32>() {
        return (number + offset).to_string();
    }
    let ending = |sign: &str| text.rsplit_once(sign).and_then(|(rest, last)| Some((rest, last.parse::<i32>().ok()?)));
    let (rest, own) = ending(" + ").or(ending(" - ").map(|(rest, own)| (rest, -own))).unwrap_or((text, 0));
    match own + offset {
        0 => rest.to_owned(),
        sum => format!("{rest} {} {}", if sum < 0 { '-' } else { '+' }, sum.abs()),
    }
}

pub fn mentions(lines: &[String], name: &str) -> bool {
    let is_part_of_name = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
    lines.iter().any(|line| {
        line.match_indices(name).any(|(at, _)| {
            !line[..at].ends_with(is_part_of_name) && !line[at + name.len()..].starts_with(is_part_of_name)
        })
    })
}

impl Language {
    pub fn statement(self, text: &str) -> String {
        format!("{text}{}", self.either(";", ""))
    }

    pub fn comment(self, text: &str) -> String {
        format!("{} {text}", self.either("//", "!"))
    }

    pub fn call(self, name: &str, arguments: &[String]) -> String {
        self.statement(&format!("{}{name}({})", self.either("", "call "), arguments.join(", ")))
    }

    /// Stores what fits of the value in a variable or an element.
    pub fn assign(self, target: &Value, value: &Value) -> String {
        self.statement(&format!("{} = {}", target.text, self.fit(value, target.ty, target.range).text))
    }

    pub fn declare(self, ty: Type, entity: &str) -> String {
        format!("{}{} {entity}", self.type_name(ty), self.either("", " ::"))
    }

    /// `head` opens a brace in C, and `end` closes the construct in Fortran.
    pub fn block(self, head: &str, body: Lines, end: &str) -> Lines {
        let head = self.either(format!("{head} {{").trim_start().to_owned(), head.to_owned());
        let body = body.into_iter().map(|line| format!("  {line}"));
        [head].into_iter().chain(body).chain([self.either("}", end).to_owned()]).collect()
    }

    pub fn branch(self, condition: &Value, then: Lines, otherwise: Lines) -> Lines {
        let head = format!("if ({}){}", condition.text, self.either("", " then"));
        let mut lines = self.block(&head, then, "end if");
        if !otherwise.is_empty() {
            lines.pop();
            lines.extend(self.block(self.either("} else", "else"), otherwise, "end if"));
        }
        lines
    }

    /// A block in which `name` stands for `target`. `pointer` is its declaration in C.
    pub fn associate(self, pointer: &str, name: &str, target: &str, body: Lines) -> Lines {
        match self {
            Language::C => self.block("", [vec![format!("{pointer} = &{target};")], body].concat(), ""),
            Language::Fortran => self.block(&format!("associate ({name} => {target})"), body, "end associate"),
        }
    }

    pub fn while_loop(self, condition: &Value, body: Lines) -> Lines {
        self.block(&format!("{}while ({})", self.either("", "do "), condition.text), body, "end do")
    }

    /// In C, `declared` is the type if the loop declares its index, and `exclusive` chooses `<` over `<=`.
    pub fn loop_head(self, index: &str, bounds: &Bounds, declared: Option<Type>, exclusive: bool) -> String {
        let Bounds { first, last, step } = bounds;
        if !self.is_c() {
            return format!(
                "do {index} = {first}, {last}{}",
                if step == "1" { "".into() } else { format!(", {step}") }
            );
        }
        let (test, beyond) = if step.starts_with('-') { ('>', -1) } else { ('<', 1) };
        let limit = if exclusive { format!(" {}", plus(last, beyond)) } else { format!("= {last}") };
        let advance = match step.as_str() {
            "1" => "++".to_owned(),
            "-1" => "--".to_owned(),
            _ => step.strip_prefix('-').map_or(format!(" += {step}"), |size| format!(" -= {size}")),
        };
        let start = declared.map_or(index.to_owned(), |ty| self.declare(ty, index));
        format!("for ({start} = {first}; {index} {test}{limit}; {index}{advance})")
    }

    /// The statements that start the next iteration of a labelled loop, and that leave it.
    pub fn jumps_to(self, label: &str) -> [String; 2] {
        let in_c = [format!("goto {label}_next;"), format!("goto {label}_done;")];
        self.either(in_c, [format!("cycle {label}"), format!("exit {label}")])
    }

    /// The label is written only if the body jumps to it.
    pub fn counted_loop(self, head: &str, label: &str, mut body: Lines) -> Lines {
        if !self.is_c() && mentions(&body, label) {
            return self.block(&format!("{label}: {head}"), body, &format!("end do {label}"));
        }
        let [next, done] = ["next", "done"].map(|kind| format!("{label}_{kind}"));
        let [next, done] = [next, done].map(|label| mentions(&body, &label).then(|| format!("{label}:;")));
        body.extend(next);
        self.block(head, body, "end do").into_iter().chain(done).collect()
    }

    /// `parameters` are names with their declarations. A function's `result` is one of its local variables.
    pub fn procedure(
        self,
        name: &str,
        parameters: &[(String, String)],
        result: Option<&Variable>,
        body: Lines,
    ) -> Lines {
        let (names, declarations): (Lines, Lines) = parameters.iter().cloned().unzip();
        if self.is_c() {
            let returned = result.map_or("void".to_owned(), |result| self.type_name(result.ty));
            let body = body.into_iter().chain(result.map(|result| format!("return {};", result.name))).collect();
            return self.block(&format!("static {returned} {name}({})", declarations.join(", ")), body, "");
        }
        let kind = if result.is_some() { "function" } else { "subroutine" };
        let suffix = result.map_or(String::new(), |result| format!(" result({})", result.name));
        let head = format!("{kind} {name}({}){suffix}", names.join(", "));
        self.block(&head, [declarations, body].concat(), &format!("end {kind}"))
    }
}
