//! OpenMP's offload directives, read into the model of OpenACC's.
//!
//! A directive without `target`, such as `parallel do`, is the host compiler's unless it stands in device code. Only
//! the front ends know where it stands, so what is wrong with it waits in [`Directive::refusal`].

mod advice;
mod clauses;
mod copies;
mod scalars;

pub use advice::advise_in_openmp;
pub use copies::settle_copies;
pub use scalars::settle_scalars;

use super::scan::Text;
use super::{DataEntry, Dialect, Directive, Fragment, Name, legality};
use crate::ir::{DataAction, Diagnostic, Language, LoopOrder, RegionKind, Unit};
use crate::source::{Extract, Source};

/// The directives that combine with no other.
const WHOLE: [(&str, Name); 7] = [
    ("target data", Name::Data),
    ("target enter data", Name::EnterData),
    ("target exit data", Name::ExitData),
    ("target update", Name::Update),
    ("declare target", Name::Declare),
    ("begin declare target", Name::Declare),
    ("atomic", Name::Atomic),
];
/// These promise that the iterations of a loop are independent. `simd` alone allows some dependences.
const SHARING: [&str; 4] = ["distribute", "do", "for", "loop"];
/// A region gives the result of one thread that runs the statements between its loops, so these change nothing.
const GROUPING: [&str; 7] = ["teams", "parallel", "single", "master", "masked", "barrier", "workshare"];

/// A directive whose name has been read.
struct Reading<'a> {
    directive: Directive,
    /// The parts of a combined name.
    leaves: Vec<&'static str>,
    rest: Text<'a>,
}

fn refuse(text: Text, what: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::error("unsupported-dialect", &text.place(), format!("accport does not translate OpenMP's {what}"))
}

pub fn parse(source: &Source, extract: &Extract, found: &mut Vec<Diagnostic>) -> Directive {
    let mut reading = Reading::new(source, extract);
    let result = reading.finish(extract);
    let mut directive = reading.directive;
    match result {
        Ok(()) if source.is_shared(extract) => legality::settle_variables(&mut directive, &mut Vec::new()),
        Ok(()) => {
            let known = found.len();
            legality::settle_variables(&mut directive, found);
            directive.broken = found[known..].iter().any(Diagnostic::is_error);
        }
        Err(error) if source.is_shared(extract) => (directive.name, directive.refusal) = (Name::Cache, Some(error)),
        Err(error) => {
            found.push(error);
            directive.broken = true;
        }
    }
    directive
}

/// A file is read for one kind of directive, and the other kind must not be dropped in silence.
pub fn unread_offload(source: &Source) -> Option<Diagnostic> {
    let place = source.place(source.unread_offload()?.range.clone());
    let message = "this file has OpenACC directives, so its OpenMP offload directives are not translated";
    Some(Diagnostic::note("ignored-offload", &place, message).help("pass -DACCPORT_PREFER_OPENMP to use them instead"))
}

/// Device code would call the procedure itself, and not its variant.
pub fn unfollowed_variant(source: &Source, unit: &Unit) -> Option<Diagnostic> {
    let pragma = source.declared_variant().filter(|_| !unit.routines.is_empty())?;
    let error = refuse(Text::of(source, pragma), "`declare variant` in a file whose device code calls procedures");
    Some(error.help("call the variant by its own name, or choose with `omp_is_initial_device`"))
}

