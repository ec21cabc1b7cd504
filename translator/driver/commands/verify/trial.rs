//! Builds one program twice, runs both builds and judges the translation.

use super::Arguments;
use super::compare::{Agreement, Comparison, Mismatch, Tolerance};
use super::execution::{Ending, Execution, execute};
use super::regions::{Difference, Regions, Suspect};
use crate::driver::build::toolchain::{self, Toolchain};
use crate::driver::build::{Builder, Job};
use crate::driver::failure::{Failure, Result};
use crate::driver::options::Planning;
use crate::driver::pipeline::{Outcome, Pipeline};
use crate::driver::project::flags::{self, Flag};
use crate::driver::project::input::Input;
use crate::driver::project::{File, Project, Reach};
use crate::driver::report::{counted, human};
use crate::driver::system::tool::{self, Tool};
use crate::driver::system::{cache, files};
use crate::emit::Purpose;
use crate::ir::{Diagnostic, Language, Type};
use indicatif::ProgressBar;
use itertools::Itertools;
use serde::Serialize;
use std::collections::HashMap;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

const CLOCK: &str = include_str!("../../../../templates/verify/clock.c");
/// Reordering a sum of many terms changes this much of it.
const SINGLE_TOLERANCE: f64 = 1e-4;
const DOUBLE_TOLERANCE: f64 = 1e-9;
const LINES_OF_OUTPUT_SHOWN: usize = 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    Equivalent,
    /// A self-checking program exited with status 0.
    Passed,
    Different,
    Failed,
    Refused,
    NotBuilt,
    OutOfTime,
    /// Nothing was learnt about the translation.
    Inconclusive,
}

impl Kind {
    pub fn is_good(self) -> bool {
        matches!(self, Kind::Equivalent | Kind::Passed)
    }

    pub fn name(self) -> &'static str {
        match self {
            Kind::Equivalent => "equivalent",
            Kind::Passed => "passed",
            Kind::Different => "different",
            Kind::Failed => "failed",
            Kind::Refused => "refused",
            Kind::NotBuilt => "not built",
            Kind::OutOfTime => "out of time",
            Kind::Inconclusive => "inconclusive",
        }
    }
}

#[derive(Serialize)]
pub struct Verdict {
    #[serde(rename = "verdict")]
    pub kind: Kind,
    /// One line.
    pub reason: String,
    pub details: String,
    /// `None` unless regions were compared.
    pub regions: Option<Regions>,
}

fn verdict(kind: Kind, reason: impl Into<String>, details: impl Into<String>) -> Verdict {
    Verdict { kind, reason: reason.into(), details: details.into(), regions: None }
}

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

fn clock_object() -> Result<PathBuf> {
    let compiler = toolchain::cxx();
    let folder = cache::folder("clocks", &files::key((CLOCK, compiler.identity()?)), |folder| {
        files::write(&folder.join("clock.c"), CLOCK)?;
        tool::output(compiler.command().current_dir(folder).args(["-O2", "-fPIC", "-c", "-x", "c", "clock.c"]))
            .map(drop)
    })?;
    Ok(folder.join("clock.o"))
}

/// The end of what a run printed.
fn last_words(run: &Execution) -> String {
    let tail = |text: &str| text.lines().tail(LINES_OF_OUTPUT_SHOWN).map(|line| format!("  {line}\n")).join("");
    tail(&run.stdout) + &tail(&run.stderr)
}

fn runtime_messages(run: &Execution) -> impl DoubleEndedIterator<Item = &str> {
    run.stderr.lines().filter(|line| line.starts_with("accport:"))
}

/// How the translation has ended, with the last message of the runtime if it failed.
fn outcome_of(run: &Execution) -> String {
    let message = runtime_messages(run).next_back().filter(|_| run.ending != Ending::Status(0));
    format!("the translation {}{}", run.ending, message.map(|message| format!(" ({message})")).unwrap_or_default())
}

fn describe(mismatch: &Mismatch, second: &str) -> String {
    let side = |line: &Option<String>| line.as_deref().unwrap_or("(the output has ended)").to_owned();
    format!("  {:12} {}\n  {second:12} {}\n", "original:", side(&mismatch.expected), side(&mismatch.found))
}

