//! The compilers and libraries of one target.

use super::devices::devices;
use super::target::{Target, Tuning};
use crate::driver::failure::{AtPath, Failure, Result};
use crate::driver::project::{flags, input::Input};
use crate::driver::runtime_source;
use crate::driver::system::tool::{self, Tool};
use crate::driver::system::{cache, files};
use itertools::Itertools;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;
use std::{env, fs};

/// Where `tools/setup` puts nvcc, under the user's data folder.
pub const PRIVATE_TOOLKIT: &str = "accport/cuda/nvidia/cu13";

/// For the link of a verifying build, whose runtime then knows where the program's allocations end.
pub const WATCH_ALLOCATIONS: &str = "-Wl,-u,__wrap_free,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=aligned_alloc,--wrap=posix_memalign,--wrap=free";

pub fn cxx() -> Tool {
    Tool::find("CXX", &["c++", "g++", "clang++"])
}

/// The compiler of the target's kernels, if it is installed.
pub fn kernel_compiler(target: Target) -> Option<Tool> {
    let folder = |variable| env::var_os(variable).map(PathBuf::from);
    let (variable, name, homes) = match target {
        Target::Cuda => {
            let data = folder("XDG_DATA_HOME").or_else(|| Some(env::home_dir()?.join(".local/share")));
            let private = data.map(|data| data.join(PRIVATE_TOOLKIT));
            ("NVCC", "nvcc", vec![folder("CUDA_HOME"), folder("CUDA_PATH"), Some("/usr/local/cuda".into()), private])
        }
        Target::Hip => ("HIPCC", "hipcc", vec![folder("ROCM_PATH"), Some("/opt/rocm".into())]),
        Target::Cpu => return Some(cxx()).filter(|tool| tool.path().is_some()),
    };
    let in_homes = homes.into_iter().flatten().map(|home| Tool::new(home.join("bin").join(name)));
    let candidates = Tool::from_variable(variable)
        .map_or_else(|| [Tool::new(name)].into_iter().chain(in_homes).collect(), |tool| vec![tool]);
    candidates.into_iter().find(|tool| tool.path().is_some())
}

/// The GPU target whose compiler and device are both here.
pub fn runnable_gpu_target() -> Option<Target> {
    [Target::Cuda, Target::Hip]
        .into_iter()
        .find(|&target| kernel_compiler(target).is_some() && !devices(target).is_empty())
}

/// The GPU target whose compiler is here. Where both are, the device decides.
pub fn installed_gpu_target() -> Result<Target> {
    match [Target::Cuda, Target::Hip].map(|target| kernel_compiler(target).is_some()) {
        [true, true] if !devices(Target::Hip).is_empty() && devices(Target::Cuda).is_empty() => Ok(Target::Hip),
        [true, _] => Ok(Target::Cuda),
        [_, true] => Ok(Target::Hip),
        _ => Err(Failure::Usage(
            "neither nvcc nor hipcc was found; put one on the PATH, or run on an emulated GPU with `--target cpu`"
                .into(),
        )),
    }
}

/// Those that were chosen, else those of the devices here, else the usual one.
pub fn architectures_or_default(target: Target, chosen: &[String]) -> Vec<String> {
    let present = || devices(target).into_iter().map(|device| device.architecture).unique().collect_vec();
    match target {
        Target::Cpu => Vec::new(),
        _ if !chosen.is_empty() => chosen.to_vec(),
        _ => {
            Some(present()).filter(|names| !names.is_empty()).unwrap_or(vec![target.default_architecture().to_owned()])
        }
    }
}

/// Runs the runtime's makefile in a folder of the cache, whatever make has called us, and gives what it prints.
fn make_runtime(folder: &Path, variables: &[(&str, String)], goal: &str) -> Result<String> {
    // make cannot name a path that has a blank in it.
    let source = folder.join("source");
    std::os::unix::fs::symlink(Path::new("../../runtime").join(runtime_source::VERSION), &source).at(&source)?;
    runtime_source::folder()?;
    let jobs = std::thread::available_parallelism().map_or(1, usize::from);
    let mut make = Command::new("make");
    make.current_dir(folder).args(["-s", &format!("-j{jobs}"), "-f", "source/runtime.mk", goal]);
    make.args(["ACCPORT_BUILD=.", "ACCPORT_FORTRAN_BUILD=."]);
    make.args(variables.iter().map(|(name, value)| format!("{name}={}", value.replace('$', "$$"))));
    for inherited in ["MAKEFLAGS", "MFLAGS", "MAKELEVEL", "MAKEFILES", "ACCPORT_OPTIMIZE", "ACCPORT_CXXFLAGS"] {
        make.env_remove(inherited);
    }
    run_compilers(&mut make)
}

