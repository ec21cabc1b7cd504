//! The flags that makefiles written for NVIDIA's, PGI's and Cray's compilers already hold.

use super::flags::Flag;

/// What such flags ask of accport itself.
#[derive(Clone, Debug, Default)]
pub struct Requests {
    /// Compute capabilities, such as 80.
    pub capabilities: Vec<u32>,
    pub fast_math: bool,
    pub no_fma: bool,
    pub line_info: bool,
    pub explain: bool,
    /// One message for each flag that changes the meaning of the program and cannot be honoured.
    pub refusals: Vec<String>,
}

/// These tune the vendor's optimiser, listings or messages, or ask for what is done anyway.
const HARMLESS: &[&str] = &[
    "-Mipa",
    "-Mlist",
    "-Mvect",
    "-Mnovect",
    "-Munroll",
    "-Mnounroll",
    "-Minline",
    "-Mautoinline",
    "-Mnoautoinline",
    "-Mprefetch",
    "-Mcache_align",
    "-Minform",
    "-Mneginfo",
    "-Mnoinfo",
    "-Mframe",
    "-Mnoframe",
    "-Mlre",
    "-Msmart",
    "-Msafeptr",
    "-Mfprelaxed",
    "-Mnofprelaxed",
    "-Mlarge_arrays",
    "-Mchkstk",
    "-Mchkfpstk",
    "-Mchkptr",
    "-Mbackslash",
    "-Mstandard",
    "-Mfma",
    "-Mnoflushz",
    "-Mnodaz",
    "-Mnobounds",
    "-Mnosave",
    "-Mkeepasm",
    "-Manno",
    "-Mprof",
    "-Mpre",
    "-Mnoopenmp",
    "-nomp",
    "-Kieee",
    "-Knoieee",
    "-tp",
    "-traceback",
    "-fopenacc",
    "-fopenacc-dim",
    "-foffload",
    "-foffload-options",
    "-fopenmp-targets",
    "--offload-arch",
    "-em",
    "-ra",
    "-rm",
];
const HARMLESS_ACC: &[&str] = &[
    "gpu",
    "autopar",
    "noautopar",
    "routineseq",
    "noroutineseq",
    "strict",
    "verystrict",
    "legacy",
    "wait",
    "nowait",
    "sync",
    "required",
    "norequired",
];
const HARMLESS_GPU: &[&str] = &[
    "tesla",
    "nvidia",
    "radeon",
    "ccall",
    "ccall-major",
    "ccnative",
    "fma",
    "nofastmath",
    "nolineinfo",
    "nodebug",
    "rdc",
    "nordc",
    "pinned",
    "nopinned",
    "nomanaged",
    "nounified",
    "mem",
    "separate",
    "pinnedalloc",
    "keep",
    "keepgpu",
    "keepptx",
    "keepbin",
    "ptxinfo",
    "llvm",
    "nollvm",
    "unroll",
    "nounroll",
    "maxregcount",
    "loadcache",
    "l1",
    "l2",
    "noflushz",
    "safecache",
    "nosafecache",
    "time",
    "lto",
    "nolto",
    "fermi",
    "kepler",
    "maxwell",
    "pascal",
    "volta",
    "o0",
    "o1",
    "o2",
    "o3",
    "implicitsections",
    "noimplicitsections",
    "stacklimit",
    "nostacklimit",
];
const ON_THE_HOST: &str =
    "accport always translates; use `accport wrap --target cpu --multicore`, or the compiler alone";
const MANAGED: &str =
    "accport has no managed memory; drop the option, and add data clauses where the program then stops";

