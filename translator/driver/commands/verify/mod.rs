//! `accport verify`.

mod compare;
mod execution;
mod regions;
mod trial;

use crate::driver::build::target::{Target, Tuning};
use crate::driver::build::toolchain::{self, Toolchain};
use crate::driver::failure::{AtPath, Failure, Result};
use crate::driver::options::{Format, Generation, Sources};
use crate::driver::project::input::dialect_of;
use crate::driver::project::selection::is_source_folder;
use crate::driver::report::{self, counted, json};
use crate::driver::system::files;
use anstyle::AnsiColor;
use clap::Args;
use itertools::Itertools;
use rayon::prelude::*;
use regex::Regex;
use serde::Serialize;
use std::path::{Path, PathBuf};
use trial::{Kind, Trial, Verdict};

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    pub sources: Sources,
    #[command(flatten)]
    generation: Generation,
    /// Take each file, and each file or sub-folder of a folder, as a program of its own
    #[arg(long)]
    each: bool,
    /// Run only the translation, which passes if it exits with status 0
    #[arg(long)]
    self_checking: bool,
    /// Compare only the exit status and the output, and not each region with its original statements
    #[arg(long)]
    output_only: bool,
    /// The relative difference allowed in reals [default: 1e-9 in output and 1e-12 in a region; 1e-4 and 1e-5 in single precision]
    #[arg(long, value_name = "NUMBER", value_parser = tolerance)]
    tolerance: Option<f64>,
    /// The absolute difference allowed in reals, for residuals near zero
    #[arg(long, value_name = "NUMBER", default_value_t = 0.0, value_parser = tolerance)]
    absolute_tolerance: f64,
    /// The difference allowed in the results of a region, in units of the last place [default: 4]
    #[arg(long, value_name = "NUMBER", value_parser = tolerance)]
    ulps: Option<f64>,
    /// Do not compare the lines that match this regular expression
    #[arg(long, value_name = "PATTERN")]
    ignore: Vec<Regex>,
    /// The time that each run may take
    #[arg(long, visible_alias = "timeout", value_name = "SECONDS", default_value_t = 600, value_parser = clap::value_parser!(u64).range(1..1 << 31))]
    time_limit: u64,
    /// Start the programs through this command, such as "mpirun -n 2"
    #[arg(long, value_name = "COMMAND")]
    launcher: Option<String>,
    /// Leave the generated files, the programs and their output in this folder
    #[arg(long, value_name = "DIR")]
    keep: Option<PathBuf>,
    /// The form of the output
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Arguments for the program
    #[arg(last = true, value_name = "ARGS")]
    program_arguments: Vec<String>,
}

fn tolerance(text: &str) -> std::result::Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|value: &f64| value.is_finite() && *value >= 0.0)
        .ok_or("expected a number that is not negative")
}

#[derive(Serialize)]
struct Row {
    program: String,
    #[serde(flatten)]
    verdict: Verdict,
}

/// The files, and the entries of the folders, that hold sources.
fn programs(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut programs = Vec::new();
    for path in paths {
        if !path.metadata().at(path)?.is_dir() {
            programs.push(path.clone());
            continue;
        }
        let found: Vec<PathBuf> = files::walk(path, is_source_folder).try_collect()?;
        let sources = found.iter().filter(|source| dialect_of(source, None).is_some());
        programs.extend(
            sources.filter_map(|source| Some(path.join(source.strip_prefix(path).ok()?.iter().next()?))).dedup(),
        );
    }
    if programs.is_empty() {
        return Err(Failure::Usage("there is no Fortran or C source to verify".into()));
    }
    Ok(programs)
}

/// Programs that run side by side must not share a folder, so each gets a copy of its own.
fn private_folder(program: &Path, work: &Path) -> Result<PathBuf> {
    let folder = work.join("run");
    files::make_folder(&folder)?;
    for path in files::walk(program, is_source_folder).filter(|_| program.is_dir()) {
        let path = path?;
        files::write(&folder.join(path.strip_prefix(program).at(&path)?), files::read(&path)?)?;
    }
    Ok(folder)
}

fn coloured(kind: Kind, width: usize) -> String {
    let style = if kind.is_good() { AnsiColor::Green } else { AnsiColor::Red }.on_default().bold();
    format!("{style}{:width$}{style:#}", kind.name())
}

