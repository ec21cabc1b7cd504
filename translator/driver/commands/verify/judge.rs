//! Runs the two builds of a program, and the translation again as often as it takes to name a cause.

use super::compare::{Agreement, Tolerance};
use super::execution::{Ending, Execution, execute};
use super::outputs::{Disagreement, Outputs};
use super::regions::{Difference, Mistake, Regions, Suspect};
use super::trial::Trial;
use super::verdict::{Kind, Verdict, indented, verdict};
use crate::driver::failure::Result;
use crate::driver::report::counted;
use crate::driver::system::files;
use crate::driver::system::tool::Tool;
use itertools::{Either, Itertools};
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::time::Duration;

const LINES_OF_OUTPUT_SHOWN: usize = 12;
const EVERY_EXECUTION: (&str, &str) = ("ACCPORT_COMPARE_BYTES", "1000000G");

pub struct Judge<'a> {
    pub trial: &'a Trial<'a>,
    pub tolerance: Tolerance,
    /// Whether the user has chosen to live with it.
    pub is_allowed: &'a dyn Fn(&Mistake) -> bool,
}

/// One run of the translation.
struct Run {
    execution: Execution,
    regions: Regions,
    has_launched: bool,
}

/// The end of what a run printed.
fn last_words(run: &Execution) -> String {
    indented([&run.stdout, &run.stderr].into_iter().flat_map(|text| text.lines().tail(LINES_OF_OUTPUT_SHOWN)))
}

fn runtime_messages(run: &Execution) -> impl DoubleEndedIterator<Item = &str> {
    run.stderr.lines().filter(|line| line.starts_with("accport:"))
}

/// How the translation has ended, with the last message of the runtime if it failed.
fn outcome_of(run: &Execution) -> String {
    let message = runtime_messages(run).next_back().filter(|_| run.ending != Ending::Status(0));
    format!("the translation {}{}", run.ending, message.map(|message| format!(" ({message})")).unwrap_or_default())
}

/// Makes the first of some causes the reason, and what was the reason their symptom.
fn blame(verdict: &mut Verdict, causes: &[String], link: &str) {
    let Some((first, others)) = causes.split_first() else { return };
    let symptom = std::mem::replace(&mut verdict.reason, first.clone());
    let symptom = (symptom != *first).then(|| format!("{link}{symptom}"));
    verdict.details = indented(others.iter().chain(&symptom)) + &verdict.details;
}

