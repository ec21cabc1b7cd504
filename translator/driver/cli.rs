//! The command line.

use super::commands::{check, diff, doctor, explain, manual, rules, translate, verify, wrap};
use super::failure::{Failure, Result};
use super::options::Sources;
use super::pipeline::STACK_BYTES;
use super::project::flags::{CommandLine, Flag};
use super::project::selection;
use clap::{CommandFactory, Parser, Subcommand};
use std::ffi::OsString;
use std::path::Path;

const EXAMPLES: &str = "\
Examples:
  accport check src -Iinclude -DUSE_MPI     find illegal or racy directives
  accport verify jacobi.c -- 512            compare the translation with the CPU build
  make FC=\"accport wrap gfortran\"           build with an existing makefile
  accport translate src -o ported           write a tree that builds without accport

Exit status: 0 good; 1 findings, a refusal or a mismatch; 2 wrong usage or a missing tool.";

const COMPILER_FLAGS: &str = "Compiler flags such as -I, -D, -O2, -cpp, -ffixed-line-length-132 and -fdefault-real-8 \
are spelled as compilers spell them. FC and CC name the host compilers.";

fn examples(lines: &[&str]) -> String {
    format!("Examples:\n  {}", lines.join("\n  "))
}

/// For the commands that take compiler flags.
fn flags_and_examples(lines: &[&str]) -> String {
    format!("{COMPILER_FLAGS}\n\n{}", examples(lines))
}

/// How the compiler flags among our own options begin.
const FLAG_STARTS: &[&str] = &[
    "-I",
    "-D",
    "-U",
    "-O",
    "-W",
    "-w",
    "-L",
    "-l",
    "-M",
    "-K",
    "-f",
    "-m",
    "-g",
    "-std=",
    "-ansi",
    "-cpp",
    "-nocpp",
    "-r8",
    "-i8",
    "-isystem",
    "-iquote",
    "-idirafter",
    "-include",
    "-imacros",
    "-acc",
    "-ta",
    "-pthread",
    "-pedantic",
];

/// Translates OpenACC Fortran and C into readable CUDA or HIP C++, and checks the result
#[derive(Parser)]
#[command(name = "accport", version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Find illegal directives, races and traps. Needs no GPU
    #[command(after_help = flags_and_examples(&["accport check src -Iinclude -DUSE_MPI", "accport check old.f -ffixed-line-length-132 --allow older-spelling"]))]
    Check(check::Arguments),
    /// Say how each loop runs and which data each region moves
    #[command(after_help = flags_and_examples(&["accport explain solver.f90", "accport explain src --schedule as-written"]))]
    Explain(explain::Arguments),
    /// Write a self-contained tree that builds without accport
    #[command(after_help = flags_and_examples(&["accport translate src -o ported", "accport translate src -o ported --arch gfx90a"]))]
    Translate(translate::Arguments),
    /// Show the translation as a patch, or as a page for review
    #[command(after_help = flags_and_examples(&["accport diff solver.f90", "accport diff src --html review.html"]))]
    Diff(diff::Arguments),
    /// Build and run the original and the translation, and compare them
    #[command(after_help = flags_and_examples(&["accport verify jacobi.c -- 512", "accport verify src --target cpu -O2"]))]
    Verify(verify::Arguments),
    /// Stand in for a compiler: make FC="accport wrap gfortran"
    #[command(after_help = examples(&["make FC=\"accport wrap mpif90\"", "accport wrap --target cpu gcc jacobi.c -o jacobi -lm"]))]
    Wrap(wrap::Arguments),
    /// List the diagnostics, or show the page of one
    #[command(after_help = examples(&["accport rules", "accport rules missing-reduction"]))]
    Rules(rules::Arguments),
    /// Say which compilers and devices were found
    #[command(after_help = examples(&["accport doctor", "FC=flang NVCC=/opt/cuda/bin/nvcc accport doctor"]))]
    Doctor,
    /// Print a shell's completion script
    #[command(after_help = examples(&["accport completions bash > ~/.local/share/bash-completion/completions/accport"]))]
    Completions(manual::Completions),
    /// Write the manual pages
    #[command(after_help = examples(&["accport man ~/.local/share/man/man1"]))]
    Man(manual::Man),
}

