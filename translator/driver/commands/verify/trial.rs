//! Builds one program twice, and has the translation judged.

use super::Arguments;
use super::compare::Tolerance;
use super::judge::Judge;
use super::regions::Mistake;
use super::verdict::{Kind, Verdict, verdict};
use crate::driver::build::toolchain::{self, Toolchain};
use crate::driver::build::{Builder, Job};
use crate::driver::failure::{Failure, Result};
use crate::driver::options::Planning;
use crate::driver::pipeline::{Outcome, Pipeline};
use crate::driver::project::flags::{self, Flag};
use crate::driver::project::input::Input;
use crate::driver::project::{File, Project, Reach};
use crate::driver::report::allow::Allowed;
use crate::driver::report::human;
use crate::driver::system::tool;
use crate::driver::system::{cache, files};
use crate::emit::Purpose;
use crate::ir::{Diagnostic, Language, Place, Type};
use indicatif::ProgressBar;
use itertools::Itertools;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

const CLOCK: &str = include_str!("../../../../templates/verify/clock.c");
/// Reordering a sum of many terms changes this much of it.
const SINGLE_TOLERANCE: f64 = 1e-4;
const DOUBLE_TOLERANCE: f64 = 1e-9;

pub struct Trial<'a> {
    pub arguments: &'a Arguments,
    pub toolchain: &'a Toolchain,
    /// Serves the OpenACC routines that the original calls.
    pub host_toolchain: &'a Toolchain,
    pub paths: &'a [PathBuf],
    /// For the two builds.
    pub work: &'a Path,
    /// Where the program runs.
    pub folder: &'a Path,
    /// Whether the kernels of `toolchain` keep multiplications and additions apart.
    pub no_fma: bool,
}

fn holds_single_precision(outcome: &Outcome) -> bool {
    fn is_single(ty: &Type) -> bool {
        match ty {
            Type::Pointer(element) | Type::Row { element, .. } => is_single(element),
            Type::Array(array) => is_single(&array.element),
            _ => matches!(ty, Type::Real(4) | Type::Complex(4)),
        }
    }
    outcome.plan.iter().any(|plan| {
        let mut used = plan.unit.regions().flat_map(|(_, _, region)| region.host_names.keys());
        let mut fields = plan.unit.records.values().flat_map(|record| &record.fields);
        used.any(|&symbol| is_single(&plan.unit.symbols[symbol].ty)) || fields.any(|field| is_single(&field.ty))
    })
}

/// Whether `check` would keep quiet about one at this `file:line`.
fn allows_missing_wait(allowed: &Allowed, project: &Project, site: &str) -> bool {
    let (name, line) = site.rsplit_once(':').unwrap_or_default();
    let mut named = project.files.iter().filter(|file| files::name_of(&file.absolute) == name);
    named.any(|file| {
        let place = Place { file: file.absolute.clone().into(), line: line.parse().unwrap_or(0), column: 1, length: 0 };
        allowed.filter(vec![Diagnostic::warning("missing-wait", &place, "")], None).is_empty()
    })
}

fn clock_object() -> Result<PathBuf> {
    let compiler = toolchain::cxx();
    let folder = cache::folder("clocks", &files::key((CLOCK, compiler.identity()?)), |folder| {
        files::write(&folder.join("clock.c"), CLOCK)?;
        tool::output(compiler.command().current_dir(folder).args(["-O2", "-fPIC", "-c", "-x", "c", "clock.c"]))
            .map(drop)
    })?;
    Ok(folder.join("clock.o"))
}

