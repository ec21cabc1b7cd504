//! `verify` and `wrap --verify`, region by region.

use crate::support::Folder;

/// Prints nothing that depends on its regions, which are on lines 8, 14 and 19.
const THREE_REGIONS: &str = "program silent
  implicit none
  real(8) :: a(-2:40, 3), b(-2:40, 3), total
  integer :: i, j, marks(7)
  a = 1.25d0; b = 0; marks = 0; total = 0
  !$acc data copy(a, b, marks)
  do j = 1, 3
    !$acc parallel loop
    do i = -2, 40
      b(i, j) = a(i, j) * 3 + i
      if (i == 17 .and. j == 2) b(i, j) = -5
    end do
  end do
  !$acc parallel loop reduction(+:total)
  do i = -2, 39
    total = total + b(i, 1) / 7
  end do
  if (total > huge(total)) print *, total
  !$acc kernels
  marks(2:6) = 11
  !$acc end kernels
  !$acc end data
  print '(a)', 'done'
end program
";

const SABOTEUR: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/commands/saboteur");

#[test]
fn planted_faults_are_found_in_their_own_regions() {
    let folder = Folder::with(&[("a.f90", THREE_REGIONS)]);
    let verify = |fault: &str, options: &str| {
        // The macro keeps one fault's kernels from being taken out of the cache for another.
        let flags = r#"--kernel-flags "-O0 -DFAULT=$(cksum <<< "$1" | tr -d ' ')""#;
        folder.run_with(
            &format!("FAULT=$1 CXX=$2 accport verify --target cpu --no-fma a.f90 {flags} {options}"),
            [fault, SABOTEUR],
        )
    };
    verify("", "").exits(0).says("5 executions of 3 regions agreed");
    verify("s/i == 17/false/", "")
        .exits(1)
        .says("different: a.f90:8: in execution 2, b(17, 2) is 20.75 on the device, but -5 in the original")
        .says("1 of 129 elements of 'b' differ, by up to 25.8");
    verify("s/-2, 39/-2, 38/", "").exits(1).says("a.f90:14: in execution 1, total is");
    verify("s/= 11;/= 12;/", "").exits(1).says("a.f90:19: in execution 1, marks(2) is 12").says("5 of 7 elements");
    verify("s/= -5.0;/= __builtin_nan(\"\");/", "").exits(1).says("b(17, 2) is nan on the device");
    let slightly = "s/= -5.0;/= -5.000000001;/";
    verify(slightly, "").exits(1).says("a.f90:8");
    verify(slightly, "--tolerance 1e-9").exits(0).says("rounding in");
    verify(slightly, "--ulps 2e6").exits(0).says("rounding in");
}

/// `steps` are the statements of `main`, whose routines are in another file.
fn across_files(steps: &str) -> Folder {
    let kernels = "void fill(int n, double* heat) {
#pragma acc parallel loop present(heat[0:n])
  for (int i = 0; i < n; i++) heat[i] = i;
}
void twice(int n, double* heat, double* more) {
#pragma acc parallel loop present(heat[0:n]) copyout(more[0:n])
  for (int i = 0; i < n; i++) more[i] = 2 * heat[i];
}
void fetch(int n, double* heat) {
#pragma acc update self(heat[0:n]) async
}
void send(int n, double* heat) {
#pragma acc enter data copyin(heat[0:n])
}
void reserve(int n, double* heat) {
#pragma acc enter data create(heat[0:n])
}
void smooth(int n, double* heat, double* more) {
#pragma acc parallel loop present(heat[0:n]) copyout(more[0:n])
  for (int i = 0; i < n; i++) more[i] = heat[i] + heat[i + 1];
}
";
    let main = format!(
        "#include <stdio.h>
#include <stdlib.h>
void fill(int, double*), twice(int, double*, double*), fetch(int, double*), send(int, double*), reserve(int, double*);
void smooth(int, double*, double*);
static double a[9] = {{1, 1, 1, 1}}, b[9], c[9];
int main(void) {{
  send(9, c), fill(9, c);
  {steps};
  printf(\"%g %g\\n\", a[3], b[3]);
}}
"
    );
    Folder::with(&[("kernels.c", kernels), ("main.c", &main)])
}

