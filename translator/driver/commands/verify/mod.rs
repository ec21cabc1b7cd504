//! `accport verify`.

mod binary;
mod compare;
mod execution;
mod judge;
mod output_files;
mod outputs;
mod regions;
mod reports;
mod trial;
mod verdict;

use crate::driver::build::target::{Target, Tuning};
use crate::driver::build::toolchain::{self, Toolchain};
use crate::driver::failure::{AtPath, Failure, Result};
use crate::driver::options::{Generation, Sources};
use crate::driver::project::input::dialect_of;
use crate::driver::project::selection::is_source_folder;
use crate::driver::report::{self, json};
use crate::driver::system::files;
use clap::{Args, ValueEnum};
use itertools::Itertools;
use rayon::prelude::*;
use regex::Regex;
use reports::Row;
use std::path::{Path, PathBuf};
use std::time::Instant;
use trial::Trial;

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
    /// Compare every execution of each region, however long that takes
    #[arg(long, conflicts_with_all = ["self_checking", "output_only"])]
    every_execution: bool,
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
    /// Also compare this file that the program writes; a folder or a pattern such as 'out*.dat' stands for many
    #[arg(long, value_name = "FILE", conflicts_with = "self_checking")]
    output_file: Vec<PathBuf>,
    /// The reals that binary output files hold, so that rounding is allowed in them [default: bytes must be equal]
    #[arg(long, value_name = "TYPE", requires = "output_file")]
    binary_as: Option<binary::Reals>,
    /// Name bad subscripts and missing waits, but let only the results decide the verdict
    #[arg(long)]
    accept_mistakes: bool,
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
    /// Also write the verdicts to this file, as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Arguments for the program
    #[arg(last = true, value_name = "ARGS")]
    program_arguments: Vec<String>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
enum Format {
    #[default]
    Human,
    Json,
    Junit,
}

fn tolerance(text: &str) -> std::result::Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|value: &f64| value.is_finite() && *value >= 0.0)
        .ok_or("expected a number that is not negative")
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

pub fn run(arguments: &Arguments) -> Result<u8> {
    let Arguments { sources, generation, .. } = arguments;
    let leaves_folder = |name: &&PathBuf| name.is_absolute() || name.iter().any(|part| part == "..");
    if let Some(name) = arguments.output_file.iter().find(leaves_folder).filter(|_| arguments.each) {
        let name = name.display();
        return Err(Failure::Usage(format!("with `--each`, all the programs would write {name} at once")));
    }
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
        let (scratch, start) = (files::scratch()?, Instant::now());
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
        let program = paths.iter().map(|path| path.display()).join(" ");
        Ok((Row { program, verdict, seconds: start.elapsed().as_secs_f64() }, findings))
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
        (Format::Junit, _) => reports::junit(target, &rows),
        (_, [only]) if !arguments.each => reports::in_full(&only.verdict),
        _ => reports::table(&rows),
    });
    if let Some(path) = &arguments.junit {
        files::write(path, reports::junit(target, &rows))?;
    }
    Ok(rows.iter().any(|row| !row.verdict.kind.is_good()).into())
}
