//! The lines that the compiler sees: preprocessed, with includes followed, each with its origin.

use super::file::{File, is_fortran_control, without_ending};
use super::limits::{self, DEEPEST_CONDITIONAL, DEEPEST_INCLUDE, MOST_BYTES, MOST_INCLUSIONS};
use super::macros::{Macros, Moment};
use super::places::Alignment;
use super::{Error, Files, Form, Language, Options, Place, layout};
use regex::Regex;
use std::collections::HashMap;
use std::io::{self, ErrorKind};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, OnceLock};

/// The compiler or the runtime supplies these, and they declare nothing that a region can use but procedures.
const SUPPLIED_INCLUDES: [&str; 3] = ["accel_lib.h", "omp_lib.h", "openacc_lib.h"];

#[derive(Debug, Default)]
pub struct Input {
    /// The first is the file itself.
    pub files: Vec<Arc<File>>,
    /// The first is the file itself.
    pub inclusions: Vec<Inclusion>,
    /// Blank lines are left out.
    pub lines: Vec<Line>,
    pub macros: Macros,
    text: Vec<u8>,
}

/// One reading of a file.
#[derive(Debug)]
pub struct Inclusion {
    pub path: Arc<Path>,
    /// `None` for a system header, and for a file that only the preprocessor could read.
    pub file: Option<usize>,
    pub system: bool,
    pub preprocessed: bool,
    /// The including inclusion and its line. The line is 0 for a file named on the command line.
    pub parent: Option<(usize, u32)>,
}

#[derive(Debug)]
pub struct Line {
    pub inclusion: usize,
    pub number: u32,
    text: Range<usize>,
    pub alignment: OnceLock<Alignment>,
}

impl Input {
    pub fn text(&self, line: usize) -> &[u8] {
        &self.text[self.lines[line].text.clone()]
    }

    pub fn file(&self, inclusion: usize) -> Option<&File> {
        Some(&self.files[self.inclusions[inclusion].file?])
    }

    pub fn place(&self, inclusion: usize, line: u32) -> Place {
        match self.file(inclusion) {
            Some(file) => file.line_place(line),
            None => Place { line: line.max(1), ..start_of(&self.inclusions[inclusion].path) },
        }
    }

    pub fn error(&self, rule: &'static str, line: usize, message: impl Into<String>) -> Error {
        let Line { inclusion, number, .. } = self.lines[line];
        Error { rule, place: self.place(inclusion, number), message: message.into() }
    }
}

fn start_of(path: &Path) -> Place {
    Place { file: path.into(), line: 1, column: 1, length: 1 }
}

pub fn read(path: &Path, options: &Options, files: &dyn Files) -> Result<Input, Error> {
    let refuse = |rule, message| Error { rule, place: start_of(path), message };
    let bytes = files.read(path).map_err(|why| match why.kind() {
        ErrorKind::FileTooLarge => too_large(start_of(path)),
        _ => refuse("missing-include", format!("cannot read the file: {why}")),
    })?;
    if bytes.iter().take(64).any(|byte| *byte == 0) {
        return Err(refuse("syntax-error", "this is not a text file; if it is UTF-16, save it as UTF-8".into()));
    }
    let mut reader = Reader { input: Input::default(), options, files, known: HashMap::new() };
    let file = reader.add_file(path, bytes);
    let preprocessed = options.preprocess;
    reader.input.inclusions.push(Inclusion {
        path: path.into(),
        file: Some(file),
        system: false,
        preprocessed,
        parent: None,
    });
    if preprocessed {
        let output = files.preprocess(path).map_err(|text| preprocessor_error(path, &text))?;
        if output.len() > MOST_BYTES {
            return Err(too_large(start_of(path)));
        }
        reader.read_preprocessed(&output)?;
    } else {
        reader.read_plain(0, 0)?;
    }
    let too_deep = |file: &Arc<File>| Some(file.line_place(file.conditional_deeper_than(DEEPEST_CONDITIONAL)?));
    match reader.input.files.iter().find_map(too_deep) {
        Some(place) => Err(beyond_limit(place, "this `#if` is nested too deeply", DEEPEST_CONDITIONAL)),
        None => Ok(reader.input),
    }
}

