//! `accport explain`.

use super::check::examine;
use crate::driver::failure::Result;
use crate::driver::options::{Format, Planning, Sources};
use crate::driver::report::{self, human, json, remarks};
use crate::ir::Diagnostic;
use clap::Args;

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

pub fn run(arguments: &Arguments) -> Result<u8> {
    let by_file = examine(&arguments.sources, &arguments.planning, |outcome| {
        let plan = outcome.plan.as_ref();
        (
            outcome.diagnostics,
            (plan.map(remarks::render).unwrap_or_default(), plan.map(remarks::to_json).unwrap_or_default()),
        )
    })?;
    let (diagnostics, (texts, values)): (Vec<_>, (String, Vec<_>)) = by_file.into_iter().unzip();
    let is_refused = diagnostics.iter().flatten().any(Diagnostic::is_error);
    anstream::eprint!("{}", human::render_findings(diagnostics.iter().flatten()));
    report::print(match arguments.format {
        Format::Human if texts.is_empty() && !is_refused => "no OpenACC constructs were found\n".to_owned(),
        Format::Human => texts,
        Format::Json => json::text(&values.concat()),
    });
    Ok(is_refused.into())
}