impl<'a> Reading<'a> {
    fn new(source: &'a Source, extract: &'a Extract) -> Reading<'a> {
        let mut rest = Text::of(source, extract);
        let mut directive = Directive::new(Name::Cache, Dialect::OpenMp, rest, extract);
        let is_fortran = directive.language == Language::Fortran;
        // Fortran may leave out the blanks between keywords. `simdlen` is a clause.
        let may_follow = |next: Text| is_fortran && next.length_of("len").is_none();
        directive.is_end = rest.keyword(["end"].into_iter(), &may_follow).is_some();
        let mut leaves = Vec::new();
        if let Some((whole, _)) = rest.keyword(WHOLE.iter().map(|(spelling, _)| *spelling), &may_follow) {
            leaves.push(whole);
        } else {
            let names = || ["target", "simd"].into_iter().chain(SHARING).chain(GROUPING);
            leaves.extend(std::iter::from_fn(|| Some(rest.keyword(names(), &may_follow)?.0)));
        }
        let has = |wanted: &[&str]| leaves.iter().any(|leaf| wanted.contains(leaf));
        directive.name = match (has(&["target"]), has(&SHARING) || has(&["simd"])) {
            (true, true) => Name::Combined(RegionKind::Parallel),
            (true, false) => Name::Compute(RegionKind::Parallel),
            (false, true) => Name::Loop,
            (false, false) => WHOLE.iter().find(|(spelling, _)| has(&[spelling])).map_or(Name::Cache, |whole| whole.1),
        };
        if directive.name.takes_loop() {
            directive.clauses.order = Some(if has(&SHARING) { LoopOrder::Independent } else { LoopOrder::Auto });
        }
        // OpenMP passes over data that is not present.
        directive.clauses.if_present = directive.name == Name::Update;
        directive.spelling = leaves.join(" ");
        Reading { directive, leaves, rest }
    }

    fn finish(&mut self, extract: &Extract) -> Result<(), Diagnostic> {
        if self.directive.is_end {
            return Ok(());
        } else if self.leaves.is_empty() {
            let (first, mut ahead) = (self.rest.word(), self.rest);
            let second = if first.folded() == "declare" { format!(" {}", ahead.word().text) } else { String::new() };
            let error = refuse(first, format_args!("`{}{second}` directive for a device", first.text));
            return Err(match first.folded().as_str() {
                "critical" => error.help("use `atomic` or a reduction"),
                "requires" => error.help("a device has memory of its own: map the data, and remove this directive"),
                _ => error,
            });
        }
        self.read_clauses()?;
        self.drop_implied_maps();
        self.map_last_values();
        let source = self.rest.source;
        let position = source.directives.partition_point(|other| other.range.start < extract.range.start);
        if let Some(mut teams) = teams_of_target(source, position) {
            // What is wrong with `teams` is reported when lowering comes to it.
            if teams.read_clauses().is_ok() {
                let (own, inner) = (&mut self.directive.clauses, teams.take_region_clauses());
                own.private.extend(inner.private);
                own.firstprivate.extend(inner.firstprivate);
                own.reductions.extend(inner.reductions);
                own.num_gangs = inner.num_gangs;
            }
        } else if position.checked_sub(1).and_then(|before| teams_of_target(source, before)).is_some() {
            self.take_region_clauses();
        }
        self.refuse_stray_copies()
    }

    /// A combined directive maps the totals of its reductions anyway, and does so more cheaply.
    fn drop_implied_maps(&mut self) {
        let Directive { name, clauses: super::Clauses { data, reductions, .. }, .. } = &mut self.directive;
        let is_total =
            |text: &str| !text.contains(['(', '[']) && reductions.iter().any(|(_, total)| total.text == text);
        if name.takes_loop() {
            data.retain(|entry| entry.action != DataAction::Copy || entry.always || !is_total(&entry.item.text));
        }
    }

    /// A combined directive brings the values of `lastprivate` back to the host.
    fn map_last_values(&mut self) {
        let Directive { name, clauses, language, .. } = &mut self.directive;
        for last in clauses.lastprivate.iter().filter(|_| name.region().is_some()) {
            let is_same = |other: &Fragment| match language {
                Language::Fortran => other.text.eq_ignore_ascii_case(&last.text),
                Language::C => other.text == last.text,
            };
            clauses.firstprivate.retain(|first| !is_same(first));
            if !clauses.data.iter().any(|entry| is_same(&entry.item)) {
                clauses.data.push(DataEntry {
                    action: DataAction::Copy,
                    zero: false,
                    always: false,
                    item: last.clone(),
                });
            }
        }
    }

    /// The clauses of a `teams` directive that hold for all of its region.
    fn take_region_clauses(&mut self) -> super::Clauses {
        let (is_block, clauses) = (!self.directive.name.takes_loop(), &mut self.directive.clauses);
        if is_block {
            return std::mem::take(clauses);
        }
        super::Clauses { firstprivate: std::mem::take(&mut clauses.firstprivate), ..Default::default() }
    }

    /// Variables can be copied for a region or for the iterations of a loop, but not for a block between the two.
    fn refuse_stray_copies(&self) -> Result<(), Diagnostic> {
        let Directive { name, clauses, spelling, .. } = &self.directive;
        let of_block = clauses.private.iter().chain(clauses.reductions.iter().map(|(_, variable)| variable));
        let Some(variable) = of_block.chain(&clauses.firstprivate).find(|_| *name == Name::Cache) else {
            return Ok(());
        };
        let message = format!("accport cannot give `{spelling}` in device code its own `{}`", variable.text);
        Err(Diagnostic::error("unsupported-dialect", &variable.place, message)
            .help("put the clause on `target`, on `teams` or on a loop"))
    }
}

/// The `teams` directive that makes up the whole of the `target` construct at this position.
fn teams_of_target(source: &Source, position: usize) -> Option<Reading<'_>> {
    let [target, teams] = source.directives.get(position..position + 2)? else { return None };
    let is_adjacent = source.text[target.range.end..teams.range.start].chars().all(|c| c.is_whitespace() || c == '{');
    let (outer, inner) = is_adjacent.then(|| (Reading::new(source, target), Reading::new(source, teams)))?;
    let opens = !outer.directive.is_end && !inner.directive.is_end;
    (opens && outer.leaves == ["target"] && inner.leaves.first() == Some(&"teams")).then_some(inner)
}