fn beyond_limit(place: Place, what: &str, limit: usize) -> Error {
    Error { rule: "beyond-limit", place, message: limits::passed(what, limit) }
}

fn too_large(place: Place) -> Error {
    let error = beyond_limit(place, "with its includes and macros, this file is too large", MOST_BYTES >> 20);
    Error { message: error.message + " MiB", ..error }
}

fn preprocessor_error(path: &Path, text: &str) -> Error {
    static PLACE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"^(\S[^:]*):([0-9]+):(?:([0-9]+):)?").unwrap());
    static CAUSE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"[Ee]rror: (.*)").unwrap());
    let (mut place, mut message) = (start_of(path), text.trim());
    for line in text.lines().filter(|line| !line.starts_with("In file included")) {
        if let Some(found) = PLACE.captures(line) {
            let number = |group| found.get(group).and_then(|digits| digits.as_str().parse().ok()).unwrap_or(1).max(1);
            place = Place { line: number(2), column: number(3), ..start_of(Path::new(&found[1])) };
        }
        if let Some(cause) = CAUSE.captures(line).and_then(|found| found.get(1)) {
            message = cause.as_str();
            break;
        }
    }
    let is_missing = message.contains("No such file") || message.contains("file not found");
    let rule = if is_missing { "missing-include" } else { "preprocessor-error" };
    Error { rule, place, message: format!("the preprocessor failed: {message}") }
}

/// `# 12 "name" 1 3`
struct Marker {
    number: u32,
    name: String,
    enters: bool,
    returns: bool,
    system: bool,
}

impl Marker {
    /// `text` is what follows `#`.
    fn parse(text: &str) -> Option<Marker> {
        let (number, rest) = text.strip_prefix("line").unwrap_or(text).split_once('"')?;
        let (quoted, flags) = rest.rsplit_once('"')?;
        let has = |flag| flags.split_whitespace().any(|given| given == flag);
        let number = number.trim().parse().ok()?;
        Some(Marker { number, name: unescape(quoted), enters: has("1"), returns: has("2"), system: has("3") })
    }
}

fn unescape(quoted: &str) -> String {
    let (mut bytes, mut rest) = (Vec::new(), quoted.as_bytes());
    loop {
        let (byte, after) = match rest {
            [b'\\', a @ b'0'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', after @ ..] => {
                ((a - b'0') * 64 + (b - b'0') * 8 + (c - b'0'), after)
            }
            [b'\\', byte, after @ ..] | [byte, after @ ..] => (*byte, after),
            [] => return String::from_utf8_lossy(&bytes).into(),
        };
        bytes.push(byte);
        rest = after;
    }
}

/// A file that the preprocessor is in.
#[derive(Default)]
struct Open {
    inclusion: usize,
    /// The line of the file that the next line of output stands for.
    next: u32,
    /// What `#line` has taken off the true line numbers.
    shift: i64,
    /// Set in `<built-in>` and `<command-line>`; true in the former.
    built_in: Option<bool>,
}

struct Reader<'a> {
    input: Input,
    options: &'a Options,
    files: &'a dyn Files,
    known: HashMap<PathBuf, usize>,
}

