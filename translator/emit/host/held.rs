//! Finds the macros whose values have gone into the kernels or the glue.

use super::Job;
use super::splice::{Edit, Role, touched};
use crate::ir::{self, Place, Stmt, SymbolId, Unit};
use crate::source::{Form, Macro, Moment, Rows, Source, words};
use regex::Regex;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;
use std::sync::LazyLock;

/// `definition` is `None` for a name that an `#if` found undefined.
pub struct Held<'a> {
    pub name: String,
    pub definition: Option<&'a Macro>,
    pub moment: Moment,
}

/// In the order of their names.
pub fn macros<'a>(source: &'a Source, rows: &Rows, unit: &Unit, jobs: &[Job], edits: &[Edit]) -> Vec<Held<'a>> {
    let mut finder = Finder {
        source,
        rows,
        files: source.files().iter().enumerate().map(|(position, file)| (&*file.path, position)).collect(),
        lines: source.files().iter().map(|file| vec![false; file.line_count() as usize + 2]).collect(),
        symbols: HashSet::new(),
        held: BTreeMap::new(),
    };
    edits.iter().filter(|edit| edit.role != Role::Tidy).for_each(|edit| finder.hold_text(&edit.range));
    for region in jobs.iter().filter_map(|job| job.construct.region()) {
        finder.hold_text(&region.statements);
        finder.hold_variables(unit, &region.body);
    }
    for routine in unit.routines.values() {
        let mut last = routine.place.line;
        ir::walk(&routine.body, &mut |stmt| {
            last = last.max(if stmt.place.file == routine.place.file { stmt.place.line } else { 0 })
        });
        (routine.place.line..=last).for_each(|line| finder.hold(&Place { line, ..routine.place.clone() }));
        finder.hold_variables(unit, &routine.body);
    }
    if !finder.symbols.is_empty() {
        finder.hold_types(unit);
    }
    finder.read_lines();
    finder.held.into_values().flatten().collect()
}

struct Finder<'a, 'b> {
    source: &'a Source,
    rows: &'b Rows,
    files: HashMap<&'a Path, usize>,
    /// For each file, the lines that the output depends on.
    lines: Vec<Vec<bool>>,
    symbols: HashSet<SymbolId>,
    held: BTreeMap<String, Vec<Held<'a>>>,
}

impl Finder<'_, '_> {
    fn hold(&mut self, place: &Place) {
        let line = self.files.get(&*place.file).and_then(|file| self.lines[*file].get_mut(place.line as usize));
        line.into_iter().for_each(|line| *line = true);
    }

    fn hold_text(&mut self, range: &std::ops::Range<usize>) {
        let chunks = &self.rows.chunks[touched(&self.rows.chunks, range)];
        let Some((first, last)) = chunks.first().zip(chunks.last()) else { return };
        self.rows.rows[first.rows.start..last.rows.end]
            .iter()
            .for_each(|row| self.lines[row.file][row.number as usize] = true);
    }

    /// Holds the declarations of the variables and constants that these statements use.
    fn hold_variables(&mut self, unit: &Unit, body: &[Stmt]) {
        let mut pending = Vec::new();
        ir::walk_exprs(body, &mut |expr| pending.extend(expr.as_variable()));
        while let Some(id) = pending.pop() {
            let symbol = &unit.symbols[id];
            if self.symbols.insert(id) {
                self.hold(&symbol.place);
                pending.extend(symbol.part_of);
                for expr in symbol.ty.bounds().into_iter().chain(symbol.constant()) {
                    expr.walk(&mut |part| {
                        self.hold(&part.place);
                        pending.extend(part.as_variable());
                    });
                }
            }
        }
    }

