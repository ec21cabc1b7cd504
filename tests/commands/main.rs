//! The commands, run as a user runs them.

mod check;
mod dialects;
mod diff;
mod host_files;
mod limits;
mod manual;
mod mistakes;
mod optimisations;
mod output_files;
mod regions;
mod snapshots;
#[path = "../support/mod.rs"]
mod support;
mod translate;
mod usage;
mod variants;
mod verify;
mod wrap;

/// Prints 5050.
const SUM_C: &str = r#"#include <stdio.h>
int main(void) {
  int total = 0;
#pragma acc parallel loop reduction(+:total)
  for (int i = 1; i <= 100; i++) total += i;
  printf("%d\n", total);
  return 0;
}
"#;

/// Prints 5050.
const SUM_FORTRAN: &str = "program total_up
  implicit none
  integer :: i, total
  total = 0
  !$acc parallel loop reduction(+:total)
  do i = 1, 100
    total = total + i
  end do
  print '(i0)', total
end program total_up
";

/// Has one warning, `nested-vector`, on line 7.
const NESTED_VECTOR: &str = "void clear(double a[64][64]) {
  int i, j;
#pragma acc parallel copyout(a[0:64][0:64])
  {
#pragma acc loop vector
    for (i = 0; i < 64; i++) {
#pragma acc loop vector
      for (j = 0; j < 64; j++) a[i][j] = 0;
    }
  }
}
";

/// Has an error on line 2.
const MISSPELT: &str = "void clear(double* a) {
#pragma acc parallel loop copyot(a[0:64])
  for (int i = 0; i < 64; i++) a[i] = 0;
}
";

/// A module whose routine a region in another file calls. Together they print 110.
const SCALING_MODULE: &str = "module scaling
  implicit none
contains
  integer function scaled(k)
    !$acc routine seq
    integer, value :: k
    scaled = FACTOR * k
  end function scaled
end module scaling
";

const SCALING_MAIN: &str = "program main
  use scaling
  implicit none
  integer :: i, total
  total = 0
  !$acc parallel loop reduction(+:total)
  do i = 1, 10
    total = total + scaled(i)
  end do
  print '(i0)', total
end program main
";