fn table(rows: &[Row]) -> String {
    let width = rows.iter().map(|row| row.program.chars().count()).max().unwrap_or(0);
    let lines = rows.iter().map(|Row { program, verdict }| {
        format!("{program:width$}  {}  {}\n", coloured(verdict.kind, 12), verdict.reason)
    });
    let counts = rows.iter().counts_by(|row| row.verdict.kind).into_iter().sorted();
    let counts = counts.map(|(kind, count)| format!("{count} {}", kind.name())).join(", ");
    format!("{}\n{}: {counts}\n", lines.collect::<String>(), counted(rows.len(), "program"))
}

pub fn run(arguments: &Arguments) -> Result<u8> {
    let Arguments { sources, generation, .. } = arguments;
    let chosen = generation.target()?.or_else(toolchain::runnable_gpu_target);
    let target = chosen.unwrap_or(Target::Cpu);
    let tuning = generation.tuning(&sources.compiler_flags);
    let tuned = |tuning| Toolchain::new(target, tuning, &generation.arch, generation.extra_kernel_flags()?);
    let (toolchain, unfused) = (tuned(tuning)?, tuned(Tuning { no_fma: true, ..tuning })?);
    let host_toolchain = Toolchain::new(Target::Cpu, Tuning::default(), &[], Vec::new())?;
    if arguments.format == Format::Human {
        report::print(match (chosen, target) {
            (None, _) => "target: cpu, an emulated GPU, since no GPU with its compiler was found\n".to_owned(),
            (_, Target::Cpu) => "target: cpu, an emulated GPU\n".to_owned(),
            _ => format!("target: {target} ({})\n", toolchain.architectures().join(", ")),
        });
    }
    let trial = |paths: &[PathBuf], name: &str| {
        let scratch = files::scratch()?;
        let work = arguments.keep.as_ref().map_or(scratch.path().to_owned(), |keep| files::absolute(&keep.join(name)));
        let folder = if arguments.each { private_folder(&paths[0], &work)? } else { files::current_folder() };
        let first = Trial {
            arguments,
            toolchain: &toolchain,
            host_toolchain: &host_toolchain,
            paths,
            work: &work,
            folder: &folder,
            no_fma: tuning.no_fma,
        };
        let (mut verdict, findings) = first.run()?;
        // One fused multiply-add can change any result by any amount, so only a build without them tells.
        if !tuning.no_fma && verdict.regions.as_ref().is_some_and(|regions| regions.difference.is_some()) {
            let fused = verdict.reason;
            verdict = Trial { toolchain: &unfused, work: &work.join("no-fma"), no_fma: true, ..first }.run()?.0;
            if verdict.kind.is_good() {
                verdict.details +=
                    &format!("  that is with `--no-fma`; fused multiply-adds alone explain this:\n  {fused}\n");
            }
        }
        Ok((Row { program: paths.iter().map(|path| path.display()).join(" "), verdict }, findings))
    };

    let rows: Vec<Row> = if arguments.each {
        let programs = programs(&sources.paths)?;
        let progress = report::progress(programs.len(), "verifying");
        let one = |program: &PathBuf| {
            progress.set_message(files::name_of(program));
            let name = program
                .iter()
                .map(|part| part.to_string_lossy())
                .filter(|part| !["/", ".", ".."].contains(&&**part))
                .join("/");
            trial(std::slice::from_ref(program), &name).map(|(row, _)| row).inspect(|_| progress.inc(1))
        };
        let rows = programs.par_iter().with_max_len(1).map(one).collect::<Result<_>>();
        progress.finish_and_clear();
        rows?
    } else {
        let (row, findings) = trial(&sources.paths, "")?;
        anstream::eprint!("{findings}");
        vec![row]
    };
    report::print(match (arguments.format, &rows[..]) {
        (Format::Json, _) => json::text(&serde_json::json!({ "target": target, "programs": rows })),
        (_, [Row { verdict, .. }]) if !arguments.each => {
            format!("{}: {}\n{}", coloured(verdict.kind, 0), verdict.reason, verdict.details)
        }
        _ => table(&rows),
    });
    Ok(rows.iter().any(|row| !row.verdict.kind.is_good()).into())
}
