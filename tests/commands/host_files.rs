//! What the host compiler makes of an edited host file.

use crate::support::Folder;

const C_SOURCE: &str = r#"#include "sizes.h"
#define LOCAL(x) ((x) * WIDTH)
enum { shift = SHIFT };
typedef REAL real;
#define LONG_SUM(first, second) ((first)[0] + (first)[1] + (first)[2] + (first)[3] + (second)[0] + (second)[(1)])
static real squared(real x) { return x * x * INNER; }

void step(real *a, const real b[4]) {
  int i;
  real t;
#pragma acc parallel loop copy(a[0:N]) copyin(b[0:4])
  for (i = 0; i < N; i++) {
    t = squared(a[i]) * ALPHA;
#ifdef EXTRA
    t += 1;
#endif
    a[i] = t + LOCAL(i) + shift + LONG_SUM(b, b);
  }
#undef LOCAL
#ifdef TRACE
#pragma acc update self(a[0:N])
#endif
  a[0] = HOST_ONLY;
}
"#;

const FORTRAN_SOURCE: &str = r#"#include "sizes.h"
      subroutine step(a)
      implicit none
      integer, parameter :: shift = SHIFT, table(2) = [1, INNER]
      real(8), parameter :: pi = WIDTH * atan(1d0)
      REAL :: a(N), t
      integer :: i
!$acc parallel loop
      do i = 1, N
        t = a(i) * real(ALPHA * pi, kind(t))
#ifdef EXTRA
        t = t + 1
#endif
        a(i) = t + shift + table(mod(i, 2) + 1)
      end do
#ifdef TRACE
!$acc update self(a)
#endif
      a(1) = HOST_ONLY
      end
"#;

fn sizes(real: &str) -> String {
    let defaults = [
        ("N", "100"),
        ("ALPHA", "1.5"),
        ("SHIFT", "2"),
        ("WIDTH", "4"),
        ("INNER", "3"),
        ("REAL", real),
        ("HOST_ONLY", "1"),
    ];
    defaults.map(|(name, value)| format!("#ifndef {name}\n#define {name} {value}\n#endif\n")).concat()
}

/// The translation must build with no warning, and only until something that it holds is changed.
fn goes_stale_loudly(file: &str, source: &str, reals: [&str; 2], compile: &str) {
    let folder = Folder::with(&[(&format!("in/{file}"), source), ("in/sizes.h", &sizes(reals[0]))]);
    folder.run("accport translate --target cpu in -o out").exits(0);
    let build =
        |flag: &str| folder.run_with(&format!("cd out && {compile} -D_OPENACC -Wall -Werror -c {file} \"$1\""), [flag]);
    build("-DHOST_ONLY=2").exits(0);
    for change in
        ["N=200", "ALPHA=2.5", "SHIFT=3", "WIDTH=5", "INNER=4", &format!("REAL={}", reals[1]), "EXTRA", "TRACE"]
    {
        build(&format!("-D{change}")).exits(1).says("changed");
    }
}

#[test]
fn a_kept_c_translation_fails_to_build_once_stale() {
    goes_stale_loudly("step.c", C_SOURCE, ["double", "float"], "gcc -std=c99 -pedantic -Wextra -Iaccport-runtime");
}

#[test]
fn a_kept_fortran_translation_fails_to_build_once_stale() {
    for file in ["step.F90", "step.F"] {
        goes_stale_loudly(file, FORTRAN_SOURCE, ["real(8)", "real(4)"], "gfortran -std=f2018 step_kernels.f90");
    }
}

#[test]
fn the_host_compiler_sees_the_original_lines() {
    let header = "static void wait(void) {\n#pragma acc wait\n  _Static_assert(__LINE__ == 3, \"\");\n}\n";
    let main = "#include \"wait.h\"\nvoid f(int *a) {\n#pragma acc kernels copy(a[0:1])\n#if 0\n\n#endif\n  a[0] = 1; wait();\n\
        _Static_assert(__LINE__ == 8, \"\");\n  a[0] = unknown;\n}\n";
    let fortran = "subroutine f(a)\n!$acc kernels\na = 1\n!$acc end kernels\ncall 3\nend\n";
    let folder = Folder::with(&[("my dir/wait.h", header), ("my dir/f.c", main), ("my dir/f.f90", fortran)]);
    let run = folder.run("accport wrap --target cpu gcc -c 'my dir/f.c'").exits(1).says("my dir/f.c:9:10: error");
    assert_eq!(run.stderr.matches("static assertion").count(), 0, "{}", run.stderr);
    folder.run("accport wrap --target cpu gfortran -c 'my dir/f.f90'").exits(1).says("my dir/f.f90:5:");
}

#[test]
fn openacc_wins_over_openmp_on_one_loop() {
    let nest = |opening: &str, closing: &str| format!("{opening}\ndo i = 1, 9\n  a(i) = i\nend do\n{closing}\n");
    let program = |body: String| format!("subroutine f(a, wanted)\nreal a(9)\nlogical wanted\n{body}end\n");
    let (opening, closing) = ("!$omp parallel do", "!$omp end parallel do");
    let both = [
        nest(&format!("{opening}\n!$acc parallel loop"), closing),
        nest(&format!("!$acc kernels if(wanted)\n{opening}"), closing),
        nest(opening, &format!("!$acc end kernels\n{closing}")),
    ];
    let folder = Folder::with(&[
        ("both.f90", &program(both.concat())),
        ("shared.f90", &program(nest("!$omp do\n!$acc parallel loop", ""))),
    ]);
    folder
        .run("accport translate -fopenmp both.f90 -o out; cd out; gfortran -fopenmp -c both_kernels.f90 both.f90")
        .exits(0);
    folder.run("accport check -fopenmp shared.f90").exits(1).says("unsupported-dialect").says(":4:");
    folder.run("accport check shared.f90").exits(0);
}