    /// The IR does not say where a type was defined, so all definitions of the user's count.
    fn hold_types(&mut self, unit: &Unit) {
        const C: &str = r"(?-u:\b)(typedef(?-u:\b)[^;{]*;|(?<record>struct|union)(?-u:\b)[^;(){}]*\{[^}]*\})";
        const FORTRAN: &str = r"(?ims)^(implicit [^\n]*|(?<record>type)[ ,:][^(\n]*\n.*?^end *type)";
        static TYPES: LazyLock<[Regex; 2]> = LazyLock::new(|| [C, FORTRAN].map(|pattern| Regex::new(pattern).unwrap()));
        let source = self.source;
        for found in TYPES[usize::from(source.options.form != Form::C)].captures_iter(&source.text) {
            let range = found.get_match().range();
            if !source.is_system(range.start) && (found.name("record").is_none() || !unit.records.is_empty()) {
                self.hold_text(&range);
            }
        }
    }

    fn read_lines(&mut self) {
        let Rows { rows, chunks } = self.rows;
        let source = self.source;
        for chunk in chunks {
            let own = &rows[chunk.rows.clone()];
            if own.iter().any(|row| self.lines[row.file][row.number as usize]) {
                own.iter().for_each(|row| self.lines[row.file][row.number as usize] = true);
            }
        }
        let conditions = self.deciding_lines();
        for (position, row) in rows.iter().enumerate().filter(|(_, row)| row.preprocessed) {
            let is_condition = conditions.contains(&(row.file, row.number));
            let file = &source.files()[row.file];
            let control = file.control_at(row.number);
            let is_code = control.is_none_or(|control| control.keyword == "pragma");
            let is_held = is_code && self.lines[row.file][row.number as usize];
            if !is_condition && !is_held {
                continue;
            }
            let next = chunks.get(chunks.partition_point(|chunk| chunk.rows.end <= position));
            let moment = next.map_or(Moment::END, |chunk| source.moment(chunk.text.start));
            let text = control.map_or_else(
                || String::from_utf8_lossy(file.code_line(row.number)),
                |control| control.rest.as_str().into(),
            );
            // What `__has_include` and the like are given is no macro.
            let text = if is_condition { text.split("__has_").next().unwrap_or_default() } else { &text };
            words(text).filter(|word| *word != "defined").for_each(|word| self.note(word, moment, is_condition));
        }
    }

    /// The `#if` and `#elif` lines that choose among held lines, or that leave a directive out.
    fn deciding_lines(&mut self) -> HashSet<(usize, u32)> {
        let source = self.source;
        let mut chosen = self.lines.clone();
        for place in source.inactive_directives() {
            self.files.get(&*place.file).into_iter().for_each(|file| chosen[*file][place.line as usize] = true);
        }
        for row in self.rows.rows.iter().rev() {
            if let Some(including) =
                row.parent.filter(|_| chosen[row.file][row.number as usize]).map(|parent| &self.rows.rows[parent])
            {
                chosen[including.file][including.number as usize] = true;
            }
        }
        let mut deciding = HashSet::new();
        for (position, file) in source.files().iter().enumerate() {
            for conditional in &file.conditionals {
                let opening = &file.controls[conditional[0]];
                let next = &file.controls[conditional[0] + 1];
                let is_include_guard =
                    opening.keyword == "ifndef" && next.keyword == "define" && next.rest == opening.rest;
                if !is_include_guard && file.conditional_lines(conditional).any(|line| chosen[position][line as usize])
                {
                    let tests = conditional
                        .iter()
                        .map(|control| &file.controls[*control])
                        .filter(|control| control.keyword.contains("if") && control.keyword != "endif");
                    deciding.extend(tests.map(|control| (position, *control.lines.start())));
                }
            }
        }
        deciding
    }

    fn note(&mut self, name: &str, moment: Moment, is_condition: bool) {
        let mut pending = vec![name];
        while let Some(name) = pending.pop() {
            let definition = self.source.macros().get(name, moment);
            if !is_condition && definition.is_none_or(|definition| definition.system) {
                continue;
            }
            let known = self.held.entry(name.into()).or_default();
            if known.iter().all(|held| held.definition != definition) {
                known.push(Held { name: name.into(), definition, moment });
                let inner = definition
                    .filter(|definition| !definition.system)
                    .into_iter()
                    .flat_map(|definition| words(&definition.body));
                pending.extend(inner.filter(|inner| self.source.macros().knows(inner)));
            }
        }
    }
}
