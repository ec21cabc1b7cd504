//! Turns each construct into edits of the clean text.

use super::labels::{Labels, label_of};
use super::layout::Code;
use super::splice::{Edit, Role};
use super::{Job, Wording, Wrapper};
use crate::ir::{ConstructKind, Diagnostic, Language, Site};
use crate::source::{Extract, Source, words};
use regex::Regex;
use std::ops::Range;
use std::sync::LazyLock;

/// Below the labels that the wording makes.
const FIRST_NEW_LABEL: u32 = 49999;

pub fn edits(source: &Source, jobs: &[Job], wording: &mut dyn Wording) -> Result<Vec<Edit>, Diagnostic> {
    let mut sites = Sites {
        source,
        edits: Vec::new(),
        labels: None,
        ask_runtime: may_choose_host(source, jobs),
        preamble: Vec::new(),
    };
    for job in jobs {
        sites.construct(*job, wording)?;
    }
    let leftovers = source.directives.iter().filter(|directive| !source.is_system(directive.range.start));
    let leftovers = leftovers.filter(|directive| !source.is_shared(directive));
    let comment = |directive: &Extract| vec![comment(source, &directive.text)];
    sites.edits.extend(leftovers.map(|directive| Edit::new(directive.range.clone(), Role::Tidy, comment(directive))));
    Ok(sites.edits)
}

fn comment(source: &Source, directive: &str) -> Code {
    Code::Comment(format!("{} {directive}", source.sentinel()))
}

/// Whether the program may make the host its device, or ask where a region runs.
fn may_choose_host(source: &Source, jobs: &[Job]) -> bool {
    static ROUTINE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?i-u)\bacc_(on_device|set_device(_type)?)\b").unwrap());
    let is_declaration = |at: Range<usize>| {
        source
            .place(at)
            .file
            .file_name()
            .is_some_and(|name| name == "openacc.h" || name == "accel.h" || name == "openacc_lib.h")
    };
    let sets_type =
        |job: &Job| matches!(&job.construct.kind, ConstructKind::Set { device, .. } if !device.types.is_empty());
    jobs.iter().any(sets_type) || ROUTINE.find_iter(&source.text).any(|found| !is_declaration(found.range()))
}

struct Sites<'a> {
    source: &'a Source,
    edits: Vec<Edit>,
    labels: Option<Labels>,
    ask_runtime: bool,
    /// That of the construct in hand.
    preamble: Vec<Code>,
}

