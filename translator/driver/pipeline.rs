//! Takes one file through the stages.

use super::failure::Result;
use super::names::unique_names;
use super::options::Planning;
use super::project::{File, Project, Question, View};
use super::report::allow::Allowed;
use super::system::files;
use crate::emit::host::HostFile;
use crate::emit::{self, KernelFile, Purpose};
use crate::front::{self, DeviceType};
use crate::ir::{Diagnostic, Place};
use crate::plan::{self, Plan};
use crate::source::{Language, Source};
use crate::{analysis, check};
use indicatif::ProgressBar;
use itertools::Itertools;
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;

/// The stages recurse as deeply as the source nests.
pub const STACK_BYTES: usize = 1 << 28;

pub struct Pipeline<'a> {
    pub project: &'a Project,
    pub allowed: &'a Allowed,
    pub device: DeviceType,
    pub planning: &'a Planning,
    pub purpose: Purpose,
}

#[derive(Default)]
pub struct Outcome {
    /// In source order, without those that the user allows.
    pub diagnostics: Vec<Diagnostic>,
    /// `None` if the file surely needs no translation, or cannot be read.
    pub source: Option<Source>,
    /// `None` also if there are errors.
    pub plan: Option<Plan>,
    /// `None` also if the file stays as it is.
    pub translation: Option<Translation>,
    /// The other files that the translation was made from.
    pub consulted: BTreeMap<Question, Arc<File>>,
}

pub struct Translation {
    pub unit_name: String,
    pub host: HostFile,
    /// `None` if the host file calls nothing.
    pub kernels: Option<KernelFile>,
}

impl Translation {
    pub fn interfaces_name(&self, language: Language) -> String {
        format!("{}_kernels.{}", self.unit_name, if language == Language::C { "h" } else { "f90" })
    }
}

impl Outcome {
    pub fn is_refused(&self) -> bool {
        self.diagnostics.iter().any(Diagnostic::is_error)
    }
}

impl Pipeline<'_> {
    pub fn run(&self, file: &File, unit_name: &str) -> Result<Outcome> {
        let mut outcome = Outcome::default();
        let view = self.project.view(file);
        let start = Place { file: file.input.path.as_path().into(), line: 1, column: 1, length: 0 };
        match panic::catch_unwind(AssertUnwindSafe(|| self.stages(file, &view, unit_name, &mut outcome))) {
            Ok(result) => result?,
            Err(_) => {
                outcome.diagnostics.push(Diagnostic::error("internal-error", &start, "accport failed on this file"))
            }
        }
        if let Some(flag) = file.input.unfaithful_flag().filter(|_| outcome.plan.is_some()) {
            let message = format!("kernels would not follow `{}`, and would disagree with the host code", flag.name);
            outcome.diagnostics.push(Diagnostic::error("unsupported-flag", &start, message));
        }
        if outcome.source.as_ref().is_some_and(|source| source.reads_openmp) {
            outcome.diagnostics.iter_mut().for_each(front::directive::advise_in_openmp);
        }
        let diagnostics = std::mem::take(&mut outcome.diagnostics).into_iter().unique().collect();
        outcome.diagnostics = self.allowed.filter(diagnostics, outcome.source.as_ref().zip(outcome.plan.as_ref()));
        outcome.diagnostics.sort_by(|a, b| a.place.cmp(&b.place));
        if outcome.is_refused() {
            (outcome.plan, outcome.translation) = (None, None);
        }
        outcome.consulted = view.into_answers();
        Ok(outcome)
    }

    fn stages(&self, file: &File, view: &View, unit_name: &str, outcome: &mut Outcome) -> Result<()> {
        if !view.may_need_translation() {
            return Ok(());
        }
        let source = match file.input.load()? {
            Ok(source) => &*outcome.source.insert(source),
            Err(error) => {
                outcome.diagnostics.push(error.into());
                return Ok(());
            }
        };
        outcome.diagnostics.extend(front::directive::unread_offload(source));
        if source.directives.is_empty() && !view.needs_glue_without_directives() {
            return Ok(());
        }
        let (unit, diagnostics) = front::lower(source, view, self.device);
        outcome.diagnostics.extend(diagnostics);
        if source.directives.is_empty() && unit.procedures.is_empty() {
            return Ok(());
        }
        let facts = analysis::analyse(&unit);
        outcome.diagnostics.extend(check::check(&unit, &facts));
        if outcome.diagnostics.iter().any(Diagnostic::is_error) {
            return Ok(());
        }
        let options = self.planning.options(unit_name);
        let plan = outcome.plan.insert(plan::plan(&unit, &facts, &options));
        outcome.diagnostics.append(&mut plan.diagnostics);
        if outcome.diagnostics.iter().any(Diagnostic::is_error) {
            return Ok(());
        }
        let options = emit::Options { unit_name: options.unit_name, purpose: self.purpose };
        match emit::host::host_file(source, &plan.unit, &plan.glue, &options) {
            Ok(host) => {
                let kernels = host.interfaces.is_some().then(|| emit::kernel_file(plan, &options));
                outcome.translation = Some(Translation { unit_name: options.unit_name, host, kernels });
            }
            Err(diagnostic) => outcome.diagnostics.push(diagnostic),
        }
        Ok(())
    }

    /// Runs every file of the project, several at a time. `keep` takes what is needed of each outcome, in the files' order.
    pub fn run_all<T: Send>(
        &self,
        progress: &ProgressBar,
        keep: impl Fn(&Arc<File>, Outcome) -> T + Sync,
    ) -> Result<Vec<T>> {
        let names = unique_names(&self.project.files.iter().map(|file| file.absolute.as_path()).collect_vec());
        let run = |(file, name): (&Arc<File>, &String)| {
            progress.set_message(files::name_of(&file.absolute));
            let kept = keep(file, self.run(file, name)?);
            progress.inc(1);
            Ok(kept)
        };
        let kept = self.project.files.par_iter().zip(&names).map(run).collect();
        progress.finish_and_clear();
        kept
    }
}
