//! The options that several commands share.

use super::build::target::{Target, Tuning};
use super::failure::{Failure, Result};
use super::project::flags::{self, CommandLine};
use super::project::selection::Selection;
use super::report::allow::Allowed;
use crate::plan::{self, Optimisation, Schedule};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum};
use std::path::PathBuf;

#[derive(Args, Clone, Debug)]
pub struct Sources {
    /// Fortran or C files, or folders of them
    #[arg(required = true, value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// Take each file's flags from this database [default: the nearest compile_commands.json]
    #[arg(long, value_name = "FILE")]
    pub compile_commands: Option<PathBuf>,
    /// Keep quiet about these warnings or notes
    #[arg(long, value_name = "RULE", value_delimiter = ',')]
    pub allow: Vec<String>,
    /// How many files to work on at once [default: the number of cores]
    #[arg(short, long, value_name = "N")]
    pub jobs: Option<std::num::NonZeroUsize>,
    #[arg(skip)]
    pub compiler_flags: CommandLine,
}

impl Sources {
    pub fn select(&self, paths: &[PathBuf]) -> Result<(Selection, Allowed)> {
        let flags: Vec<_> = self.compiler_flags.flags().cloned().collect();
        let selection = Selection::new(paths, &flags, self.compile_commands.as_deref())?;
        let allowed = Allowed::new(self.allow.iter().chain(&selection.allowed).cloned())?;
        Ok((selection, allowed))
    }
}

#[derive(Args, Clone, Debug, Default)]
pub struct Planning {
    /// The kind of device
    #[arg(long, env = "ACCPORT_TARGET")]
    pub target: Option<Target>,
    /// Whether gang, worker, vector and their sizes are hints, or are followed to the letter
    #[arg(long, default_value = "tuned", value_parser = PossibleValuesParser::new(["tuned", "as-written"])
        .map(|name| if name == "tuned" { Schedule::Tuned } else { Schedule::AsWritten }))]
    pub schedule: Schedule,
    /// Turn these optimisations off
    #[arg(long, value_name = "NAME", value_delimiter = ',', value_parser = PossibleValuesParser::new(OPTIMISATIONS.iter().map(|(name, _)| name))
    .try_map(|given| OPTIMISATIONS.iter().find(|(name, _)| *name == given).map(|&(_, optimisation)| optimisation).ok_or("unknown")))]
    pub without: Vec<Optimisation>,
    #[arg(skip)]
    pub compares: bool,
}

const OPTIMISATIONS: &[(&str, Optimisation)] = &[
    ("tiling", Optimisation::Tiling),
    ("fusion", Optimisation::Fusion),
    ("points", Optimisation::Points),
    ("registers", Optimisation::Registers),
    ("prefetch", Optimisation::Prefetch),
    ("tallies", Optimisation::Tallies),
    ("one-team", Optimisation::OneTeam),
    ("wide-teams", Optimisation::WideTeams),
    ("interchange", Optimisation::Interchange),
    ("interior", Optimisation::Interior),
    ("other-layout", Optimisation::OtherLayout),
    ("likely-sizes", Optimisation::LikelySizes),
    ("counts", Optimisation::Counts),
    ("late-waits", Optimisation::LateWaits),
];

impl Planning {
    pub fn options(&self, unit_name: &str) -> plan::Options {
        plan::Options {
            unit_name: unit_name.to_owned(),
            schedule: self.schedule,
            skipped: self.without.clone(),
            compares: self.compares,
        }
    }
}

#[derive(Args, Clone, Debug)]
pub struct Generation {
    #[command(flatten)]
    pub planning: Planning,
    /// GPU architectures, such as sm_80 or gfx942 [default: the device's, else sm_90 or gfx90a]
    #[arg(long, value_name = "ARCH", value_delimiter = ',', env = "ACCPORT_ARCH", value_parser = architecture)]
    pub arch: Vec<String>,
    /// Let kernels use faster, less exact arithmetic
    #[arg(long)]
    pub fast_math: bool,
    /// Do not fuse multiplications with additions in kernels
    #[arg(long)]
    pub no_fma: bool,
    /// With --target cpu: run kernels fast on all cores, instead of checking them on an emulated GPU
    #[arg(long)]
    pub multicore: bool,
    /// More flags for nvcc, hipcc or the C++ compiler
    #[arg(long, value_name = "FLAGS", allow_hyphen_values = true)]
    pub kernel_flags: Option<String>,
}

fn architecture(name: &str) -> std::result::Result<String, &'static str> {
    let is_word = name.chars().all(|c| c.is_ascii_alphanumeric() || "_:+-".contains(c));
    if is_word && (name.starts_with("sm_") || name.starts_with("gfx")) {
        Ok(name.to_owned())
    } else {
        Err("expected a name like sm_90 or gfx90a")
    }
}

impl Generation {
    /// The target that `--target` or `--arch` names.
    pub fn target(&self) -> Result<Option<Target>> {
        let implied = |name: &String| if name.starts_with("gfx") { Target::Hip } else { Target::Cuda };
        let target = self.planning.target.or(self.arch.first().map(implied));
        if self.multicore && target != Some(Target::Cpu) {
            return Err(Failure::Usage("`--multicore` needs `--target cpu`".into()));
        }
        match self
            .arch
            .iter()
            .zip(target.into_iter().cycle())
            .find(|(name, target)| ![implied(name), Target::Cpu].contains(target))
        {
            Some((name, target)) => Err(Failure::Usage(format!("`{name}` is no architecture of target `{target}`"))),
            None => Ok(target),
        }
    }

    pub fn tuning(&self, line: &CommandLine) -> Tuning {
        let is_debug = |flag: &flags::Flag| flag.starts_with(&["-g"]) && flag.name != "-g0";
        Tuning {
            fast_math: self.fast_math || line.requests.fast_math,
            multicore: self.multicore,
            no_fma: self.no_fma || line.requests.no_fma || line.has(&["-ffp-contract=off"]),
            line_info: line.requests.line_info || line.flags().any(is_debug),
        }
    }

    pub fn extra_kernel_flags(&self) -> Result<Vec<String>> {
        flags::split(self.kernel_flags.as_deref().unwrap_or_default())
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
pub enum Format {
    #[default]
    Human,
    Json,
}
