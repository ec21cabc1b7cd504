//! Projects, toolchains, reports and the command line: all file and process I/O.

mod build;
mod cli;
mod commands;
mod failure;
mod migration;
mod names;
mod options;
mod pipeline;
mod project;
mod report;
pub mod rules;
mod runtime_source;
mod system;

pub use failure::Failure;

use crate::emit::Purpose;
use crate::front::DeviceType;
use crate::ir::Diagnostic;
use pipeline::Pipeline;
use project::selection::Selection;
use project::{Project, Reach};
use report::allow::Allowed;
use std::path::Path;
use std::process::ExitCode;
use std::thread;

fn on_large_stack<T: Send>(work: impl FnOnce() -> Result<T, Failure> + Send) -> Result<T, Failure> {
    thread::scope(|scope| {
        let thread = thread::Builder::new().stack_size(pipeline::STACK_BYTES).spawn_scoped(scope, work);
        let thread = thread.map_err(|error| Failure::Usage(format!("cannot start a thread: {error}")))?;
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

pub fn main() -> ExitCode {
    ExitCode::from(on_large_stack(|| cli::run(std::env::args_os())).unwrap_or_else(|failure| {
        let red = anstyle::AnsiColor::BrightRed.on_default().bold();
        anstream::eprintln!("accport: {red}error{red:#}: {failure}");
        failure.status()
    }))
}

/// What `accport check` says about a file or a folder.
pub fn diagnose(path: &Path) -> Result<Vec<Diagnostic>, Failure> {
    on_large_stack(|| {
        let selection = Selection::new(&[path.to_owned()], &[], None)?;
        let (project, allowed) = (Project::new(selection.inputs, Reach::Neighbours), Allowed::new(selection.allowed)?);
        let pipeline = Pipeline {
            project: &project,
            allowed: &allowed,
            device: DeviceType::Nvidia,
            planning: &Default::default(),
            purpose: Purpose::Keep,
        };
        let outcomes = project.files.iter().map(|file| pipeline.run(file, "unit")).collect::<Result<Vec<_>, _>>()?;
        Ok(outcomes.into_iter().flat_map(|outcome| outcome.diagnostics).collect())
    })
}
