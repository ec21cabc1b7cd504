/* Checks sequential loops around parallel ones, both as one team and as a launch for each, and fused nests. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SWEEPS(REGION)                                            \
  int t, i, rises = 0;                                            \
  long sum = -1, peak = 5;                                        \
  REGION {                                                        \
    for (t = 0; t < 9; t++) {                                     \
      for (i = 1; i < n - 1; i++) b[i] = (a[i - 1] + a[i + 1] + t) % 1001; \
      sum = 0;                                                    \
      for (i = t; i < n - 1; i++) sum += b[i];                    \
      if (sum % 3 == 0) continue;                                 \
      if (sum > peak) { peak = sum; rises++; }                    \
      a[0] = sum % 77;                                            \
      for (i = 1; i < n - 1; i++) a[i] = b[i] + a[0];             \
      if (rises == 5) break;                                      \
    }                                                             \
    for (i = 0; i < n; i++) { if (i % 9 == 0) continue; b[i] = 2 * a[i]; } \
    for (int k = 0; k < n; k++) { a[k] += b[k]; peak += a[k]; }   \
    for (i = 0; i < n; i++) b[i] = a[n - 1 - i];                  \
  }                                                               \
  return sum + 7 * peak + 1000 * rises + t;

static long on_device(int n, long *restrict a, long *restrict b) { SWEEPS(_Pragma("acc kernels copy(a[0:n], b[0:n])")) }
static long on_host(int n, long *restrict a, long *restrict b) { SWEEPS() }

int main(void)
{
  const int sizes[] = { 0, 2, 301, 5003 };
  for (int s = 0; s < 4; s++) {
    const int n = sizes[s];
    long *x[4];
    for (int k = 0; k < 4; k++) {
      x[k] = malloc((n + 1) * sizeof(long));
      for (int i = 0; i < n; i++) x[k][i] = i * i % 31;
    }
    if (on_device(n, x[0], x[1]) != on_host(n, x[2], x[3])) return 1;
    if (memcmp(x[0], x[2], n * sizeof(long)) || memcmp(x[1], x[3], n * sizeof(long))) return 2;
  }
  puts("ok");
  return 0;
}