/// hipcc leaves folders behind in `TMPDIR`, so each run gets one of its own.
fn run_compilers(command: &mut Command) -> Result<String> {
    let scratch = files::scratch()?;
    tool::output(command.env("HIP_PLATFORM", "amd").env("TMPDIR", scratch.path()))
}

/// The folder of the runtime's Fortran module and its library, for the compiler and the default kinds of this file.
pub fn fortran_runtime(input: &Input) -> Result<PathBuf> {
    let compiler = &input.compiler;
    let variables = [
        ("FC", compiler.to_string()),
        ("ACCPORT_FFLAGS", input.kind_flags().join(" ")),
        ("ACCPORT_TARGET", "cpu".into()),
    ];
    // Asking an MPI wrapper which compiler it runs would take longer than all else that `wrap` does for a plain file.
    let behind_wrapper = [Tool::from_variable("OMPI_FC"), Tool::from_variable("MPICH_FC"), Some(Tool::new("gfortran"))];
    let behind_wrapper = behind_wrapper.iter().flatten().map(|tool| tool.identity().ok()).collect_vec();
    let key = files::key((runtime_source::VERSION, compiler.identity()?, behind_wrapper, &variables));
    cache::folder("fortran", &key, |folder| make_runtime(folder, &variables, "accport-fortran").map(drop))
}

pub struct Toolchain {
    pub target: Target,
    pub tuning: Tuning,
    compiler: Tool,
    cxx: Tool,

    /// Empty for those of the devices that are present.
    chosen_architectures: Vec<String>,
    architectures: OnceLock<Vec<String>>,
    extra_flags: Vec<String>,
}

impl Toolchain {
    pub fn new(
        target: Target,
        tuning: Tuning,
        architectures: &[String],
        extra_flags: Vec<String>,
    ) -> Result<Toolchain> {
        let compiler = kernel_compiler(target).ok_or_else(|| {
            Failure::Usage(format!(
                "target `{target}` needs {}",
                match target {
                    Target::Cuda => "nvcc, which was not found; put it on the PATH, or set NVCC or CUDA_HOME",
                    Target::Hip => "hipcc, which was not found; put it on the PATH, or set HIPCC or ROCM_PATH",
                    Target::Cpu => "a C++ compiler, which was not found; put c++ on the PATH, or set CXX",
                }
            ))
        })?;
        let path = compiler.require()?;
        let real_path = fs::canonicalize(&path).unwrap_or(path);

        // nvcc looks for its parts beside the name it is called by.
        let compiler =
            if target == Target::Cuda && real_path.ends_with("nvcc") { compiler.at(&real_path) } else { compiler };
        let chosen_architectures = architectures.to_vec();
        Ok(Toolchain {
            target,
            tuning,
            compiler,
            cxx: cxx(),
            chosen_architectures,
            architectures: OnceLock::new(),
            extra_flags,
        })
    }

    /// Takes the capabilities of `-gpu=ccXX` that this nvcc can still build for, and gives the others.
    pub fn prefer_capabilities(&mut self, capabilities: &[u32]) -> Vec<u32> {
        if self.target != Target::Cuda || capabilities.is_empty() || !self.chosen_architectures.is_empty() {
            return Vec::new();
        }
        let known = tool::output(self.compiler.command().arg("--list-gpu-code")).unwrap_or_default();
        let (kept, dropped): (Vec<u32>, _) =
            capabilities.iter().partition(|number| known.lines().contains(&&*format!("sm_{number}")));
        self.chosen_architectures = kept.iter().map(|number| format!("sm_{number}")).collect();
        dropped
    }

