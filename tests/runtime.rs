//! Builds the programs of `tests/runtime/`, which use the runtime as generated code does, and runs them on `cpu`.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

/// Runs the tests' makefile with warnings as errors, and gives the folder that it built in.
fn make(target: &str, settings: &[&str]) -> PathBuf {
    let build = Path::new(env!("CARGO_TARGET_TMPDIR")).join("runtime").join(target);
    let output = Command::new("make")
        .current_dir(env!("CARGO_MANIFEST_DIR"))
        .env_remove("MAKEFLAGS")
        .args(["-j2", "-f", "tests/runtime/Makefile", "FC=gfortran", "FFLAGS=-O3 -std=f2018 -Wall -Werror"])
        .args([format!("ACCPORT_TARGET={target}"), format!("ACCPORT_BUILD={}", build.display())])
        .args(settings)
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    build
}

static CPU: LazyLock<PathBuf> = LazyLock::new(|| make("cpu", &[]));

/// Runs a program and its argument with these `NAME=value` settings. Gives all that it printed.
#[track_caller]
fn run(command: &str, settings: &str, status: i32) -> String {
    let mut words = command.split(' ');
    let output = Command::new(CPU.join(words.next().unwrap()))
        .args(words)
        .envs(settings.split_whitespace().map(|setting| setting.split_once('=').unwrap()))
        .output()
        .unwrap();
    let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert_eq!(output.status.code(), Some(status), "{settings} {command}:\n{printed}");
    printed
}

#[track_caller]
fn assert_says(printed: &str, parts: &[&str]) {
    for part in parts {
        assert!(printed.contains(part), "no `{part}` in:\n{printed}");
    }
}

fn or_skip(tool: &str, path: Option<String>) -> Option<String> {
    if path.is_none() {
        // The test harness would hide what `eprintln` prints.
        writeln!(std::io::stderr(), "skipped: {tool} is not installed").unwrap();
    }
    path
}

/// The path of a GPU compiler, as `accport doctor` reports it.
fn gpu_compiler(name: &str) -> Option<String> {
    let report = Command::new(env!("CARGO_BIN_EXE_accport")).arg("doctor").output().unwrap().stdout;
    let report = String::from_utf8_lossy(&report);
    let path = report.lines().find_map(|line| line.strip_prefix(name)?.split_whitespace().next());
    or_skip(name, path.filter(|path| path.starts_with('/')).map(str::to_owned))
}

#[test]
fn regions_compute_the_right_values() {
    for settings in [
        "ACCPORT_WARP_SIZE=32",
        "ACCPORT_WARP_SIZE=64",
        "ACCPORT_CPU_SERIAL=1",
        "ACCPORT_WARP_SIZE=32 ACCPORT_CPU_ORDER=reverse ACCPORT_COPY_THREADS=1 ACCPORT_CHAINS=0",
        "ACCPORT_WARP_SIZE=64 ACCPORT_CPU_ORDER=reverse ACCPORT_COPY_THREADS=5 ACCPORT_POOL_BYTES=0",
    ] {
        assert_eq!(run("regions", settings, 0), "ok\n");
    }
}

#[test]
fn host_threads_share_a_device() {
    assert_eq!(run("regions threads", "", 0), "ok\n");
}

#[test]
fn launches_that_are_held_back_run_when_a_clock_is_read_or_the_program_pauses() {
    assert_eq!(run("regions ahead", "", 0), "ok\n");
}

#[test]
fn the_api_works_from_c_and_fortran() {
    assert_eq!(run("api_c", "", 0), "ok\n");
    assert_eq!(run("fortran/api_fortran", "", 0), "ok\n");
}

#[test]
fn the_api_works_with_flang() {
    let flang = ["flang-new-19", "flang-new", "flang"].into_iter().find(|name| which::which(name).is_ok());
    let Some(flang) = or_skip("flang", flang.map(str::to_owned)) else { return };
    make("cpu", &[&format!("FC={flang}"), "FFLAGS=", &format!("ACCPORT_FORTRAN_BUILD={}/flang", CPU.display())]);
    assert_eq!(run("flang/api_fortran", "", 0), "ok\n");
}

#[test]
fn the_api_works_with_long_default_integers() {
    let folder = format!("ACCPORT_FORTRAN_BUILD={}/long", CPU.display());
    make("cpu", &["FFLAGS=-fdefault-integer-8", "ACCPORT_FFLAGS=-fdefault-integer-8", &folder]);
    assert_eq!(run("long/api_fortran", "", 0), "ok\n");
}

