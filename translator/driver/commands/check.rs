//! `accport check`.

use crate::driver::build::target::Target;
use crate::driver::failure::Result;
use crate::driver::options::{Planning, Sources};
use crate::driver::pipeline::{Outcome, Pipeline};
use crate::driver::project::{Project, Reach};
use crate::driver::report::{self, counted, human, json, sarif};
use crate::emit::Purpose;
use crate::ir::Severity;
use clap::{Args, ValueEnum};
use itertools::Itertools;

#[derive(Clone, Copy, Debug, Default, ValueEnum)]
enum Format {
    #[default]
    Human,
    Json,
    Sarif,
}

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    pub sources: Sources,
    #[command(flatten)]
    planning: Planning,
    /// The form of the output
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

/// Takes the sources through every stage and writes nothing, so that whatever `translate` would refuse is found.
pub fn examine<T: Send>(sources: &Sources, planning: &Planning, keep: impl Fn(Outcome) -> T + Sync) -> Result<Vec<T>> {
    let (selection, allowed) = sources.select(&sources.paths)?;
    let foreign = selection
        .foreign_directives()
        .into_iter()
        .map(|error| keep(Outcome { diagnostics: vec![error], ..Outcome::default() }));
    let project = Project::new(selection.inputs, Reach::Neighbours).without_included();
    let device = planning.target.unwrap_or(Target::Cuda).device();
    let pipeline = Pipeline { project: &project, allowed: &allowed, device, planning, purpose: Purpose::Keep };
    let kept = pipeline.run_all(&report::progress(project.files.len(), "checking"), |_, outcome| keep(outcome))?;
    Ok(kept.into_iter().chain(foreign).collect())
}

pub fn run(arguments: &Arguments) -> Result<u8> {
    let by_file = examine(&arguments.sources, &arguments.planning, |outcome| outcome.diagnostics)?;
    let files = counted(by_file.len(), "file");
    // A routine or an include may be seen from several files.
    let diagnostics = by_file.into_iter().flatten().unique().collect_vec();
    report::print(match arguments.format {
        Format::Human if diagnostics.is_empty() => format!("checked {files}: nothing to report\n"),
        Format::Human => {
            let (text, tally) = (human::render(&diagnostics), report::tally(&diagnostics));
            format!("{text}checked {files}: {tally}; `accport rules NAME` says more\n")
        }
        Format::Json => {
            json::text(&diagnostics.iter().map(|diagnostic| json::finding(diagnostic, report::shown)).collect_vec())
        }
        Format::Sarif => json::text(&sarif::log(&diagnostics)),
    });
    Ok(diagnostics.iter().any(|diagnostic| diagnostic.severity != Severity::Note).into())
}