impl Reader<'_> {
    fn add_file(&mut self, path: &Path, bytes: Vec<u8>) -> usize {
        self.known.insert(path.into(), self.input.files.len());
        self.input.files.push(Arc::new(File::new(path, bytes, self.options.form.language())));
        self.input.files.len() - 1
    }

    fn open(&mut self, path: &Path) -> io::Result<usize> {
        self.known.get(path).copied().map_or_else(|| Ok(self.add_file(path, self.files.read(path)?)), Ok)
    }

    fn read_plain(&mut self, inclusion: usize, depth: usize) -> Result<(), Error> {
        let Some(file) = self.input.inclusions[inclusion].file else { return Ok(()) };
        let file = self.input.files[file].clone();
        for number in 1..=file.line_count() {
            match file.control_at(number) {
                None => self.add_line(inclusion, number, file.code_line(number), depth)?,
                Some(control) if self.options.form == Form::C && *control.lines.start() == number => self.add_line(
                    inclusion,
                    number,
                    format!("#{} {}", control.keyword, control.rest).as_bytes(),
                    depth,
                )?,
                Some(control) if control.keyword.starts_with("if") && !self.options.preprocess => {
                    let message = "this file has `#if` lines but is not preprocessed; pass -cpp, or name it .F or .F90";
                    return Err(Error {
                        rule: "preprocessor-error",
                        place: file.line_place(number),
                        message: message.into(),
                    });
                }
                Some(_) => {}
            }
        }
        Ok(())
    }

    fn read_preprocessed(&mut self, output: &[u8]) -> Result<(), Error> {
        let (mut outer, mut open) = (Vec::new(), Open { next: 1, ..Open::default() });
        for line in output.split_inclusive(|byte| *byte == b'\n').map(without_ending) {
            let control = line.strip_prefix(b"#").map(String::from_utf8_lossy);
            let control = control.as_deref().unwrap_or_default();
            let now = Moment(self.input.lines.len());
            if let Some(text) = control.strip_prefix("define ") {
                let inclusion = &self.input.inclusions[open.inclusion];
                let defined_at = inclusion.file.filter(|_| open.built_in.is_none()).map(|file| (file, open.next));
                self.input.macros.define(text, now, open.built_in.unwrap_or(inclusion.system), defined_at);
            } else if let Some(name) = control.strip_prefix("undef ") {
                self.input.macros.undefine(name.trim(), now);
            } else if let Some(marker) = Marker::parse(control) {
                self.follow(&marker, &mut open, &mut outer);
                continue;
            } else if self.options.form != Form::C && !line.starts_with(b"#") && is_fortran_control(line) {
                let message = "the Fortran preprocessor passed over this line; move its `#` to column 1".into();
                let place = self.input.place(open.inclusion, open.next);
                return Err(Error { rule: "preprocessor-error", place, message });
            } else if open.built_in.is_none() && (control.is_empty() || self.options.form == Form::C) {
                self.add_line(open.inclusion, open.next, line, 0)?;
            }
            open.next = open.next.saturating_add(1);
        }
        Ok(())
    }

    fn follow(&mut self, marker: &Marker, open: &mut Open, outer: &mut Vec<Open>) {
        let built_in =
            (marker.name.starts_with('<') && marker.name.ends_with('>')).then(|| !marker.name.contains("command"));
        let mut left = None;
        if marker.enters {
            let mut inclusion = open.inclusion;
            if built_in.is_none() {
                let path = Path::new(&marker.name);
                let file = if marker.system { None } else { self.open(path).ok() };
                let parent = Some((open.inclusion, 0));
                inclusion = self.input.inclusions.len();
                self.input.inclusions.push(Inclusion {
                    path: path.into(),
                    file,
                    system: marker.system,
                    preprocessed: true,
                    parent,
                });
            }
            outer.push(std::mem::replace(open, Open { inclusion, ..Open::default() }));
        } else if let Some(including) = outer.pop_if(|_| marker.returns) {
            left = Some(std::mem::replace(open, including).inclusion).filter(|left| *left != open.inclusion);
        } else if let Some(true_line) = self.renumbered(marker, open) {
            open.shift = i64::from(true_line) - i64::from(marker.number);
        }
        open.built_in = built_in;
        open.next = u32::try_from(i64::from(marker.number) + open.shift).unwrap_or(1);
        if let Some(left) = left.filter(|_| built_in.is_none()) {
            self.input.inclusions[left].parent = Some((open.inclusion, open.next.saturating_sub(1)));
        }
    }

    /// If the marker echoes a `#line` of the user's file, the true number of the line that follows it.
    fn renumbered(&self, marker: &Marker, open: &Open) -> Option<u32> {
        let controls = &self.input.file(open.inclusion)?.controls;
        let passed = if open.built_in.is_some() { 0 } else { open.next.saturating_sub(1) };
        let ahead = &controls[controls.partition_point(|control| *control.lines.start() < passed)..];
        let is_echoed = |control: &&super::Control| {
            control.renumbering().is_some_and(|(number, name)| {
                number == marker.number && name.is_none_or(|name| unescape(name) == marker.name)
            })
        };
        // Only definitions and conditionals, which leave little or no output, can lie between.
        Some(ahead.iter().take(64).find(is_echoed)?.lines.end() + 1)
    }

    fn add_line(&mut self, inclusion: usize, number: u32, text: &[u8], depth: usize) -> Result<(), Error> {
        if text.trim_ascii().is_empty() {
            return Ok(());
        }
        if self.input.text.len() + text.len() > MOST_BYTES {
            return Err(too_large(self.input.place(inclusion, number)));
        } else if self.input.inclusions.len() > MOST_INCLUSIONS {
            let place = self.input.place(inclusion, number);
            return Err(beyond_limit(place, "files are included too many times", MOST_INCLUSIONS));
        }
        if self.options.form.language() == Language::Fortran
            && let Some(name) = layout::included_name(text, self.options)
        {
            return self.include(&name, inclusion, number, depth);
        }
        let Input { lines, text: all, .. } = &mut self.input;
        let start = all.len();
        all.extend_from_slice(text);
        // GCC breaks a line around each macro of a system header.
        let is_code = |line: &[u8]| self.options.form == Form::C && !line.trim_ascii_start().starts_with(b"#");
        match lines.last_mut() {
            Some(last)
                if (last.inclusion, last.number) == (inclusion, number)
                    && is_code(text)
                    && is_code(&all[last.text.clone()]) =>
            {
                all.truncate(start);
                all.push(b' ');
                all.extend_from_slice(text.trim_ascii());
                last.text.end = all.len();
            }
            _ => lines.push(Line { inclusion, number, text: start..all.len(), alignment: OnceLock::new() }),
        }
        Ok(())
    }

    fn include(&mut self, name: &str, including: usize, number: u32, depth: usize) -> Result<(), Error> {
        let beside = [including, 0].map(|at| self.input.inclusions[at].path.parent().map(Path::to_path_buf));
        let folders = beside.iter().flatten().chain(&self.options.include_dirs);
        let is_there =
            |file: &io::Result<_>| file.as_ref().err().is_none_or(|why| why.kind() == ErrorKind::FileTooLarge);
        let message = match folders.map(|folder| self.open(&folder.join(name))).find(is_there) {
            Some(Err(_)) => return Err(too_large(self.input.place(including, number))),
            Some(Ok(file)) if depth < DEEPEST_INCLUDE => {
                let (path, parent) = (self.input.files[file].path.clone(), Some((including, number)));
                self.input.inclusions.push(Inclusion {
                    path,
                    file: Some(file),
                    system: false,
                    preprocessed: false,
                    parent,
                });
                return self.read_plain(self.input.inclusions.len() - 1, depth + 1);
            }
            Some(_) => format!("includes are nested more than {DEEPEST_INCLUDE} deep; `{name}` may include itself"),
            None if SUPPLIED_INCLUDES.contains(&name) => return Ok(()),
            None => format!("cannot find the included file `{name}`; name its folder with -I"),
        };
        Err(Error { rule: "missing-include", place: self.input.place(including, number), message })
    }
}