    pub fn architectures(&self) -> &[String] {
        self.architectures.get_or_init(|| architectures_or_default(self.target, &self.chosen_architectures))
    }

    /// A folder of the cache in which the runtime's makefile has made a goal for this target, and has left its output.
    fn made(&self, goal: &str) -> Result<PathBuf> {
        let compiler_variable = if self.target == Target::Hip { "HIPCC" } else { "NVCC" };
        let variables = [
            ("ACCPORT_TARGET", self.target.to_string()),
            ("ACCPORT_ARCH", self.architectures().join(" ")),
            ("CXX", self.cxx.to_string()),
            (compiler_variable, self.compiler.to_string()),
        ];
        let key = files::key((runtime_source::VERSION, self.cxx.identity()?, self.compiler.identity()?, &variables));
        cache::folder(goal, &key, |folder| {
            files::write(&folder.join("output"), make_runtime(folder, &variables, goal)?)
        })
    }

    /// One of the runtime's commands or lists of flags, and the folder where its paths hold.
    fn setting(&self, name: &str) -> Result<(Vec<String>, PathBuf)> {
        let folder = self.made("accport-settings")?;
        let output = files::read_text(&folder.join("output"))?;
        let value = output.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix('='));
        Ok((flags::split(value.unwrap_or_default())?, folder))
    }

    /// The object of a generated file, from the cache if the same text has been compiled in the same way.
    pub fn kernel_object(
        &self,
        path: &Path,
        text: &str,
        has_kernels: bool,
        fortran_runtime: Option<&Path>,
    ) -> Result<PathBuf> {
        let (mut words, folder) = self.setting(if has_kernels { "COMPILE" } else { "COMPILE_PLAIN" })?;
        if has_kernels || self.target == Target::Cpu {
            words.extend(self.target.tuning_flags(self.tuning).into_iter().map(str::to_owned));
            words.extend(self.extra_flags.iter().cloned());
        }
        // Only this header depends on the Fortran compiler, so the others' objects serve any.
        let layout = fortran_runtime.filter(|_| text.contains("accport/member.h"));
        words.extend(layout.map(|folder| format!("-I{}", folder.display())));
        let cached = cache::folder("kernels", &files::key((&folder, &words, text)), |cached| {
            let mut command = Command::new(words.first().map_or("", String::as_str));
            command.current_dir(&folder).args(words.iter().skip(1));
            run_compilers(command.arg("-c").arg(path).arg("-o").arg(cached.join("kernels.o"))).map(drop)
        })?;
        Ok(cached.join("kernels.o"))
    }

    /// What follows a program's own objects and libraries. `fortran` is one of its Fortran files.
    ///
    /// Each copy of CUDA's static library knows only the kernels linked with it, so shared libraries need its shared one.
    pub fn link_words(&self, fortran: Option<&Input>, shared_cuda: bool) -> Result<Vec<String>> {
        let fortran_library =
            fortran.map(fortran_runtime).transpose()?.map(|folder| folder.join("libaccport_fortran.a"));
        let archives = fortran_library.into_iter().chain([self.made("accport-runtime")?.join("libaccport.a")]);
        let mut words = archives.map(|path| path.to_string_lossy().into_owned()).collect_vec();
        let (mut libraries, _) = self.setting("LIBS")?;
        let folder = libraries.iter().find_map(|word| word.strip_prefix("-L")).map(str::to_owned);
        if let Some(cudart) = libraries.iter_mut().find(|word| shared_cuda && *word == "-lcudart_static") {
            // The toolkit from PyPI has only the name with the version.
            let names =
                folder.iter().flat_map(fs::read_dir).flatten().flatten().map(|entry| files::name_of(&entry.path()));
            let name = names.filter(|name| name.starts_with("libcudart.so")).min();
            *cudart = format!("-l:{}", name.as_deref().unwrap_or("libcudart.so"));
            words.extend(folder.map(|folder| format!("-Wl,-rpath,{folder}")));
        }
        words.push("-Wl,--push-state,--as-needed".into());
        words.extend(libraries);
        words.push("-Wl,--pop-state".into());
        Ok(words)
    }
}
