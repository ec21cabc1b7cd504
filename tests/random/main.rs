//! Compares random regions with the same statements run by the host compiler.
//!
//! `ACCPORT_RANDOM_SEEDS=FIRST..END` chooses the programs. `ACCPORT_RANDOM_WRITE=DIR` only writes them, with shapes
//! large enough for a GPU, to be run there with `accport verify --each --self-checking DIR`.

mod generator;
mod syntax;

use std::{env, fs, path::Path, process::Command};
use syntax::Language;

const PAIRS: usize = 8;
const SMALL: [[usize; 3]; 5] = [[0, 3, 2], [1, 1, 1], [70, 66, 2], [5, 130, 9], [150, 4, 0]];
const LARGE: [[usize; 3]; 2] = [[380, 370, 1], [9, 12, 300]];

fn write_programs(folder: &Path, shapes: &[[usize; 3]]) {
    let seeds = env::var("ACCPORT_RANDOM_SEEDS").unwrap_or("0..2".to_owned());
    let (first, end) = seeds.split_once("..").expect("seeds are given as FIRST..END");
    for seed in first.parse::<u64>().unwrap()..end.parse().unwrap() {
        let (language, extension) = if seed % 2 == 0 { (Language::C, "c") } else { (Language::Fortran, "f90") };
        fs::write(folder.join(format!("seed_{seed}.{extension}")), generator::program(language, seed, PAIRS, shapes))
            .unwrap();
    }
}

#[test]
fn random_regions_give_the_hosts_results() {
    if let Some(folder) = env::var_os("ACCPORT_RANDOM_WRITE") {
        eprintln!("skipped the comparison: only writing the programs");
        return write_programs(Path::new(&folder), &[&SMALL[..], &LARGE].concat());
    }
    let folder = tempfile::tempdir().unwrap();
    write_programs(folder.path(), &SMALL);
    // Threads that run backwards expose a missing barrier or a missed dependence.
    let output = Command::new(env!("CARGO_BIN_EXE_accport"))
        .args([
            "verify",
            "--each",
            "--self-checking",
            "--target",
            "cpu",
            "--kernel-flags=-O0",
            "-ffree-line-length-none",
        ])
        .arg(folder.path())
        .env("ACCPORT_CPU_ORDER", "reverse")
        .output()
        .unwrap();
    let printed = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned()).concat();
    assert!(output.status.success(), "{printed}\nthe programs are in {}", folder.keep().display());
}
