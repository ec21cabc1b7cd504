//! Holds every program of `corpus/` to the same laws. `cargo test --test corpus NAME` runs those of one.

mod support;

use libtest_mimic::{Arguments, Trial};
use std::fs;
use std::path::{Path, PathBuf};
use support::Folder;

/// One command for each source, as a makefile would, so that a callee may be compiled after its caller.
const BUILD: &str = r#"
    linker=$cc
    for source in "$1"/*; do
      case $source in
        *.c) compiler=$cc ;;
        *.[fF] | *.[fF]90 | *.for) compiler=$fc linker=$fc ;;
        *) continue ;;
      esac
      accport wrap --target "$target" $mode --kernel-flags "$kernel_flags" "$compiler" $level -c "$source"
    done
    accport wrap --target "$target" "$linker" *.o -o program -lm
"#;
const STRICT: &str = "-Wall -Wextra -Werror";

fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
}

fn build(program: &Path, settings: &str) -> Folder {
    let folder = Folder::with(&[]);
    folder
        .run_with(&format!("fc=gfortran cc=gcc mode= level=-O3 kernel_flags='{STRICT}' {settings}; {BUILD}"), [program])
        .exits(0);
    folder
}

fn prints_ok(folder: &Folder, warp_size: u32) {
    let run = folder.run(&format!("ACCPORT_WARP_SIZE={warp_size} timeout 300 ./program")).exits(0);
    assert_eq!(run.stdout.lines().last().map(str::trim), Some("ok"), "at warp size {warp_size}:\n{}", run.stdout);
}

fn on_cpu(program: &Path) {
    Folder::with(&[]).run_with(r#"accport check "$1""#, [program]).exits(0).says("checked");
    let optimised = build(program, "target=cpu");
    prints_ok(&optimised, 32);
    prints_ok(&optimised, 64);
    prints_ok(&build(program, "target=cpu level=-O0"), 32);
    // No region may be found to differ from its statements.
    prints_ok(&build(program, "target=cpu mode=--verify kernel_flags=-O0"), 32);
}

/// Three threads leave the shares of most loops unequal.
fn on_cores(program: &Path) {
    let run = build(program, "target=cpu mode=--multicore").run("ACCPORT_CPU_THREADS=3 timeout 300 ./program").exits(0);
    assert_eq!(run.stdout.lines().last().map(str::trim), Some("ok"), "{}", run.stdout);
}

/// The whole corpus as one tree, built by the makefile that `translate` writes.
fn as_kept_tree(corpus: &Path, programs: usize) {
    let script = r#"accport translate "$1" -o out >&2; cd out; PATH=${PATH#*:}
        make -sj2 TARGET=cpu FFLAGS=-O0 CFLAGS=-O0 KERNEL_FLAGS=-O0 >&2
        for program in $(find . -maxdepth 1 -type f -executable); do timeout 300 "$program" | tail -n 1; done"#;
    let run = Folder::with(&[]).run_with(script, [corpus]).exits(0);
    assert_eq!(run.stdout.split_whitespace().collect::<Vec<_>>(), vec!["ok"; programs]);
}

/// The first of a compiler's names that is installed.
fn installed(name: &str) -> Option<String> {
    let versioned = (19..=23).rev().flat_map(|version| [format!("{name}-{version}"), format!("{name}-new-{version}")]);
    versioned.chain([name.to_owned()]).find(|name| which::which(name).is_ok())
}

fn main() {
    let doctor = Folder::with(&[]).run("accport doctor").stdout;
    let lacks = |tool: &str| doctor.lines().any(|line| line.starts_with(tool) && line.contains("not found"));
    let llvm = installed("flang").zip(installed("clang")).map(|(fc, cc)| format!("target=cpu fc={fc} cc={cc}"));

    let corpus = Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus");
    let programs: Vec<_> =
        entries(&corpus).iter().filter(|topic| topic.is_dir()).flat_map(|topic| entries(topic)).collect();
    let (tree, count) = (corpus.clone(), programs.len());
    let mut trials = vec![Trial::test("tree", move || {
        as_kept_tree(&tree, count);
        Ok(())
    })];
    for program in programs {
        let name = program.strip_prefix(&corpus).unwrap().display();
        let mut add = |law: &str, is_skipped: bool, check: Box<dyn FnOnce(&Path) + Send>| {
            let program = program.clone();
            let test = move || {
                check(&program);
                Ok(())
            };
            trials.push(Trial::test(format!("{law}::{name}"), test).with_ignored_flag(is_skipped));
        };
        add("cpu", false, Box::new(on_cpu));
        add("multicore", false, Box::new(on_cores));
        let settings = llvm.clone().unwrap_or_default();
        add("llvm", llvm.is_none(), Box::new(move |program| prints_ok(&build(program, &settings), 64)));
        let cuda = "target=cuda kernel_flags='-Werror all-warnings'; export ACCPORT_ARCH=sm_90";
        add("cuda", lacks("nvcc"), Box::new(move |program| drop(build(program, cuda))));
        add("hip", lacks("hipcc"), Box::new(|program| drop(build(program, "target=hip; export ACCPORT_ARCH=gfx90a"))));
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}