/// The flags that mean the same to the host compiler.
pub fn respell(flag: Flag, requests: &mut Requests) -> Vec<Flag> {
    let (name, value) = match &flag.value {
        Some(value) => (&*flag.name, &**value),
        None => flag.name.split_once('=').unwrap_or((&flag.name, "")),
    };
    let mut refuse =
        |why: &str| requests.refusals.push(format!("`{}` cannot be honoured: {why}", flag.words().join(" ")));
    let options = || value.split([',', ':']).filter(|option| !option.is_empty());
    let mut gnu: &[&str] = &[];
    match name {
        "-acc" | "-ta" | "-gpu" => {
            let has_gpu = options().any(|option| ["gpu", "tesla", "nvidia", "radeon"].contains(&option));
            let mut unknown = Vec::new();
            for option in options().map(str::to_lowercase) {
                let is_version = option.trim_start_matches("cuda").starts_with(|c: char| c.is_ascii_digit());
                match &*option {
                    "host" | "multicore" if has_gpu => {}
                    "fastmath" => requests.fast_math = true,
                    "nofma" => requests.no_fma = true,
                    "lineinfo" | "debug" => requests.line_info = true,
                    known if is_version || HARMLESS_ACC.contains(&known) || HARMLESS_GPU.contains(&known) => {}
                    _ => match option.strip_prefix("cc").or(option.strip_prefix("sm_")).map(str::parse) {
                        Some(Ok(capability)) => requests.capabilities.push(capability),
                        _ => unknown.push(option),
                    },
                }
            }
            match unknown.first().map(String::as_str) {
                Some("host" | "multicore") => refuse(ON_THE_HOST),
                Some("managed" | "unified") => refuse(MANAGED),
                Some(option) => refuse(&format!("accport has nothing like `{option}`")),
                None => {}
            }
        }
        "-noacc" | "-fno-openacc" | "-hnoacc" => refuse(ON_THE_HOST),
        "-h" => return respell(Flag::plain(&format!("-h{value}")), requests),
        "-hacc" | "-hacc_model" | "-hpragma" | "-hlist" | "-hmsgs" | "-hnoomp" | "-hflex_mp" => {}
        "-Mcuda" | "-cuda" => refuse("accport does not compile CUDA Fortran; CUDA libraries link with `-l`"),
        "-cudalib" | "-Mcudalib" => return options().map(|library| Flag::with_value("-l", library)).collect(),
        "-module" => return vec![Flag::with_value("-J", value), Flag::with_value("-I", value)],
        "-Minfo" => {
            requests.explain |= value.is_empty() || options().any(|option| ["accel", "acc", "all"].contains(&option))
        }
        "-Mnofma" => (requests.no_fma, gnu) = (true, &["-ffp-contract=off"]),
        "-Mextend" => gnu = &["-ffixed-line-length-132"],
        "-Mfree" | "-Mfreeform" => gnu = &["-ffree-form"],
        "-Mfixed" | "-Mnofree" | "-Mnofreeform" => gnu = &["-ffixed-form"],
        "-Mpreprocess" => gnu = &["-cpp"],
        "-r8" | "-Mr8" => gnu = &["-fdefault-real-8", "-fdefault-double-8"],
        "-i8" => gnu = &["-fdefault-integer-8"],
        "-mp" | "-homp" => gnu = &["-fopenmp"],
        "-fast" | "-fastsse" => gnu = &["-O3"],
        "-Mbounds" => gnu = &["-fcheck=bounds"],
        "-Msave" => gnu = &["-fno-automatic"],
        "-Mrecursive" | "-Mreentrant" => gnu = &["-frecursive"],
        "-Mdclchk" => gnu = &["-fimplicit-none"],
        "-Mnobackslash" => gnu = &["-fbackslash"],
        "-Mbyteswapio" | "-byteswapio" => gnu = &["-fconvert=swap"],
        _ if HARMLESS.contains(&name) => {}
        _ if name.starts_with("-M") && !flag.is_for_dependencies() || name.starts_with("-K") => {
            refuse("accport knows of nothing like it for this compiler");
        }
        _ => return vec![flag],
    }
    gnu.iter().map(|name| Flag::plain(name)).collect()
}