impl Trial<'_> {
    /// Also gives the diagnostics, rendered.
    pub fn run(&self) -> Result<(Verdict, String)> {
        let (selection, allowed) = self.arguments.sources.select(self.paths)?;
        let optimised = |input: &Input| {
            let mut input = input.rooted();
            input.flags.insert(0, Flag::plain("-O2"));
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
            (Err(Failure::Tool { message, .. }), _) => {
                verdict(Kind::Inconclusive, "the original does not build", message + "\n")
            }
            (Ok(_), Err(Failure::Tool { message, .. })) => {
                verdict(Kind::NotBuilt, "the translation does not build", message + "\n")
            }
            (Err(failure), _) | (_, Err(failure)) => return Err(failure),
            (Ok(None), Ok(())) => self.judge_alone()?,
            (Ok(Some(())), Ok(())) => self.judge(tolerance)?,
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
        // CUDA's shared library, because a static one would be given the program's clock.
        command
            .args(flags::words(link_flags))
            .args(toolchain.link_words(Some(linker).filter(|input| input.language() == Language::Fortran), true)?)
            .arg("-o")
            .arg(folder.join("program"));
        tool::output(&mut command).map(drop)
    }

    fn compares(&self) -> bool {
        !self.arguments.self_checking && !self.arguments.output_only
    }

    fn records(&self) -> PathBuf {
        self.work.join("translated/regions")
    }

    fn launch_mark(&self) -> PathBuf {
        self.work.join("translated/launched")
    }

    fn execute(&self, side: &str) -> Result<Execution> {
        self.execute_with(side, &[])
    }

    fn execute_with(&self, side: &str, repairs: &[Suspect]) -> Result<Execution> {
        let (program, arguments) = (self.work.join(side).join("program"), self.arguments);
        let folder = self.work.join(if repairs.is_empty() { side } else { "repaired" });
        files::make_folder(&folder)?;
        let mut command = match arguments.launcher.as_deref().and_then(Tool::from_words) {
            Some(launcher) => launcher.with_argument(&program.to_string_lossy()).command(),
            None => {
                let mut command = Command::new(&program);
                // A program may print its own name.
                command.arg0("program");
                command
            }
        };
        command.args(&arguments.program_arguments).current_dir(self.folder);
        if side == "original" {
            command.env("ACCPORT_HOST_ONLY", "1");
        } else {
            let _ = std::fs::remove_file(self.launch_mark());
            command.env("ACCPORT_LAUNCH_FILE", self.launch_mark());
            files::write(&self.records(), "")?;
            command.env("ACCPORT_COMPARE_FILE", self.records());
            let tolerances = [
                ("TOLERANCE", arguments.tolerance),
                ("ABSOLUTE_TOLERANCE", Some(arguments.absolute_tolerance)),
                ("ULPS", arguments.ulps),
            ];
            command.envs(
                tolerances
                    .into_iter()
                    .filter_map(|(name, value)| Some((format!("ACCPORT_{name}"), value?.to_string()))),
            );
            if !repairs.is_empty() {
                // A repair is made only in an execution that is compared.
                command.env("ACCPORT_COMPARE_BYTES", "1000000G");
                command.env("ACCPORT_REPAIR", repairs.iter().map(Suspect::request).join(""));
            }
        }
        execute(&mut command, &folder, Duration::from_secs(arguments.time_limit))
    }

    fn judge_alone(&self) -> Result<Verdict> {
        let run = self.execute("translated")?;
        let kind = match run.ending {
            Ending::Status(0) => Kind::Passed,
            Ending::OutOfTime => Kind::OutOfTime,
            _ => Kind::Failed,
        };
        Ok(verdict(kind, outcome_of(&run), last_words(&run)))
    }

    fn judge(&self, tolerance: Tolerance) -> Result<Verdict> {
        let original = self.execute("original")?;
        if !matches!(original.ending, Ending::Status(_)) {
            return Ok(verdict(Kind::Inconclusive, format!("the original {}", original.ending), last_words(&original)));
        }
        let translated = self.execute("translated")?;
        let regions = Regions::parse(&files::read_text(&self.records())?);
        let mut verdict = match &regions.difference {
            Some(Difference { place, message, details }) => verdict(
                Kind::Different,
                format!("{place}: {message}"),
                details.iter().map(|detail| format!("  {detail}\n")).join(""),
            ),
            None => self.judge_output(&original, &translated, tolerance)?,
        };
        if verdict.kind == Kind::Different && regions.difference.is_none() {
            self.name_culprits(&mut verdict, &regions, &original, tolerance)?;
        }
        verdict.details += &regions.summary();
        Ok(Verdict { regions: self.compares().then_some(regions), ..verdict })
    }

    /// Finds the data mistakes that explain a difference, by running the translation again with them repaired.
    fn name_culprits(
        &self,
        verdict: &mut Verdict,
        regions: &Regions,
        original: &Execution,
        tolerance: Tolerance,
    ) -> Result<()> {
        let culprits = regions.culprits(|repairs| -> Result<bool> {
            let run = self.execute_with("translated", repairs)?;
            let is_whole = Regions::parse(&files::read_text(&self.records())?).difference.is_none();
            Ok(is_whole && run.ending == original.ending && self.compare(original, &run, tolerance).is_ok())
        })?;
        let Some((first, others)) = culprits.split_first() else { return Ok(()) };
        let others = others.iter().map(|culprit| format!("  {}\n", culprit.describe())).join("");
        let symptom = std::mem::replace(&mut verdict.reason, first.describe());
        verdict.details =
            format!("{others}  with that repaired, the programs agree; as it is, {symptom}\n{}", verdict.details);
        Ok(())
    }

    /// Fails with the stream and its first line that differs.
    fn compare(
        &self,
        original: &Execution,
        other: &Execution,
        tolerance: Tolerance,
    ) -> std::result::Result<Agreement, (&'static str, Mismatch)> {
        let comparison = Comparison { tolerance, ignored: &self.arguments.ignore };
        let mut agreement = Agreement::default();
        comparison.compare(&original.stdout, &other.stdout, &mut agreement).map_err(|mismatch| ("output", mismatch))?;
        comparison.compare(&original.stderr, &other.stderr, &mut agreement).map_err(|mismatch| ("error", mismatch))?;
        Ok(agreement)
    }

    fn judge_output(&self, original: &Execution, translated: &Execution, tolerance: Tolerance) -> Result<Verdict> {
        if translated.ending != original.ending {
            let kind = if translated.ending == Ending::OutOfTime { Kind::OutOfTime } else { Kind::Different };
            let reason = format!("{}, and the original {}", outcome_of(translated), original.ending);
            return Ok(verdict(kind, reason, last_words(translated)));
        }
        let compare = |other: &Execution| self.compare(original, other, tolerance);
        let (stream, mismatch): (&str, Mismatch) = match compare(translated) {
            Ok(_) if !self.launch_mark().exists() => {
                return Ok(verdict(Kind::Inconclusive, "no kernel ran, so nothing was tested", last_words(translated)));
            }
            Ok(agreement) => return Ok(agreed(&agreement, translated, tolerance)),
            Err(found) => found,
        };
        let place = format!("line {} of standard {stream}", mismatch.line);
        if let Err((own_stream, own)) = compare(&self.execute("original")?)
            && (own_stream, own.line) == (stream, mismatch.line)
        {
            let details = describe(&own, "run again:") + "  `--ignore PATTERN` leaves such lines out\n";
            return Ok(verdict(
                Kind::Inconclusive,
                format!("{place} changes from one run of the original to the next"),
                details,
            ));
        }
        let mut details = describe(&mismatch, "translation:");
        if let Some((absolute, relative)) = mismatch.difference {
            details += &format!(
                "  they differ by {absolute:.1e}, or {relative:.1e} of their size; the tolerance is {:.0e}\n",
                tolerance.relative
            );
            details += "  if that is rounding, see `--tolerance`, `--absolute-tolerance` and `--no-fma`\n";
        }
        Ok(verdict(Kind::Different, format!("{place} differs"), details))
    }
}

fn agreed(agreement: &Agreement, translated: &Execution, tolerance: Tolerance) -> Verdict {
    let mut reason = format!("both {} and printed the same {}", translated.ending, counted(agreement.lines, "line"));
    if agreement.rounded > 0 {
        let (numbers, largest) = (counted(agreement.rounded, "number"), agreement.largest_relative);
        reason +=
            &format!(", but for rounding in {numbers} (at most {largest:.1e}; tolerance {:.0e})", tolerance.relative);
    }
    let details = match agreement {
        Agreement { lines: 0, .. } => "  the program prints nothing, so only its exit status was compared\n".to_owned(),
        Agreement { not_numbers: 0, .. } => String::new(),
        _ => format!("  both printed NaN {}, which proves nothing\n", counted(agreement.not_numbers, "time")),
    };
    verdict(
        Kind::Equivalent,
        reason,
        details + &runtime_messages(translated).map(|message| format!("  {message}\n")).join(""),
    )
}