#[test]
fn data_mistakes_are_named_by_variable_and_line() {
    for (steps, message) in [
        ("send(9, a), fill(9, a)", "main.c:9: the host uses a stale copy of 'heat' after the region at kernels.c:2"),
        ("send(9, a), a[3] = 7, twice(9, a, b)", "different: kernels.c:6: this region reads a stale copy of 'heat'"),
        (
            "send(9, a), fill(9, a), fetch(9, a)",
            "main.c:9: the host uses 'heat[0:n]' before the asynchronous copy at kernels.c:10",
        ),
        ("reserve(9, a), twice(9, a, b)", "different: kernels.c:16: this directive gives 'heat[0:n]' device memory"),
        ("fill(9, a)", "kernels.c:2: error: 'heat[0:n]'"),
        ("send(10, a)", "different: kernels.c:13: 'heat[0:n]' ([0:10], 80 bytes"),
        ("send(10, calloc(9, 8))", "runs 8 bytes past the end of its allocation of 72 bytes"),
        ("send(9, a), smooth(9, a, b)", "kernels.c:19: in execution 1, more[8] is computed from an element of 'heat'"),
    ] {
        across_files(steps).run("accport verify --target cpu --kernel-flags -O0 .").exits(1).says(message);
    }
    across_files("send(9, a), twice(9, a, b)").run("accport verify --target cpu --kernel-flags -O0 .").exits(0);
}

#[test]
fn a_self_checking_build_stops_at_a_race_and_at_a_write_outside_a_section() {
    let racy = "int main(int count, char** words) {
  static int next[600], sums[600];
  for (int i = 0; i < 600; i++) next[i] = 599 - i, sums[i] = i;
#pragma acc parallel loop
  for (int i = 0; i < 600; i++) sums[next[i] % 7] = i;
}
";
    let outside = "subroutine clear(a, last)
  integer :: a(10), last, i
  !$acc parallel loop copy(a(1:5))
  do i = 1, last
    a(i) = 0
  end do
end
program main
  integer :: a(10) = 1
  call clear(a, 6)
end
";
    let folder = Folder::with(&[("racy.c", racy), ("outside.f90", outside)]);
    let run =
        |command: &str| folder.run(&format!("accport wrap --verify --target cpu {command} -o program; ./program"));
    run("gcc racy.c").exits(1).says("racy.c:4: error: in execution 1, sums[");
    run("gfortran outside.f90")
        .exits(1)
        .says("outside.f90:3")
        .says("writes a(6), but only a(1) to a(5) is on the device");
}

#[test]
fn rounding_passes_and_what_cannot_be_compared_is_named() {
    let program = r#"#include <stdio.h>
int main(void) {
  static float terms[300000];
  float sum = 0;
  int tickets[64], next = 0;
  register int i = -1;
#pragma acc parallel loop reduction(+:sum) create(terms)
  for (i = 0; i < 300000; i++) sum += terms[i] = 0.1f;
#pragma acc parallel loop copy(next)
  for (i = 0; i < 64; i++) {
#pragma acc atomic capture
    tickets[i] = next++;
  }
  printf("%d %g %d\n", i, terms[0], sum > 0);
}
"#;
    Folder::with(&[("a.c", program)])
        .run("accport wrap --verify --target cpu gcc -O2 a.c; ./a.out")
        .exits(0)
        .says("-1 0 1\n")
        .says("a.c:9: note: not compared in 1 of 1 executions: some results depend on the order of its atomics")
        .says("1 of 2 executions of regions were compared with the original, and agree");
}

#[test]
fn magnified_rounding_is_no_difference() {
    let program = "program main
  real(8) :: sum, noise(1)
  integer :: i
  !$acc kernels
  sum = 0
  do i = 1, 5000
    sum = sum + 0.1d0
  end do
  noise(1) = 1 / (sum - 500.00000000001d0)
  !$acc end kernels
end
";
    Folder::with(&[("a.f90", program)])
        .run("accport wrap --verify --target cpu gfortran -O2 a.f90; ./a.out")
        .exits(0)
        .says("a.f90:4: note: not compared in 1 of 1 executions: rounding alone changes its result");
}

#[test]
fn the_first_difference_is_found_among_executions_that_were_passed_over() {
    let program = r#"#include <stdio.h>
int main(void) {
  int a[8] = {0};
  for (int step = 1; step <= 9; step++) {
#pragma acc parallel loop
    for (int i = 0; i < 8; i++) a[i] += step == 7 ? 100 : 1;
  }
  printf("%d\n", a[2]);
}
"#;
    let verify = "ACCPORT_COMPARE_BYTES=0 FAULT=s/100/101/ CXX=$1 accport verify --target cpu --no-fma a.c";
    let run = Folder::with(&[("a.c", program)]).run_with(&format!("{verify} --kernel-flags '-O0 -DFAULT'"), [SABOTEUR]);
    run.exits(1).says("a.c:5: in execution 7, a[0] is 107 on the device");
}

