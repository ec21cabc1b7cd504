//! A quick look at a file and its includes, with no preprocessor and no parser.
//!
//! Every branch of an `#if` counts, so a summary may list more than the compiler sees.

use super::input::Input;
use crate::driver::system::files;
use crate::ir::Diagnostic;
use crate::source::{Form, Language, Place};
use memchr::memmem;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

#[derive(Clone, Debug, Default)]
pub struct Summary {
    /// Only the preprocessor can say for certain.
    pub may_have_directives: bool,

    pub needs_mpi: bool,
    pub has_declare: bool,
    /// Calls Fortran's `acc_attach` or `acc_detach`, which become glue.
    pub attaches: bool,
    pub is_program: bool,
    /// Fortran names are in lower case. A submodule is `module@submodule`.
    pub modules: Vec<String>,
    pub uses: Vec<String>,
    pub procedures: Vec<String>,
    /// The files that are included, directly or not, other than the system's.
    pub includes: Vec<Include>,
}

#[derive(Clone, Debug)]
pub struct Include {
    pub path: PathBuf,
    /// The including file, if this one is found from its folder and not through a flag.
    pub beside: Option<PathBuf>,
}

pub fn scan(input: &Input) -> Summary {
    let mut folders = input.include_folders();
    let mut summary = Summary::default();
    if input.language() == Language::C {
        let variables = ["CPATH", "C_INCLUDE_PATH"].into_iter().filter_map(std::env::var_os);
        folders.extend(variables.flat_map(|value| std::env::split_paths(&value).collect::<Vec<_>>()));
    } else {
        folders.insert(0, input.folder().to_owned());
    }
    summary.may_have_directives = input
        .flags
        .iter()
        .filter_map(|flag| flag.value.as_ref())
        .any(|value| value.contains("_Pragma") || value.contains('$'));
    let mut pending = vec![input.path.clone()];
    let mut seen = HashSet::from([files::absolute(&input.path)]);
    let mut wanted: Vec<_> =
        input.paths_of(&["-include", "-imacros"]).into_iter().map(|name| (PathBuf::from("."), name)).collect();
    while let Some(including) = pending.pop() {
        // Loading the file reports why it cannot be read.
        let bytes =
            files::read_source(&including).inspect_err(|_| summary.may_have_directives = true).unwrap_or_default();
        let text = String::from_utf8_lossy(&bytes).replace("\r\n", "\n").replace('\r', "\n");
        let names = summary.add(text.trim_start_matches('\u{feff}'), input.form(), including == input.path);
        wanted.extend(names.into_iter().map(|name| (files::folder_of(&including).to_owned(), name)));
        for (beside, name) in wanted.drain(..) {
            // A name may be found in several folders; which one counts depends on how it is quoted.
            for (position, folder) in [&beside].into_iter().chain(&folders).enumerate() {
                let path = folder.join(&name);
                if path.is_file() && seen.insert(files::absolute(&path)) {
                    let beside = (position == 0 && name.is_relative()).then(|| including.clone());
                    summary.includes.push(Include { path: path.clone(), beside });
                    pending.push(path);
                }
            }
        }
    }
    summary.needs_mpi |= summary.uses.iter().any(|name| ["mpi", "mpi_f08"].contains(&&**name));
    summary.uses.sort();
    summary.uses.dedup();
    summary
}

/// An error if a file in a language that accport does not read holds a directive, which its compiler would ignore.
pub fn foreign_directive(path: &Path) -> Option<Diagnostic> {
    let extension = path.extension()?.to_str()?;
    let is_foreign = ["C", "cc", "cp", "cpp", "cxx", "c++", "CPP", "cu", "hip", "cuf", "CUF"].contains(&extension);
    let text = is_foreign.then(|| files::read_text(path).ok())??;
    let is_directive = |line: &str| match preprocessor_line(line) {
        Some((name, rest)) => {
            let (model, directive) = split_word(rest);
            name == "pragma" && (model == "acc" || model == "omp" && split_word(directive).0 == "target")
        }
        None => line.trim_ascii_start().get(..5).is_some_and(|start| start.eq_ignore_ascii_case("!$acc")),
    };
    let (line, text) = (1..).zip(text.lines()).find(|(_, line)| is_directive(line))?;
    let place = Place { file: path.into(), line, column: 1, length: text.len() as u32 };
    Some(Diagnostic::error("unsupported-language", &place, "this file has directives, but is neither Fortran nor C"))
}

