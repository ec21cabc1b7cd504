/* Checks that each iteration has its own index of an inner loop whose body never reads that index. */
#include <stdio.h>

enum { rows = 37, columns = 70 };
static int a[rows][columns];

int main(void) {
  int r, c, again;
#pragma acc kernels copy(a)
  for (r = 0; r < rows; r++) {
    for (again = 0; again < 3; again++) {
      a[r][0] += a[r][columns - 1] + 1;
      for (c = 1; c < columns; c++) a[r][c] += a[r][0];
    }
  }
  for (r = 0; r < rows; r++) {
    if (a[r][0] != 8 || a[r][1] != 12 || a[r][columns - 1] != 12) return 1;
  }
  puts("ok");
  return 0;
}