#[test]
fn links_private_targets_device_addresses_and_silent_prints_are_compared() {
    let fortran = "program blocks
  type patch
    integer :: n = 3
    real(8), allocatable :: u(:, :)
  end type
  type(patch) :: p(4)
  do k = 1, 4
    allocate(p(k)%u(0:2, k), source=1d0)
  end do
  !$acc enter data copyin(p)
  do k = 1, 4
    !$acc enter data copyin(p(k)%u)
  end do
  !$acc parallel loop present(p)
  do k = 1, 4
    if (p(k)%n < 0) print *, k
    p(k)%u(2, k) = p(k)%u(0, 1) + 40
  end do
  if (p(3)%u(2, 3) /= 1 .and. p(3)%u(2, 3) /= 41) stop 1
end
";
    let c = "struct row { int n; double *values; struct { float x; } corners[2]; };
void* acc_malloc(unsigned long);
int main(void) {
  static double store[3][4], room[2], *work = room;
  int* raw = acc_malloc(12);
  struct row rows[3];
  for (int k = 0; k < 3; k++) rows[k] = (struct row){.n = 4, .values = store[k]};
#pragma acc enter data copyin(rows)
  for (int k = 0; k < 3; k++) {
#pragma acc enter data copyin(rows[k].values[0:4])
  }
#pragma acc parallel loop private(work[0:2]) deviceptr(raw)
  for (int k = 0; k < 3; k++) {
    work[1] = 40;
    raw[k] = 600;
    rows[k].values[rows[k].n - 1] = rows[k].corners[1].x = work[1];
  }
  return room[1] != 0 && rows[0].values[3] == 0;
}
";
    let folder = Folder::with(&[("a.f90", fortran), ("b.c", c)]);
    let run = |compiler: &str, fault: &str| {
        let build = format!("accport wrap --verify --target cpu --kernel-flags \"-O0 -DFAULT=${{#1}}\" {compiler}");
        folder.run_with(&format!("FAULT=$1 CXX=$2 {build}; ./a.out"), [fault, SABOTEUR])
    };
    run("gfortran a.f90", "").exits(0).says("1 of 1 executions of regions were compared");
    run("gfortran a.f90", "s/+ 40/+ 50/").exits(1).says("p(1)%u(2, 1) is 51 on the device, but 41");
    run("gcc b.c", "").exits(0).says("1 of 1 executions of regions were compared");
    run("gcc b.c", "s/= 600/= 601/").exits(1).says("raw[0] is 601 on the device");
    run("gcc b.c", "s/= 40/= 50/").exits(1).says("rows[0].corners (element 2 of 2).x is 50 on the device");
}

#[test]
fn what_atomics_cannot_affect_is_compared_and_a_crash_is_placed() {
    let program = r#"#include <stdio.h>
int main(int count, char** words) {
  int list[300], plain[300], next = 0, last = 0;
#pragma acc parallel loop copy(next) private(last)
  for (int i = 0; i < 300; i++) {
    int slot;
#pragma acc atomic capture
    slot = next++;
    if (slot < 300) list[slot] = i;
    plain[i] = last = 77;
  }
  if (count > 1) printf("%d\n", *words[1] == 'l' ? last : list[0]);
}
"#;
    let folder = Folder::with(&[("a.c", program)]);
    let verify = |fault: &str, argument: &str| {
        let flags = "--no-fma --allow lost-assignment --kernel-flags \"-O0 -DFAULT=${#1}\"";
        folder.run_with(
            &format!("FAULT=$1 CXX=$2 accport verify --target cpu a.c {flags} -- {argument}"),
            [fault, SABOTEUR],
        )
    };
    verify("", "").exits(0).says("some results depend on the order of its atomics");
    verify("s/77/78/", "").exits(1).says("different: a.c:4: in execution 1, plain[0] is 78");
    verify("s/= 77/= *(volatile int*)0/", "").exits(1).says("different: a.c:4: in execution 1, the region crashes");
    verify("", "first").exits(1).says("could be the cause: a.c:4: in execution 1, list[0] is");
    verify("", "last").exits(1).says("different: a.c:4: the original goes on with the value that 'last' gets");
}