fn is_word_part(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

/// The leading word, which may be empty, and what follows it, without leading blanks.
fn split_word(text: &str) -> (&str, &str) {
    let text = text.trim_ascii_start();
    let (word, rest) = text.split_at(text.find(|c| !is_word_part(c)).unwrap_or(text.len()));
    (word, rest.trim_ascii_start())
}

fn preprocessor_line(line: &str) -> Option<(&str, &str)> {
    Some(split_word(line.trim_ascii_start().strip_prefix('#')?))
}

fn quoted(text: &str) -> Option<PathBuf> {
    let inner = text.strip_prefix(['"', '\'', '<'])?;
    Some(inner[..inner.find(['"', '\'', '>'])?].into())
}

impl Summary {
    /// Gives the names that the text includes.
    fn add(&mut self, text: &str, form: Form, is_whole_file: bool) -> Vec<PathBuf> {
        let lower = text.to_ascii_lowercase();
        let contains = |word: &str| memmem::find(lower.as_bytes(), word.as_bytes()).is_some();

        self.may_have_directives |= crate::source::may_hold_directives(text.as_bytes());
        let mut names = Vec::new();
        for line in text.lines() {
            match preprocessor_line(line) {
                Some(("include" | "include_next", rest)) => {
                    names.extend(quoted(rest));
                    self.may_have_directives |= quoted(rest).is_none();
                }
                None if form != Form::C => {
                    let (word, rest) = split_word(line);
                    names.extend(word.eq_ignore_ascii_case("include").then(|| quoted(rest)).flatten());
                }
                _ => {}
            }
        }
        self.needs_mpi |= names.iter().any(|name| name.ends_with("mpi.h") || name.ends_with("mpif.h"));
        if form == Form::C {
            self.add_c(text);
        } else {
            self.has_declare |= contains("$acc") && (contains("declare") || contains("mirror"))
                || contains("$omp") && contains("declare");
            self.attaches |= contains("acc_attach") || contains("acc_detach");
            let statements = fortran_statements(&lower, form);
            // A main program needs no `program` statement.
            let openers = ["module", "subroutine", "function", "block", "include"];
            let first = statements.lines().nth(1).filter(|_| is_whole_file);
            self.is_program |=
                first.is_some_and(|first| !openers.iter().any(|word| first.replace(' ', "").contains(word)));
            self.add_fortran(&statements);
        }
        names
    }

    fn add_fortran(&mut self, statements: &str) {
        let mut interface_depth = 0usize;
        for statement in statements.split(['\n', ';']) {
            let (word, rest) = split_word(statement);
            let (second, after) = split_word(rest);
            match (word, second) {
                ("end", "interface") | ("endinterface", _) => interface_depth = interface_depth.saturating_sub(1),
                ("abstract", "interface") => interface_depth += 1,
                ("interface", _) if !rest.starts_with(['=', '(', '%']) => interface_depth += 1,
                ("end", _) => {}
                ("use", _) => {
                    let name = split_word(rest.split_once("::").map_or(rest, |(_, name)| name)).0;
                    self.uses.extend((!name.is_empty()).then(|| name.to_owned()));
                }
                _ if interface_depth > 0 => {}
                ("program", name) if !name.is_empty() => self.is_program = true,
                ("module", name) if !name.is_empty() && after.is_empty() => self.modules.push(name.to_owned()),
                ("submodule", "") => {
                    let names: Vec<_> = rest.split(|c| !is_word_part(c)).filter(|name| !name.is_empty()).collect();
                    if let [module, parents @ .., name] = &names[..] {
                        self.uses.push(module.to_string());
                        self.uses.extend(parents.iter().map(|parent| format!("{module}@{parent}")));
                        self.modules.push(format!("{module}@{name}"));
                    }
                }
                ("module", "procedure") => self.procedures.push(split_word(after).0.to_owned()),
                ("entry", name) => self.procedures.push(name.to_owned()),
                _ if statement.contains("subroutine") || statement.contains("function") => {
                    let mut words = statement.split(|c| !is_word_part(c)).filter(|word| !word.is_empty());
                    words.find(|word| ["subroutine", "function"].contains(word));
                    let link_name = statement.split(['"', '\'']).nth(1).filter(|_| statement.contains("bind"));
                    self.procedures.extend(words.next().into_iter().chain(link_name).map(str::to_owned));
                }
                _ => {}
            }
        }
    }

    /// Finds the functions that are defined with external linkage.
    fn add_c(&mut self, text: &str) {
        let (mut braces, mut parentheses) = (0usize, 0usize);
        let (mut previous, mut is_static) = ("", false);
        // Each name before an outermost parenthesis, since macros and attributes may stand around the function's own.
        let mut names = Vec::new();
        // Each branch of an `#if` starts from the depth at which the first did.
        let mut branches = Vec::new();
        for token in c_tokens(text) {
            match (token, preprocessor_line(token).map(|(name, _)| name)) {
                (_, Some("if" | "ifdef" | "ifndef")) => branches.push((braces, parentheses)),
                (_, Some("else" | "elif")) => (braces, parentheses) = branches.last().copied().unwrap_or_default(),
                (_, Some("endif")) => drop(branches.pop()),
                (_, Some(_)) => {}
                ("{", _) if previous == "\"C\"" => {}
                ("{", _) => {
                    if braces == 0 && !is_static && [")", ";"].contains(&previous) {
                        self.is_program |= names.contains(&"main");
                        self.procedures.extend(names.drain(..).map(str::to_owned));
                    }
                    braces += 1;
                }
                ("}", _) => (braces, is_static, names) = (braces.saturating_sub(1), false, Vec::new()),
                _ if braces > 0 => {}
                ("(", _) => {
                    names.extend((parentheses == 0 && previous.starts_with(is_word_part)).then_some(previous));
                    parentheses += 1;
                }
                (")", _) => parentheses = parentheses.saturating_sub(1),
                // In an old-style definition, the semicolons follow the parameters' declarations.
                (";", _) if previous == ")" || names.is_empty() => (is_static, names) = (false, Vec::new()),
                ("static", _) if parentheses == 0 => is_static = true,
                _ => {}
            }
            if !token.starts_with('#') {
                previous = token;
            }
        }
    }
}

/// One statement a line, with no comments.
fn fortran_statements(text: &str, form: Form) -> String {
    let mut statements = String::with_capacity(text.len());
    let mut is_continued = false;
    for mut line in text.lines() {
        if let Form::Fixed { columns } = form {
            if line.starts_with(['c', '*']) {
                continue;
            }
            line = columns.and_then(|columns| line.get(..columns)).unwrap_or(line);
            let rest = match line.strip_prefix('\t') {
                Some(marked) => marked.strip_prefix(|mark| matches!(mark, '1'..='9')),
                None => {
                    line.strip_prefix("     ").and_then(|marked| marked.strip_prefix(|mark| !" 0\t".contains(mark)))
                }
            };
            (is_continued, line) = (rest.is_some(), rest.unwrap_or(line));
        }
        let code = line.split('!').next().unwrap_or_default().trim_ascii();
        if !code.is_empty() && !code.starts_with('#') {
            statements.push(if is_continued { ' ' } else { '\n' });
            statements.push_str(code.trim_matches('&'));
            is_continued = code.ends_with('&');
        }
    }
    statements
}

/// Words, literals, whole preprocessor lines and single marks.
fn c_tokens(mut text: &str) -> impl Iterator<Item = &str> {
    let until_unescaped = |text: &str, end: u8| {
        let bytes = text.as_bytes();
        let mut position = 1;
        while position < bytes.len() && bytes[position] != end && bytes[position] != b'\n' {
            position +=
                if bytes[position..].starts_with(b"\\\r\n") { 3 } else { 1 + usize::from(bytes[position] == b'\\') };
        }
        bytes.len().min(position + 1)
    };
    std::iter::from_fn(move || {
        loop {
            text = text.trim_ascii_start();
            let length = match text.as_bytes() {
                [b'/', b'*', ..] => text[2..].find("*/").map_or(text.len(), |end| end + 4),
                [b'/', b'/', ..] | [b'#', ..] => until_unescaped(text, b'\n'),
                [quote @ (b'"' | b'\''), ..] => until_unescaped(text, *quote),
                _ => split_word(text).0.len().max(text.chars().next()?.len_utf8()),
            };
            let (token, rest) = text.split_at(length);
            text = rest;
            if !token.starts_with("/*") && !token.starts_with("//") {
                return Some(token);
            }
        }
    })
}
