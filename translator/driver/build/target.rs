//! The targets, and what differs between them.

use crate::front::DeviceType;
use clap::ValueEnum;
use serde::Serialize;
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, ValueEnum, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Target {
    /// NVIDIA GPUs, through nvcc
    Cuda,
    /// AMD GPUs, through hipcc
    Hip,
    /// An emulated GPU that checks the same kernels, through the C++ compiler
    Cpu,
}

/// The choices that change what a kernel computes, or what a profiler can show of it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tuning {
    pub fast_math: bool,
    pub no_fma: bool,
    pub line_info: bool,
    pub multicore: bool,
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.choose("cuda", "hip", "cpu"))
    }
}

impl Target {
    fn choose<T>(self, cuda: T, hip: T, cpu: T) -> T {
        match self {
            Target::Cuda => cuda,
            Target::Hip => hip,
            Target::Cpu => cpu,
        }
    }

    pub fn device(self) -> DeviceType {
        self.choose(DeviceType::Nvidia, DeviceType::Radeon, DeviceType::Emulated)
    }

    pub fn extension(self) -> &'static str {
        self.choose("cu", "hip", "cpp")
    }

    pub fn default_architecture(self) -> &'static str {
        self.choose("sm_90", "gfx90a", "")
    }

    /// What follows the command of `runtime.mk` that compiles kernels.
    pub fn tuning_flags(self, tuning: Tuning) -> Vec<&'static str> {
        let mut flags = Vec::new();
        let is_cuda = self == Target::Cuda;
        if tuning.fast_math {
            // Reductions start from infinities.
            flags.extend(if is_cuda { vec!["--use_fast_math"] } else { vec!["-ffast-math", "-fno-finite-math-only"] });
        }
        if tuning.multicore && self == Target::Cpu {
            flags.extend(["-DACCPORT_MULTICORE", "-O3"]);
        }
        if tuning.no_fma {
            flags.extend(if is_cuda { &["-fmad=false", "-DACCPORT_NO_FMA"][..] } else { &["-ffp-contract=off"] });
        }
        if tuning.line_info {
            flags.extend(if is_cuda { vec!["-lineinfo", "-g"] } else { vec!["-g"] });
        }
        flags
    }
}
