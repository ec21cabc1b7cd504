//! Words the checks' advice in OpenMP. One OpenACC directive would make accport read the whole file for those.

use crate::ir::Diagnostic;

const SPELLINGS: [(&str, &str); 16] = [
    ("acc update self(", "omp target update from("),
    ("acc update device(", "omp target update to("),
    ("acc enter data", "omp target enter data"),
    ("acc data", "omp target data"),
    ("acc atomic", "omp atomic"),
    ("acc loop independent", "omp loop"),
    ("acc loop", "omp loop"),
    ("`copy`, `copyout` or `update self`", "`map(from:)` or `target update from`"),
    ("`copy(", "`map(tofrom: "),
    ("`copyin(", "`map(to: "),
    ("`copy`", "`map(tofrom:)`"),
    ("`copyin`", "`map(to:)`"),
    ("`copyout`", "`map(from:)`"),
    ("`create`", "`map(alloc:)`"),
    ("in `parallel` and `serial`,", "in `target`,"),
    ("a `data` construct", "a `target data` construct"),
];

pub fn advise_in_openmp(diagnostic: &mut Diagnostic) {
    for help in diagnostic.help.iter_mut().chain([&mut diagnostic.message]) {
        *help = SPELLINGS.iter().fold(std::mem::take(help), |text, (acc, omp)| text.replace(acc, omp));
    }
}
