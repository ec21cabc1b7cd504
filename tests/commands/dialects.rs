//! OpenMP offload and the PGI Accelerator model, beyond what the corpus shows.

use crate::SUM_FORTRAN;
use crate::support::Folder;

fn subroutine(directives: &str, statement: &str) -> String {
    format!("subroutine f(a, t)\nreal a(9), t\n{directives}\ndo i = 1, 9\n{statement}\nend do\nend\n")
}

#[test]
fn both_spellings_give_the_same_kernels() {
    let openmp = SUM_FORTRAN.replace("!$acc parallel loop", "!$omp target teams distribute parallel do simd");
    let folder = Folder::with(&[("acc/sum.f90", SUM_FORTRAN), ("omp/sum.f90", &openmp)]);
    let kernels = |name: &str| {
        let script = format!("accport translate {name} -o {name}-out --target cuda >&2; grep -v '^//' {name}-out/*.cu");
        folder.run(&script).exits(0).stdout
    };
    assert!(kernels("acc").contains("__global__"));
    assert_eq!(kernels("acc"), kernels("omp"));
}

#[test]
fn host_threads_and_the_device_routines_work_beside_offload() {
    let program = "program both
  use omp_lib
  integer :: threads, total
  logical :: on_host
  threads = 0
  total = 0
  !$omp parallel num_threads(3) reduction(+:threads)
  threads = threads + 1
  !$omp end parallel
  call omp_set_default_device(1)
  !$omp target teams loop reduction(+:total)
  do i = 1, 100
    total = total + i
  end do
  !$omp target map(from: on_host)
  on_host = omp_is_initial_device()
  !$omp end target
  print '(4(i0,1x),l1)', threads, total, omp_get_num_devices(), omp_get_default_device(), on_host
end
";
    let folder = Folder::with(&[("both.f90", program)]);
    let run = folder.run("accport wrap --target cpu gfortran -fopenmp both.f90 -o both; ./both").exits(0);
    assert_eq!(run.stdout, "3 5050 2 1 F\n");
}

#[test]
fn what_has_no_faithful_meaning_is_refused_by_name() {
    let target = "!$omp target teams distribute parallel do";
    for (directives, statement, cause) in [
        (format!("{target} linear(t)"), "t = a(i)", "`linear`"),
        (format!("{target} lastprivate(i)"), "a(i) = 0", "the index"),
        (format!("{target} device(ancestor: 1)"), "a(i) = 0", "ancestor"),
        (target.to_owned(), "!$omp parallel do firstprivate(t)\ndo j = 1, 2\nt = j\nend do", "does not change"),
        (format!("{target} map(mapper(m), to: a)"), "a(i) = 0", "`mapper`"),
        (format!("{target} defaultmap(alloc)"), "a(i) = 0", "`defaultmap(alloc)`"),
        (format!("!$omp task depend(out: t)\nt = 1\n!$omp end task\n{target} depend(in: t)"), "a(i) = t", "taskwait"),
        (target.to_owned(), "!$omp atomic seq_cst\nt = t + 1", "`seq_cst`"),
        (target.to_owned(), "!$omp parallel private(t)\nt = 1\n!$omp end parallel", "its own `t`"),
        (target.to_owned(), "!$omp parallel num_threads(2)\na(i) = 1\n!$omp end parallel", "`num_threads`"),
        ("!$omp requires unified_shared_memory".to_owned(), "a(i) = 0", "memory of its own"),
        ("!$omp declare target(t)".to_owned(), "a(i) = 0", "move it to a module"),
    ] {
        let folder = Folder::with(&[("f.f90", &subroutine(&directives, statement))]);
        folder.run("accport check f.f90").exits(1).says("unsupported-dialect").says(cause);
    }
}

#[test]
fn a_variant_of_a_device_routine_is_refused() {
    let source = "int on_device(void) { return 1; }
#pragma omp declare variant(on_device) match(device = {kind(nohost)})
int where(void) { return 0; }
void f(int *a) {
#pragma omp target map(a[0:1])
  a[0] = where();
}
";
    Folder::with(&[("f.c", source)]).run("accport check f.c").exits(1).says("`declare variant`").says("f.c:2:");
}

#[test]
fn offload_in_another_language_is_not_dropped() {
    let folder = Folder::with(&[("f.cpp", "void f() {\n#pragma omp target\n;\n}\n"), ("sum.f90", SUM_FORTRAN)]);
    folder.run("accport check .").exits(1).says("unsupported-language").says("f.cpp:2");
}

#[test]
fn explain_says_what_a_bare_region_inferred() {
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/corpus/dialects/pgi-fortran/main.f");
    let run = Folder::with(&[]).run_with(r#"accport explain "$1""#, [source]).exits(0);
    run.says("loop over i runs in parallel").says("total is a sum").says("others write to `run`");
}

#[test]
fn openacc_wins_unless_told_otherwise() {
    let source = subroutine("!$omp target teams distribute\n!$acc serial loop", "a(i) = 0");
    let folder = Folder::with(&[("f.f90", &source)]);
    folder.run("accport explain f.f90").exits(0).says("runs in order");
    folder.run("accport explain -DACCPORT_PREFER_OPENMP f.f90").exits(0).says("runs in parallel");
}

#[test]
fn advice_keeps_to_the_dialect() {
    let source =
        subroutine("!$omp target enter data map(to: a)\n!$omp target loop", "a(i) = 0\nend do\ndo i = 1, 9\nt = a(i)");
    Folder::with(&[("f.f90", &source)]).run("accport check f.f90").says("`!$omp target update from(a)`");
}

#[test]
fn an_option_settles_the_bounds_that_accesses_do_not() {
    let source = r#"#include <stdio.h>
int main(void) {
  int store[5] = {0}, *a = store, n = 4;
#pragma acc region for copy(a[0:n-1])
  for (int i = 0; i < n; i++) if (i < 2) a[i] = 1;
  printf("%d\n", a[1]);
}
"#;
    let folder = Folder::with(&[("a.c", source)]);
    folder.run("accport check a.c").exits(1).says("ambiguous-subarray").says("-DACCPORT_PGI_BOUNDS=last");
    for (meaning, bytes) in [("last", "bytes=16"), ("length", "bytes=12")] {
        let script =
            format!("accport wrap --target cpu gcc -DACCPORT_PGI_BOUNDS={meaning} a.c -o a; ACCPORT_NOTIFY=1 ./a");
        folder.run(&script).exits(0).says(bytes);
    }
}
