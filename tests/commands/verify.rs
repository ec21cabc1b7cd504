//! `verify`.

use crate::support::Folder;
use crate::{MISSPELT, SUM_C, SUM_FORTRAN};

/// The host's copy of `a` is stale after the region, which only a real device shows. `{last}` uses it.
fn stale_copy(last: &str) -> String {
    format!(
        "#include <stdio.h>\n#include <time.h>
static void fill(double* a) {{
#pragma acc parallel loop present(a[0:8])
  for (int i = 0; i < 8; i++) a[i] = 0.5;
}}
int main(void) {{
  double a[8] = {{0}};
  clock_t start = clock();
#pragma acc enter data copyin(a)
  fill(a);
  {last}
}}
"
    )
}

#[test]
fn times_dates_and_random_numbers_do_not_matter() {
    let fortran =
        SUM_FORTRAN.replace("  total = 0\n", "  real :: r(2)\n  character(10) :: day, hour\n  total = 0\n").replace(
            "end program",
            "  call cpu_time(r(1))\n  call random_number(r(2))\n  call system_clock(i)\n  call date_and_time(day, hour)
  print *, r, i, day, hour\nend program",
        );
    let c = SUM_C.replace("<stdio.h>", "<stdio.h>\n#include <stdlib.h>\n#include <sys/time.h>\n#include <time.h>").replace(
        "  return",
        "  struct timeval a;\n  struct timespec b;\n  gettimeofday(&a, 0);\n  clock_gettime(CLOCK_MONOTONIC, &b);\n  srand(time(0));
  fprintf(stderr, \"%ld %ld %ld %d\\n\", a.tv_usec, b.tv_nsec, clock(), rand());\n  return",
    );
    let folder = Folder::with(&[("a.f90", &fortran), ("b.c", &c)]);
    folder.run("accport verify --target cpu a.f90").exits(0).says("target: cpu").says("equivalent");
    folder.run("accport verify --target cpu b.c").exits(0).says("the same 2 lines");
}

#[test]
fn a_real_difference_is_not_taken_for_a_time() {
    let folder = Folder::with(&[
        ("beside.c", &stale_copy(r#"printf("elapsed time %f s, total time %f s\n", 1e-6 * (clock() - start), a[3]);"#)),
        ("within.c", &stale_copy(r#"printf("seconds %f\n", a[3] + 1e-6 * (clock() - start));"#)),
        ("status.c", &stale_copy("return a[3] == 0.5 ? 0 : 3;")),
    ]);
    folder
        .run("accport verify --target cpu beside.c")
        .exits(1)
        .says("line 1 of standard output differs")
        .says("0.500000");
    folder.run("accport verify --target cpu within.c").exits(1).says("line 1 of standard output differs");
    folder.run("accport verify --target cpu status.c").exits(1).says("exited with status 3");
    folder.run("accport verify --target cpu beside.c --absolute-tolerance 0.6").exits(0).says("rounding in 1 number");
}

#[test]
fn both_runs_get_the_arguments_and_the_input() {
    let reading = SUM_C
        .replace("void", "int count, char** words")
        .replace("  int total = 0;", "  int total;\n  if (count != 2 || scanf(words[1], &total) != 1) return 9;");
    let folder = Folder::with(&[("a.c", &reading)]);
    folder.run("echo 7 | accport verify --target cpu a.c --keep kept -- %d").exits(0).says("equivalent");
    assert_eq!(folder.run("cat kept/{original,translated}/stdout").stdout, "5057\n5057\n");
}

#[test]
fn the_original_runs_on_the_host_whatever_it_asks() {
    let calls = "  int a[2] = {1, 2};\n  acc_set_device_type(acc_device_not_host);\n  acc_copyin(a, sizeof a);
#pragma acc serial present(a)\n  a[1] = total;\n  acc_copyout(a, sizeof a);\n  total = a[1];\n  printf";
    let folder = Folder::with(&[("a.c", &format!("#include <openacc.h>\n{}", SUM_C.replace("  printf", calls)))]);
    folder.run("accport verify --target cpu a.c").exits(0).says("equivalent");
}

#[test]
fn each_program_gets_its_own_verdict() {
    let folder = Folder::with(&[
        ("all/good/sum.c", SUM_C),
        ("all/idle.c", "int main(void) { return 0; }\n"),
        ("all/misspelt.c", MISSPELT),
        ("all/endless.c", &stale_copy("while (*(volatile double*)a != 0.5) {}")),
        ("all/unsteady.c", &format!("#include <unistd.h>\n{}", SUM_C.replace("\", total", "\", total + getpid()"))),
    ]);
    let run = folder.run("accport verify --each all --target cpu --time-limit 3").exits(1);
    let row = |name: &str| run.stdout.lines().find(|line| line.starts_with(name)).unwrap_or_default();
    for (name, verdict) in [
        ("all/good", "equivalent"),
        ("all/idle.c", "no kernel ran"),
        ("all/misspelt.c", "refused"),
        ("all/endless.c", "out of time"),
        ("all/unsteady.c", "from one run of the original to the next"),
        ("5 programs", "1 equivalent, 1 refused, 1 out of time, 2 inconclusive"),
    ] {
        assert!(row(name).contains(verdict), "{name} is not {verdict}:\n{}", run.stdout);
    }
}

#[test]
fn a_program_that_insists_on_a_device_is_judged_by_its_regions() {
    let insisting = |status: &str| {
        format!(
            "#include <openacc.h>\n{}",
            SUM_C.replace("return 0", &format!("return {status} acc_is_present(&total, 1)"))
        )
    };
    let folder = Folder::with(&[("a.c", &insisting("")), ("b.c", &insisting("!"))]);
    folder.run("accport verify --target cpu a.c").exits(0).says("passed").says("its output was not compared");
    folder.run("accport verify --target cpu b.c").exits(1).says("different: the translation exited with status 1");
}

#[test]
fn verdicts_are_written_as_junit() {
    let shouting = stale_copy(r#"printf("<%g> & \1\n", a[3]);"#);
    let folder = Folder::with(&[("all/a<b.c", SUM_C), ("all/stale.c", &shouting), ("all/misspelt.c", MISSPELT)]);
    folder.run("accport verify --each all --target cpu --junit report.xml").exits(1).says("3 programs");
    let report = folder.run("cat report.xml").says(r#"tests="3" failures="1" errors="1""#);
    let report = report.says(r#"name="all/a&#60;b.c""#).says(r#"<failure type="different" message="stale.c:12: "#);
    report.says("original:    &#60;0.5&#62; &#38; \u{fffd}\n").says(r#"<error type="refused""#);
}
