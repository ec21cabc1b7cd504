//! Compares random programs, translated, with the host compiler's build of them. See docs/testing.md.

mod generate;
mod language;
mod reduce;
#[path = "../support/mod.rs"]
mod support;

use generate::Program;
use rayon::prelude::*;
use std::collections::BTreeSet;
use std::ops::Range;
use std::{env, fs, path::Path};
use support::Folder;

const USUAL_SEEDS: Range<u64> = 0..40;

/// They prove that a program is valid, so that a difference is accport's fault.
const SANITISERS: &str = "-fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all";

/// What `explain` says of each schedule and optimisation.
const REMARKS: [&str; 16] = [
    "this loop moves inside",
    "with lines of",
    "that load before they store",
    "across each team's threads",
    "fused with the nest",
    "in tiles, with",
    "across threads, with",
    "that share their inner loops",
    "prefetching",
    "tallying",
    "points a thread",
    "one team, chosen at launch",
    "the host goes on meanwhile",
    "launching the kernels inside it",
    "for overlap at launch",
    "reduction over the threads of each team",
];

fn seeds() -> Range<u64> {
    let Ok(seeds) = env::var("ACCPORT_RANDOM_SEEDS") else { return USUAL_SEEDS };
    let (first, end) = seeds.split_once("..").expect("seeds are given as FIRST..END");
    first.parse().unwrap()..end.parse().unwrap()
}

fn whole(seed: u64) -> Program {
    generate::program(seed, &BTreeSet::new())
}

/// What `compare` says, if the two builds do not agree.
fn failure(program: &Program, reference_flags: &str) -> Option<String> {
    let folder = Folder::with(&[(&program.file_name, &program.text)]);
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/random/compare");
    let run = folder.run_with(r#"REFERENCE_FLAGS=$3 "$1" "$2""#, [script, &program.file_name, reference_flags]);
    (run.status != 0).then(|| run.stdout + &run.stderr)
}

#[test]
fn random_programs_give_the_hosts_results() {
    if let Some(folder) = env::var_os("ACCPORT_RANDOM_WRITE") {
        eprintln!("skipped the comparison: only writing the programs");
        return seeds().map(whole).for_each(|one| fs::write(Path::new(&folder).join(one.file_name), one.text).unwrap());
    }
    let report = |seed| {
        let program = whole(seed);
        let plain = failure(&program, "")?;
        Some(failure(&program, SANITISERS).unwrap_or(plain))
    };
    let failures: Vec<String> = seeds().into_par_iter().filter_map(report).collect();
    assert!(failures.is_empty(), "{}\nACCPORT_RANDOM_REDUCE=SEED shrinks a program", failures.join("\n"));
}

#[test]
#[ignore = "a tool: set ACCPORT_RANDOM_REDUCE to the seed of a program that fails"]
fn reduce() {
    let seed = env::var("ACCPORT_RANDOM_REDUCE").expect("ACCPORT_RANDOM_REDUCE is set").parse().unwrap();
    let kind = |program: &Program| failure(program, "").and_then(|text| Some(text.lines().next()?.to_owned()));
    let wanted = kind(&whole(seed)).expect("the program fails");
    let smallest = reduce::smallest(seed, |program| kind(program).as_ref() == Some(&wanted));
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(&smallest.file_name);
    fs::write(&path, &smallest.text).unwrap();
    println!("{}written to {}", failure(&smallest, SANITISERS).unwrap_or_default(), path.display());
}

#[test]
fn the_usual_seeds_reach_every_optimisation() {
    let folder = Folder::with(&[]);
    // accport looks through a program's neighbours, so each has a folder of its own.
    USUAL_SEEDS.map(whole).for_each(|program| folder.write(&format!("{0}/{0}", program.file_name), program.text));
    for extension in ["c", "f90"] {
        let script =
            format!("for program in ./*/*.{extension}; do accport explain -ffree-line-length-none $program; done");
        REMARKS.into_iter().fold(folder.run(&script).exits(0), |run, remark| run.says(remark));
    }
}