impl Trial<'_> {
    /// Also gives the diagnostics, rendered.
    pub fn run(&self) -> Result<(Verdict, String)> {
        let (selection, allowed) = self.arguments.sources.select(self.paths)?;
        let optimised = |input: &Input| {
            let mut input = input.rooted();
            // Line tables let the runtime name the host's statements.
            input.flags.splice(0..0, ["-O2", "-g1"].map(Flag::plain));
            input.flags.extend(self.no_fma.then(|| Flag::plain("-ffp-contract=off")));
            input
        };
        let project = Project::new(selection.inputs.iter().map(optimised).collect(), Reach::Given).without_included();
        let programs = project
            .files
            .iter()
            .filter(|file| file.summary.is_program)
            .map(|file| files::name_of(&file.absolute))
            .collect_vec();
        let planning = &Planning { compares: self.compares(), ..self.arguments.generation.planning.clone() };
        let device = self.toolchain.target.device();
        let pipeline = Pipeline { project: &project, allowed: &allowed, device, planning, purpose: Purpose::Compile };
        let outcomes = pipeline.run_all(&ProgressBar::hidden(), |file, outcome| (file.absolute.clone(), outcome))?;
        let mut outcomes: HashMap<_, _> = outcomes.into_iter().collect();
        let order = project.in_build_order();
        let diagnostics = order.iter().flat_map(|file| &outcomes[&file.absolute].diagnostics).cloned().collect_vec();
        let findings = human::render_findings(&diagnostics);
        if let Some(Diagnostic { rule, place, message, .. }) =
            diagnostics.iter().find(|diagnostic| diagnostic.is_error())
        {
            let reason = format!("{}:{}: {message} [{rule}]", files::name_of(&place.file), place.line);
            return Ok((verdict(Kind::Refused, reason, ""), findings));
        }
        let default = if outcomes.values().any(holds_single_precision) { SINGLE_TOLERANCE } else { DOUBLE_TOLERANCE };
        let tolerance = Tolerance {
            relative: self.arguments.tolerance.unwrap_or(default),
            absolute: self.arguments.absolute_tolerance,
        };

        let mut jobs = |side: &str, is_translated: bool| {
            let job = |(position, file): (usize, &Arc<File>)| {
                let translation = outcomes.get_mut(&file.absolute).filter(|_| is_translated);
                Job::new(
                    file,
                    translation.and_then(|outcome| outcome.translation.take()),
                    self.work.join(format!("{side}/{position}.o")),
                )
            };
            order.iter().enumerate().map(job).collect_vec()
        };
        let (original, translated) = (jobs("original", false), jobs("translated", true));
        let build_original = || {
            (!self.arguments.self_checking)
                .then(|| self.build("original", &original, self.host_toolchain, &selection.link_flags))
        };
        let built = rayon::join(build_original, || {
            self.build("translated", &translated, self.toolchain, &selection.link_flags)
        });
        let is_allowed = |mistake: &Mistake| {
            self.arguments.accept_mistakes
                || mistake.is_missing_wait && allows_missing_wait(&allowed, &project, &mistake.place)
        };
        let judge = Judge { trial: self, tolerance, is_allowed: &is_allowed };
        let verdict = match (built.0.transpose(), built.1) {
            (Err(Failure::Tool { message, .. }), _)
                if programs.len() > 1 && message.contains("multiple definition") =>
            {
                verdict(
                    Kind::Inconclusive,
                    format!(
                        "there are several main programs ({}); `--each` takes them one by one",
                        programs.join(", ")
                    ),
                    "",
                )
            }
            (Err(Failure::Tool { message, .. }), Ok(())) => judge.without_original(&message)?,
            (Err(Failure::Tool { message, .. }), _) => {
                verdict(Kind::Inconclusive, "the original does not build", message + "\n")
            }
            (Ok(_), Err(Failure::Tool { message, .. })) => {
                verdict(Kind::NotBuilt, "the translation does not build", message + "\n")
            }
            (Err(failure), _) | (_, Err(failure)) => return Err(failure),
            (Ok(None), Ok(())) => judge.self_checking()?,
            (Ok(Some(())), Ok(())) => judge.against_original()?,
        };
        Ok((verdict, findings))
    }

    fn build(&self, side: &str, jobs: &[Job], toolchain: &Toolchain, link_flags: &[Flag]) -> Result<()> {
        let folder = self.work.join(side);
        files::make_folder(&folder)?;
        Builder { toolchain: Some(toolchain), work: &folder, folder: Some(&folder), aloud: false }.compile(jobs)?;
        let inputs = jobs.iter().map(|job| &job.file.input);
        let Some(linker) = inputs.max_by_key(|input| input.language() == Language::Fortran) else { return Ok(()) };
        let mut command = linker.compiler.command();
        command.args(linker.flags_for_linking().flat_map(Flag::words)).args(jobs.iter().map(|job| &job.object));
        if linker.flags.iter().any(|flag| flag.is(&["-fopenmp"])) {
            command.args(linker.compiler.openmp_link_flag(false));
        }
        if !self.arguments.self_checking {
            command.arg(clock_object()?);
        }
        command.args((side == "translated" && self.compares()).then_some(toolchain::WATCH_ALLOCATIONS));
        // CUDA's shared library, because a static one would be given the program's clock.
        command
            .args(flags::words(link_flags))
            .args(toolchain.link_words(Some(linker).filter(|input| input.language() == Language::Fortran), true)?)
            .arg("-o")
            .arg(folder.join("program"));
        tool::output(&mut command).map(drop)
    }

    pub fn compares(&self) -> bool {
        !self.arguments.self_checking && !self.arguments.output_only
    }
}
