//! `accport doctor`.

use crate::driver::build::devices::devices;
use crate::driver::build::target::Target;
use crate::driver::build::toolchain::{self, kernel_compiler};
use crate::driver::failure::Result;
use crate::driver::project::input::default_compiler;
use crate::driver::report;
use crate::driver::system::cache;
use crate::driver::system::tool::Tool;
use crate::source::Language;
use itertools::Itertools;

fn describe(tool: Option<Tool>, remedy: &str) -> String {
    let Some((path, tool)) = tool.and_then(|tool| Some((tool.path()?, tool))) else {
        return format!("not found; {remedy}");
    };
    let version = tool.version();
    let line = version.lines().find(|line| line.contains("release")).or(version.lines().next());
    format!("{} ({})", path.display(), line.unwrap_or("unknown version"))
}

pub fn run() -> Result<u8> {
    let gpus = [Target::Cuda, Target::Hip].into_iter().flat_map(devices);
    let gpus = gpus.map(|device| format!("{} ({})", device.name, device.architecture)).join(", ");
    let wrap_target = toolchain::installed_gpu_target()
        .map_or("nothing, unless given `--target cpu`".to_owned(), |target| target.to_string());
    let rows = [
        ("Fortran compiler", describe(Some(default_compiler(Language::Fortran)), "install gfortran or set FC")),
        ("C compiler", describe(Some(default_compiler(Language::C)), "install gcc or set CC")),
        ("C++ compiler", describe(kernel_compiler(Target::Cpu), "install g++ or set CXX")),
        ("nvcc", describe(kernel_compiler(Target::Cuda), "only `cuda` needs it; put it on the PATH or set CUDA_HOME")),
        ("hipcc", describe(kernel_compiler(Target::Hip), "only `hip` needs it; put it on the PATH or set ROCM_PATH")),
        ("make", describe(Some(Tool::new("make")), "install GNU make")),
        ("linker", describe(Some(Tool::new("ld")), "install binutils")),
        ("GPUs", if gpus.is_empty() { "none".to_owned() } else { gpus }),
        ("cache", cache::root().display().to_string()),
        ("wrap builds for", wrap_target),
        ("verify runs on", toolchain::runnable_gpu_target().unwrap_or(Target::Cpu).to_string()),
    ];
    report::print(rows.iter().map(|(label, text)| format!("{label:17} {text}\n")).join(""));
    let can_build = [toolchain::cxx(), Tool::new("make"), Tool::new("ld")].iter().all(|tool| tool.path().is_some());
    Ok(if can_build { 0 } else { 2 })
}