/// Separates our own words from the compiler flags, which have one dash and follow none of our conventions.
fn split(words: impl Iterator<Item = String>) -> Result<(Vec<String>, Vec<String>)> {
    let (mut ours, mut flags) = (Vec::<String>::new(), Vec::new());
    let mut words = words.into_iter();
    while let Some(word) = words.next() {
        let takes_flags =
            ours.get(1).is_some_and(|command| !["wrap", "rules", "doctor", "completions", "man"].contains(&&**command));
        if word == "--" {
            ours.extend([word].into_iter().chain(words.by_ref()));
        } else if takes_flags
            && ours.last().is_some_and(|last| last != "--kernel-flags")
            && FLAG_STARTS.iter().any(|start| word.starts_with(start))
        {
            flags.extend(Flag::parse(&word, &mut words)?.words());
        } else {
            ours.push(word);
        }
    }
    Ok((ours, flags))
}

/// For a few probes, CMake runs only the first word of `CC` or `FC`.
fn restore_wrapper(words: &mut Vec<String>) {
    let is_probe = words.get(1).is_some_and(|word| word == "-E" || word.starts_with("-print-"));
    let mut wrappers =
        ["CC", "FC"].into_iter().filter(|_| is_probe).filter_map(|name| shlex::split(&std::env::var(name).ok()?));
    if let Some(wrapper) = wrappers.find(|wrapper| wrapper.get(1).is_some_and(|word| word == "wrap")) {
        words.splice(..1, wrapper);
    }
}

/// Gives the exit status.
pub fn run(words: impl Iterator<Item = OsString>) -> Result<u8> {
    let text = |word: OsString| word.into_string().map_err(|word| Failure::Usage(format!("{word:?} is not UTF-8")));
    let mut words = words.map(text).collect::<Result<Vec<_>>>()?;
    restore_wrapper(&mut words);
    let (ours, flags) = split(words.into_iter())?;
    let mut command = Cli::parse_from(ours).command;
    let sources: Option<&mut Sources> = match &mut command {
        Command::Check(arguments) => Some(&mut arguments.sources),
        Command::Explain(arguments) => Some(&mut arguments.sources),
        Command::Translate(arguments) => Some(&mut arguments.sources),
        Command::Diff(arguments) => Some(&mut arguments.sources),
        Command::Verify(arguments) => Some(&mut arguments.sources),
        Command::Wrap(_) | Command::Rules(_) | Command::Doctor | Command::Completions(_) | Command::Man(_) => None,
    };
    if let Some(sources) = sources {
        sources.compiler_flags = CommandLine::parse(&flags, Path::new("."))?;
        selection::refuse_unhonoured(&sources.compiler_flags)?;
        let threads =
            rayon::ThreadPoolBuilder::new().stack_size(STACK_BYTES).num_threads(sources.jobs.map_or(0, usize::from));
        threads.build_global().map_err(|error| Failure::Usage(format!("cannot start threads: {error}")))?;
    }
    match command {
        Command::Check(arguments) => check::run(&arguments),
        Command::Explain(arguments) => explain::run(&arguments),
        Command::Translate(arguments) => translate::run(&arguments),
        Command::Diff(arguments) => diff::run(&arguments),
        Command::Verify(arguments) => verify::run(&arguments),
        Command::Wrap(arguments) => wrap::run(&arguments),
        Command::Rules(arguments) => rules::run(&arguments),
        Command::Doctor => doctor::run(),
        Command::Completions(arguments) => manual::completions(&arguments, Cli::command()),
        Command::Man(arguments) => manual::man(&arguments, Cli::command()),
    }
}