impl Judge<'_> {
    fn outputs(&self) -> Outputs<'_> {
        Outputs { arguments: self.trial.arguments, tolerance: self.tolerance }
    }

    fn time_limit(&self) -> Duration {
        Duration::from_secs(self.trial.arguments.time_limit)
    }

    /// Leaves what the program of one side prints and writes in the folder `name`.
    fn execute(&self, side: &str, name: &str, variables: &[(&str, &str)], limit: Duration) -> Result<Execution> {
        let Trial { arguments, work, folder, .. } = self.trial;
        let (program, kept) = (work.join(side).join("program"), work.join(name));
        let mut command = match arguments.launcher.as_deref().and_then(Tool::from_words) {
            Some(launcher) => launcher.with_argument(&program.to_string_lossy()).command(),
            None => {
                let mut command = Command::new(&program);
                // A program may print its own name.
                command.arg0("program");
                command
            }
        };
        command.args(&arguments.program_arguments).current_dir(folder).envs(variables.iter().copied());
        // A backtrace has other addresses in each build.
        command.env("GFORTRAN_ERROR_BACKTRACE", "0");
        files::make_folder(&kept)?;
        execute(&mut command, &kept, limit, &arguments.output_file)
    }

    fn run_original(&self, name: &str) -> Result<Execution> {
        self.execute("original", name, &[("ACCPORT_HOST_ONLY", "1")], self.time_limit())
    }

    fn run_translation(&self, name: &str, variables: &[(&str, &str)], limit: Duration) -> Result<Run> {
        let Trial { arguments, work, .. } = self.trial;
        let (records, mark) = (work.join(name).join("regions"), work.join(name).join("launched"));
        let _ = std::fs::remove_file(&mark);
        files::write(&records, "")?;
        let tolerances = [
            ("ACCPORT_TOLERANCE", arguments.tolerance),
            ("ACCPORT_ABSOLUTE_TOLERANCE", Some(arguments.absolute_tolerance)),
            ("ACCPORT_ULPS", arguments.ulps),
        ];
        let settings = tolerances
            .into_iter()
            .filter_map(|(name, value)| Some((name, value?.to_string())))
            .chain(
                [("ACCPORT_COMPARE_FILE", &records), ("ACCPORT_LAUNCH_FILE", &mark)]
                    .map(|(name, path)| (name, path.display().to_string())),
            )
            .collect_vec();
        let all = settings.iter().map(|(name, value)| (*name, value.as_str()));
        let all = all.chain(arguments.every_execution.then_some(EVERY_EXECUTION)).chain(variables.iter().copied());
        let execution = self.execute("translated", name, &all.collect_vec(), limit)?;
        Ok(Run { execution, regions: Regions::parse(&files::read_text(&records)?), has_launched: mark.exists() })
    }

    /// A run that sees the host read outdated data. Since that can break it, only its findings count.
    fn watch_host(&self, variables: &[(&str, &str)], like: &Run) -> Result<Regions> {
        let limit = self.time_limit().min(Duration::from_secs(30) + 50 * like.execution.time);
        Ok(self.run_translation("watched", variables, limit)?.regions)
    }

    pub fn self_checking(&self) -> Result<Verdict> {
        let run = self.run_translation("translated", &[], self.time_limit())?.execution;
        let kind = match run.ending {
            Ending::Status(0) => Kind::Passed,
            Ending::OutOfTime => Kind::OutOfTime,
            _ => Kind::Failed,
        };
        Ok(verdict(kind, outcome_of(&run), last_words(&run)))
    }

    /// For a program whose original does not build, with the compiler's message.
    pub fn without_original(&self, message: &str) -> Result<Verdict> {
        let run = self.run_translation("translated", &[], self.time_limit())?;
        let found = self
            .by_regions(&run, "does not build")
            .unwrap_or_else(|| verdict(Kind::Inconclusive, "the original does not build", format!("{message}\n")));
        self.conclude(found, run, false)
    }

    pub fn against_original(&self) -> Result<Verdict> {
        let original = self.run_original("original")?;
        let crashed = verdict(Kind::Inconclusive, format!("the original {}", original.ending), last_words(&original));
        if original.ending == Ending::OutOfTime {
            return Ok(crashed);
        }
        let mut run = self.run_translation("translated", &[], self.time_limit())?;
        let excuse = format!("{}, but can tell that it is not on a device", original.ending);
        let is_probing = run.regions.probe.is_some() && original.ending != Ending::Status(0);
        let excused = self.by_regions(&run, &excuse).filter(|_| is_probing);
        if !matches!(original.ending, Ending::Status(_)) {
            return self.conclude(excused.unwrap_or(crashed), run, false);
        }
        let mut found = self.by_output(&original, &run)?;
        if found.kind == Kind::Different && run.regions.passed_over() > 0 {
            // The first difference may lie in an execution that was passed over.
            let whole = self.run_translation("in-full", &[EVERY_EXECUTION], self.time_limit())?;
            if whole.execution.ending != Ending::OutOfTime {
                run.regions = whole.regions;
            }
        }
        if found.kind == Kind::Different && run.regions.difference.is_none() {
            let culprits = self.culprits(&original, &run)?;
            found = excused.filter(|_| culprits.is_empty()).unwrap_or(found);
            if found.kind == Kind::Different && culprits.is_empty() {
                let hint = |text| format!("this region may rightly differ, but could be the cause: {text}");
                found.details += &indented(run.regions.excused.first().map(hint));
            }
            blame(&mut found, &culprits, "with that repaired, the programs agree; as it is, ");
            return self.conclude(found, run, !culprits.is_empty());
        }
        self.conclude(found, run, false)
    }

    /// Adds what the runtime has found to what the outputs say.
    fn conclude(&self, mut found: Verdict, mut run: Run, has_culprit: bool) -> Result<Verdict> {
        if found.kind.is_good() && run.regions.has_asynchronous_copies() {
            let watched = self.watch_host(&[("ACCPORT_WATCH_HOST", "waits"), ("ACCPORT_COMPARE_BYTES", "0")], &run)?;
            run.regions.add_mistakes(watched);
        }
        let regions = run.regions;
        if let Some(Difference { place, message, details }) = &regions.difference {
            found = verdict(Kind::Different, format!("{place}: {message}"), indented(details));
        }
        // Where the cause is known, a mistake elsewhere must not take its place.
        let has_cause = has_culprit || regions.difference.is_some();
        let (listed, blamed): (Vec<_>, Vec<_>) = regions.mistakes.iter().partition_map(|mistake| {
            let text = mistake.to_string();
            if has_cause || (self.is_allowed)(mistake) { Either::Left(text) } else { Either::Right(text) }
        });
        found.details += &indented(listed.iter().filter(|mistake| **mistake != found.reason));
        blame(&mut found, &blamed, "in this run, ");
        if !blamed.is_empty() && found.kind != Kind::Different {
            found.kind = Kind::Mistake;
        }
        found.details += &regions.summary();
        Ok(Verdict { regions: self.trial.compares().then_some(regions), ..found })
    }

    /// The best that can be said where the original's output is no measure.
    fn by_regions(&self, run: &Run, why: &str) -> Option<Verdict> {
        let is_good = run.execution.ending == Ending::Status(0) && run.has_launched && self.trial.compares();
        let reason =
            format!("the translation exited with status 0; its output was not compared, as the original {why}");
        is_good.then(|| verdict(Kind::Passed, reason, last_words(&run.execution)))
    }

    /// The data mistakes that explain a difference, found by running the translation again with them repaired.
    fn culprits(&self, original: &Execution, run: &Run) -> Result<Vec<String>> {
        let culprits = run.regions.culprits(|repairs| -> Result<bool> {
            let requests = self.trial.work.join("repaired/requests");
            files::write(&requests, repairs.iter().map(Suspect::request).join(""))?;
            // A repair is made only in an execution that is compared.
            let variables = [EVERY_EXECUTION, ("ACCPORT_REPAIR_FILE", &requests.to_string_lossy())];
            let Run { execution, regions, .. } = self.run_translation("repaired", &variables, self.time_limit())?;
            let is_whole = regions.difference.is_none() && execution.ending == original.ending;
            Ok(is_whole && self.outputs().compare(original, &execution, "translation")?.is_ok())
        })?;
        let watched = match culprits.iter().any(Suspect::is_read_by_host) {
            true => self.watch_host(&[EVERY_EXECUTION, ("ACCPORT_WATCH_HOST", "1")], run)?,
            false => Regions::default(),
        };
        Ok(culprits.iter().map(|culprit| culprit.describe(watched.reader_of(culprit)).to_string()).collect())
    }

    fn by_output(&self, original: &Execution, run: &Run) -> Result<Verdict> {
        let translated = &run.execution;
        if translated.ending != original.ending || run.regions.difference.is_some() {
            let kind = if translated.ending == Ending::OutOfTime { Kind::OutOfTime } else { Kind::Different };
            let reason = format!("{}, and the original {}", outcome_of(translated), original.ending);
            let advice = (translated.ending == Ending::Status(0))
                .then_some("if the program cannot work with its directives ignored, see `--self-checking`");
            return Ok(verdict(kind, reason, last_words(translated) + &indented(advice)));
        }
        let Disagreement { place, details } = match self.outputs().compare(original, translated, "translation")? {
            Ok(_) if !run.has_launched => {
                return Ok(verdict(Kind::Inconclusive, "no kernel ran, so nothing was tested", last_words(translated)));
            }
            Ok(agreement) => {
                return Ok(match original.unwritten.first() {
                    Some(name) => verdict(Kind::Inconclusive, format!("neither program wrote {}", name.display()), ""),
                    None => self.agreed(&agreement, translated),
                });
            }
            Err(disagreement) => disagreement,
        };
        if let Err(own) = self.outputs().compare(original, &self.run_original("original-again")?, "run again")?
            && own.place == place
        {
            let reason = format!("{place} changes from one run of the original to the next");
            return Ok(verdict(
                Kind::Inconclusive,
                reason,
                own.details + "  `--ignore PATTERN` leaves such lines out\n",
            ));
        }
        Ok(verdict(Kind::Different, format!("{place} differs"), details))
    }

    fn agreed(&self, agreement: &Agreement, translated: &Execution) -> Verdict {
        let mut reason =
            format!("both {} and printed the same {}", translated.ending, counted(agreement.lines, "line"));
        if !translated.files.is_empty() {
            reason += &format!(", and wrote the same {}", counted(translated.files.len(), "file"));
        }
        if agreement.rounded > 0 {
            let (numbers, largest) = (counted(agreement.rounded, "number"), agreement.largest_relative);
            let allowed = self.tolerance.relative;
            reason += &format!(", but for rounding in {numbers} (at most {largest:.1e}; tolerance {allowed:.0e})");
        }
        let caution = match agreement {
            Agreement { lines: 0, .. } if translated.files.is_empty() => {
                Some("the program prints nothing, so there was no output to compare".to_owned())
            }
            Agreement { not_numbers: 0, .. } => None,
            _ => Some(format!("both printed NaN {}, which proves nothing", counted(agreement.not_numbers, "time"))),
        };
        verdict(Kind::Equivalent, reason, indented(caution) + &indented(runtime_messages(translated)))
    }
}
