//! Mistakes that the runtime of a verifying build names: races between queues, bad subscripts and stale copies.

use crate::support::Folder;

const VERIFY: &str = "accport verify --target cpu --no-fma --kernel-flags -O0";

/// Takes its steps from its arguments. Each is a letter, a queue, and the first and last element.
const STEPS: &str = r#"#include <openacc.h>
#include <stdio.h>
static double a[64], b[64];
static void step(char what, int queue, int first, int last) {
  if (what == 'f') {
#pragma acc parallel loop present(a) async(queue)
    for (int i = first; i <= last; i++) a[i] += i + 1;
  } else if (what == 'u') {
#pragma acc parallel loop present(a, b) async(queue)
    for (int i = first; i <= last; i++) b[i] = 2 * a[i];
  } else if (what == 'h') {
#pragma acc parallel loop present(a) async(queue)
    for (int i = first; i <= last; i++) {
#pragma acc atomic
      a[0] += 1;
    }
  } else if (what == 'd') {
#pragma acc update self(a[first:last - first + 1]) async(queue)
  } else if (what == 's') {
    a[first] = 7;
#pragma acc update device(a[first:1]) async(queue)
  } else if (what == 'r') {
    printf("%d\n", a[first] < 0);
  } else if (what == 'w') {
    acc_wait_async(first, queue);
  } else if (what == 't') {
    while (!acc_async_test(queue)) {}
  }
}
int main(int count, char** words) {
#pragma acc enter data copyin(a, b)
  for (int k = 1; k < count; k++) {
    char what;
    int queue, first = 0, last = 63;
    sscanf(words[k], "%c%d,%d,%d", &what, &queue, &first, &last);
    step(what, queue ? queue : acc_async_sync, first, last);
  }
#pragma acc wait
}
"#;

#[test]
fn missing_waits_are_named() {
    let folder = Folder::with(&[("a.c", STEPS)]);
    folder.run("accport wrap --verify --target cpu --kernel-flags -O0 gcc a.c").exits(0);
    let run = |steps: &str| folder.run(&format!("ACCPORT_WATCH_HOST=1 ./a.out {steps}"));
    for (steps, status, message) in [
        ("f1 u2,5", 1, "a.c:9: error: queue 2 uses 'a' at a[5] while queue 1 still changes it (a.c:6); a `wait(1)`"),
        ("u1 f2,9", 1, "a.c:6: error: queue 2 changes 'a' at a[9] while queue 1 still uses it (a.c:9)"),
        ("f1,0,8 f2,8", 1, "queue 2 changes 'a' at a[8] while queue 1 still changes it"),
        ("f1 d2", 1, "a.c:18: error: queue 2 uses 'a[first:last - first + 1]' while queue 1 still changes it as 'a'"),
        ("s1,3 u2", 1, "queue 2 uses 'a' at a[3] while queue 1 still changes it as 'a[first:1]' (a.c:21)"),
        ("f1 w2,1 f1 u2", 1, "queue 2 uses 'a'"),
        ("h1 u2", 1, "queue 2 uses 'a' at a[0]"),
        ("f1 u0", 0, "a.c:9: warning: this directive uses 'a' at a[0] while queue 1 still changes it"),
        ("f1 d1 r0,4", 0, "a.c:23: warning: the host uses 'a[first:last - first + 1]' before the asynchronous copy"),
        ("f0 d0,0,9 r0,10", 0, "a.c:23: warning: the host uses a stale copy of 'a' after the region at a.c:6"),
    ] {
        run(steps).exits(status).says(message);
    }
    for steps in [
        "f1,0,31 f2,32 u1,0,31 u2,32 d1,0,31 d2,32",
        "u1,0,9 u2,10",
        "f1 w2,1 w3,2 u3 w0,3 d0 r0",
        "f1 t1 u2",
        "h1 h2",
        "f1 d1 w0,1 r0",
        "f0 d0,0,9 r0,9",
        "f0 s0,5 r0,5",
    ] {
        let said = run(steps).exits(0).says("and agree").stderr;
        assert_eq!(said.lines().count(), 1, "{steps}: {said}");
    }
    folder.run(&format!("{VERIFY} a.c -- f1 u2")).exits(1).says("mistake: a.c:9: queue 2 uses 'a'");
    folder.run(&format!("{VERIFY} a.c -- f1 d1 r0")).exits(1).says("mistake: a.c:23: the host uses");
    folder.run(&format!("{VERIFY} a.c --allow missing-wait -- f1 d0")).exits(0).says("a `wait(1)` is missing");
}

#[test]
fn subscripts_are_checked_but_for_the_old_idioms() {
    let fortran = "subroutine slope(u, flat, open, v, n, reach)
  integer :: n, reach
  real :: u(0:n, 2), flat(n, 2, 2), open(1), v(n)
  !$acc parallel loop copyin(open(1:n))
  do i = 1, n
    v(i) = flat(4*i, 1, 1) + open(i) + u(i + reach, 2 - min(i, 1))
  end do
end
real :: u(0:5, 2) = 1, flat(20) = 2, v(5)
call slope(u, flat, flat(3), v, 5, command_argument_count())
end
";
    let c = "#include <stdlib.h>
int main(int count, char** words) {
  static int grid[4][6];
  int *list = calloc(8, sizeof *list), row = atoi(words[1]), item = atoi(words[2]);
#pragma acc parallel loop copy(grid, list[2:4])
  for (int i = 0; i < 1; i++) {
    const int* end = &grid[4][0];
    grid[i + 1][row] = grid[0][20] + end[-1];
    grid[3][i] = list[item] & 0;
  }
}
";
    let folder = Folder::with(&[("a.f90", fortran), ("b.c", c)]);
    let verify = |rest: &str| folder.run(&format!("{VERIFY} {rest}"));
    verify("a.f90").exits(0);
    verify("a.f90 -- x").exits(1).says("mistake: a.f90:6: u(6, 1) is out of bounds: 'u' has the bounds (0:5, 1:2)");
    verify("a.f90 --accept-mistakes -- x").exits(0).says("u(6, 1) is out of bounds");
    verify("b.c -- 5 5").exits(0);
    verify("b.c -- 6 5").exits(1).says("mistake: b.c:8: subscript 6 of 'grid[]' is out of bounds: the last is 5");
    verify("b.c -- 5 1").exits(1).says("b.c:9: list[1] is out of bounds: only list[2] to list[5] is on the device");
    verify("b.c -- 5 800000000").exits(1).says("different: b.c:9: list[800000000] is out of bounds");
}

#[test]
fn a_self_checking_build_warns_of_a_stale_copy_only_if_a_result_depends_on_it() {
    let program = "static void add(double* from, double* to) {
#pragma acc parallel loop present(from[0:8]) copyout(to[0:4])
  for (int i = 0; i < 4; i++) to[i] = from[i] + 1;
}
int main(int count, char** words) {
  double field[8] = {0}, sums[4];
#pragma acc enter data copyin(field)
  field[count > 1 ? 2 : 6] = 5;
  add(field, sums);
}
";
    let folder = Folder::with(&[("a.c", program)]);
    let quiet = folder.run("accport wrap --verify --target cpu --kernel-flags -O0 gcc a.c; ./a.out").exits(0);
    assert!(!quiet.stderr.contains("warning"), "{}", quiet.stderr);
    let run = folder.run("./a.out x").exits(0).says("(called from a.c:9)");
    run.says("a.c:2: warning: in execution 1, to[2] is computed from a stale copy of 'from' (the 'field' of a.c:7)");
}