#[test]
fn the_programs_link_for_cuda() {
    let Some(nvcc) = gpu_compiler("nvcc") else { return };
    assert!(make("cuda", &[&format!("NVCC={nvcc}"), "ACCPORT_ARCH=sm_90"]).join("regions").exists());
}

#[test]
fn the_programs_link_for_hip() {
    let Some(hipcc) = gpu_compiler("hipcc") else { return };
    let settings = [&format!("HIPCC={hipcc}"), "HIP_PLATFORM=amd", "ACCPORT_ARCH=gfx90a"];
    assert!(make("hip", &settings).join("regions").exists());
}

#[test]
fn failures_name_the_variable_and_the_place() {
    let cases: [(&str, &[&str]); 13] = [
        ("absent", &["solver.c:20: error: 'a' ([10:20], 160 bytes", "is not present on device 0"]),
        ("unbounded", &["solver.c:20: error: 'a'", "its size is not known"]),
        ("partly", &["solver.c:20: error: 'a' ([20:20]", "only partly present", "mapped at solver.c:10"]),
        ("neighbour", &["solver.c:20: error: 'a'", "only partly present"]),
        ("gaps", &["'a' (shape (9)", "only partly present"]),
        ("pieces", &["'a' (shape (10, 10)", "only partly present"]),
        ("array", &["'a' (bounds (0:9, -4:5)", "is not present"]),
        ("kind", &["has elements of 8 bytes, but was translated for 4"]),
        ("memory", &["solver.c:10: error: out of memory on device 0: 'a' ([0:1099511627776]"]),
        ("device", &["acc_set_device_num: error: there is no device 99"]),
        ("undeclared", &["'tables::weights' is used by device code"]),
        ("barrier", &["wait at a barrier that the others never reach"]),
        ("stack", &["solver.f90:31: error: 'work' does not fit", "ACCPORT_STACK_BYTES"]),
    ];
    for (failure, parts) in cases {
        assert_says(&run(&format!("regions {failure}"), "", 1), parts);
    }
    assert_says(&run("fortran/api_fortran unattached", "", 1), &["api.f90:1: error:", "is not attached"]);
}

#[test]
fn device_code_prints_and_stops() {
    assert_eq!(run("regions print", "", 0), "printed 42\nok\n");
    assert_says(&run("regions stop", "", 3), &["printed 42\nSTOP 3\n", "solver.f90:32"]);
    run("regions stack", "ACCPORT_STACK_BYTES=8M", 0);
}

#[test]
fn the_pool_gives_memory_back_when_it_runs_out() {
    run("regions trim", "ACCPORT_CPU_MEMORY=72M ACCPORT_POOL_BYTES=1G", 0);
}

#[test]
fn the_environment_chooses_the_device() {
    for (settings, device) in [
        ("", "device 0"),
        ("ACC_DEVICE_NUM=1", "device 1"),
        ("OMPI_COMM_WORLD_LOCAL_RANK=3", "device 1"),
        ("SLURM_LOCALID=1 ACC_DEVICE_NUM=0", "device 0"),
    ] {
        assert_says(&run("regions number", settings, 0), &[device]);
    }
    assert_says(&run("regions type", "ACC_DEVICE_TYPE=HOST", 0), &["type 2"]);
    assert_says(&run("regions type", "ACC_DEVICE_TYPE=abacus", 1), &["'abacus' is not a device type"]);
    assert_says(&run("regions type", "ACC_DEVICE_NUM=two", 1), &["ACC_DEVICE_NUM is 'two'"]);
    assert_says(&run("regions type", "ACC_DEVICE_NUM=2", 1), &["there is no device 2"]);
}

#[test]
fn launches_and_transfers_can_be_traced_and_timed() {
    let (launch, upload) = ("accport: launch check.h:1 device=0", "upload check.h:1 device=0 queue=sync variable=a");
    assert_eq!(run("regions trace", "", 0), "ok\n");
    assert_says(&run("regions trace", "ACCPORT_NOTIFY=1", 0), &[launch, upload, "download check.h:1"]);
    let launches = run("regions trace", "NV_ACC_NOTIFY=1", 0);
    assert!(launches.contains(launch) && !launches.contains(upload), "{launches}");

    let report = run("regions trace", "NV_ACC_TIME=1", 0);
    let row: Vec<_> = report.lines().find(|line| line.contains("check.h:1")).unwrap().split_whitespace().collect();
    assert_eq!((&row[2..4], &row[9..11]), (&["1", "1"][..], &["800", "800"][..]), "{report}");
}