impl Sites<'_> {
    fn construct(&mut self, job: Job, wording: &mut dyn Wording) -> Result<(), Diagnostic> {
        let (construct, condition) = (job.construct, job.construct.condition.as_deref());
        let site = &construct.site;
        self.preamble = wording.preamble(job);
        match (&construct.kind, &job.glue.call) {
            (ConstructKind::HostData { end }, _) => {
                let Wrapper { open, close, renames } = wording.host_data(job, site.replaced.end..end.replaced.start)?;
                self.begin(job, site, open);
                self.end(job, end, close);
                self.rename(renames);
            }
            (ConstructKind::Compute(region), Some(call)) => {
                let joined = &job.procedure.constructs[job.glue.construct.1 + 1..][..job.glue.joined];
                let last = joined.last().map_or(site, |last| &last.site);
                self.drop_openmp(&(site.replaced.start..last.replaced.end))?;
                if condition.is_none() && !self.ask_runtime && job.glue.end.is_none() {
                    self.begin(job, site, wording.call(job, call, None)?);
                    for construct in joined {
                        let note = Code::Comment("Fused with the region above.".to_owned());
                        self.begin(Job { construct, ..job }, &construct.site, vec![note]);
                    }
                    return Ok(());
                }
                let Wrapper { open, close, .. } = match &job.glue.end {
                    Some(end) => wording.call_and_statements(job, [call, end], self.ask_runtime)?,
                    None => wording.call_or_statements(job, call, self.ask_runtime)?,
                };
                let kept = region.statements.clone();
                self.begin(
                    job,
                    &Site { replaced: site.replaced.start..kept.start, after: Vec::new(), ..site.clone() },
                    open,
                );
                self.end(
                    job,
                    &Site { replaced: kept.end..last.replaced.end, before: Vec::new(), ..last.clone() },
                    close,
                );
                self.keep_labels_apart(&Site { after: last.after.clone(), ..site.clone() }, kept);
            }
            (ConstructKind::Compute(_), None) => {
                return Err(Diagnostic::error("unsupported-statement", &construct.place, "this region has no kernel"));
            }
            (ConstructKind::Data { ends, ends_with_block }, Some(call)) => match &job.glue.end {
                Some(end) if *ends_with_block => {
                    self.begin(job, site, wording.call_until_block_ends(job, call, end)?);
                    ends.iter().for_each(|place| self.end(job, place, Vec::new()));
                }
                end => {
                    self.begin(job, site, wording.call(job, call, None)?);
                    for place in ends {
                        let code = end.as_ref().map(|end| wording.end_call(job, end)).transpose()?;
                        self.end(job, place, code.unwrap_or_default());
                    }
                }
            },
            (ConstructKind::Data { ends, .. }, None) => {
                self.begin(job, site, Vec::new());
                ends.iter().for_each(|place| self.end(job, place, Vec::new()));
            }
            (_, Some(call)) => self.begin(job, site, wording.call(job, call, condition)?),
            (_, None) => self.begin(job, site, Vec::new()),
        }
        Ok(())
    }

    fn begin(&mut self, job: Job, site: &Site, glue: Vec<Code>) {
        let code = [comment(self.source, &job.construct.text)]
            .into_iter()
            .chain(self.preamble.drain(..))
            .chain(glue)
            .collect();
        self.push(job, site, Role::Begin, code);
    }

    fn end(&mut self, job: Job, site: &Site, glue: Vec<Code>) {
        let directive = Extract::within(&self.source.directives, &site.replaced).last();
        let comment = directive.map(|directive| comment(self.source, &directive.text));
        self.push(job, site, Role::End, comment.into_iter().chain(glue).collect());
    }

    fn push(&mut self, job: Job, site: &Site, role: Role, glue: Vec<Code>) {
        let statements = |texts: &[String]| texts.iter().map(|text| Code::new(0, text.as_str())).collect();
        self.edits.push(Edit {
            before: statements(&site.before),
            after: statements(&site.after),
            construct: Some((job.glue.construct, job.construct.site.replaced.start)),
            ..Edit::new(site.replaced.clone(), role, glue)
        });
    }

    fn rename(&mut self, renames: Vec<(Range<usize>, String)>) {
        self.edits.extend(renames.into_iter().map(|(range, text)| Edit::new(range, Role::Rename(text), Vec::new())));
    }

    /// A label that glue has taken over must not be defined again by the statements that stay.
    fn keep_labels_apart(&mut self, site: &Site, kept: Range<usize>) {
        if self.source.options.form.language() == Language::C {
            return;
        }
        for label in site.before.iter().chain(&site.after).filter_map(|statement| label_of(statement)) {
            let labels = self.labels.get_or_insert_with(|| Labels::new(self.source, FIRST_NEW_LABEL));
            let renames = labels.renumber(self.source, kept.clone(), label);
            self.rename(renames);
        }
    }

    /// Where a loop has both kinds of directive, OpenACC wins, and OpenMP's would be left with no loop.
    fn drop_openmp(&mut self, replaced: &Range<usize>) -> Result<(), Diagnostic> {
        let (text, pragmas) = (&self.source.text, &self.source.pragmas);
        let is_blank = |range: Range<usize>| text[range].trim_start().is_empty();
        let takes_loop =
            |pragma: &&Extract| says(pragma, &["do", "for", "simd", "loop", "distribute", "unroll", "ivdep"]);
        let earlier = Extract::within(pragmas, &(0..replaced.start))
            .iter()
            .rev()
            .take_while(|pragma| is_blank(pragma.range.end..replaced.start));
        let inside = Extract::within(pragmas, replaced).iter().filter(|pragma| says(pragma, &["omp"]));
        let mut dropped: Vec<_> =
            earlier.filter(takes_loop).filter(|pragma| !says(pragma, &["end"])).chain(inside).collect();
        if dropped.iter().rfind(|pragma| takes_loop(pragma)).is_some_and(|pragma| !says(pragma, &["end"])) {
            let later = Extract::within(pragmas, &(replaced.end..text.len()))
                .first()
                .filter(|pragma| is_blank(replaced.end..pragma.range.start));
            dropped.extend(later.filter(|pragma| takes_loop(pragma) && says(pragma, &["end"])));
        }
        let has_own_team = dropped.iter().any(|pragma| says(pragma, &["parallel", "teams"]));
        let shared = dropped.iter().find(|pragma| says(pragma, &["do", "for"]));
        if let Some(pragma) =
            shared.filter(|_| self.source.options.openmp && !self.source.reads_openmp && !has_own_team)
        {
            let message = "this shares a loop among OpenMP threads, each of which would run the whole OpenACC region";
            let error = Diagnostic::error("unsupported-dialect", &self.source.place(pragma.range.clone()), message);
            return Err(error.help("compile this file without OpenMP, or keep only one of the two directives"));
        }
        let comment =
            |pragma: &Extract| Edit::new(pragma.range.clone(), Role::Remove, vec![Code::Comment(pragma.text.clone())]);
        self.edits.extend(dropped.into_iter().map(comment));
        Ok(())
    }
}

/// Whether one of these words comes before the first argument of a pragma.
fn says(pragma: &Extract, wanted: &[&str]) -> bool {
    let head = pragma.text.split('(').next().unwrap_or_default().to_ascii_lowercase();
    words(&head.replace("end", "end ").replace("parallel", "parallel ")).any(|word| wanted.contains(&word))
}
