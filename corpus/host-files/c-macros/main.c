/* Checks regions that come from macros and headers, share lines with host code, or span conditionals. */
#include <stdio.h>

#include "steps/scale.h"
#include "steps/again.h"

#define PRAGMA(text) _Pragma(#text)
#define EACH(array, statement)                \
  PRAGMA(acc parallel loop copy(array[0:N])) \
  for (int i = 0; i < N; i++) { statement; }

static double declared(const double *a) {
  double copy[N];
  register double sum = 0;
#pragma acc declare create(copy)
#pragma acc parallel loop copyin(a[0:N]) reduction(+:sum)
  for (int i = 0; i < N; i++) {
    copy[i] = a[i];
    sum += copy[i];
  }
  if (sum > 0) return sum;
  return -1;
}

int main(void) {
  double a[N];
  int passes = 0, i;
  passes++; EACH(a,
                 a[i] = i) passes++; /* a comment that
  goes on */ passes++;
  scale(a);
  if (a[N - 1] != 2 * (N - 1) || passes != 3) return 1;

#ifdef _OPENACC
#pragma acc data copy(a)
#pragma acc parallel loop
#endif
  for (i = 0; i < N; i++) {
#if N > 1000
    a[i] = 0;
#else
#define STEP 3
    a[i] += STEP;
#endif
  } passes += STEP;
  if (a[0] != 3 || passes != 6 || __LINE__ < 46) return 2;

  for (int pass = 0; pass < 3; pass++)
    if (pass < 2)
#pragma acc parallel loop if (pass == 0)
      for (i = 0; i < N; i++) a[i] += 1;
    else
      passes++;
  if (a[0] != 5 || passes != 7) return 3;

#define passes (passes + 1)
#pragma acc serial copy(a)
  a[1] += 0; int expanded_once = passes;
  if (expanded_once != 8) return 5;

  if (declared(a) != 5 * N + N * (N - 1)) return 4;
  puts("ok");
  return 0;
}
