//! The generated code of a few programs, so that every change to it is reviewed. `cargo insta review` accepts one.

use crate::support::Folder;
use std::path::Path;

#[test]
fn generated_code() {
    for program in [
        "examples/plate.f90",
        "corpus/data/async-chunk-pipeline",
        "corpus/languages/fixed-form-labelled-loops",
        "corpus/loops/c-routine-vector-across-files",
    ] {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(program);
        let patch = Folder::with(&[]).run_with(r#"accport diff "$1""#, [&path]).exits(0).stdout;
        insta::assert_snapshot!(path.file_stem().unwrap().to_str(), patch, program);
    }
}
