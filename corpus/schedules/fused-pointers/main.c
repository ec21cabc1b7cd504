/* Checks fused nests over C pointers: linear subscripts, arrays that overlap, and a pointer that the region sets. */
#include <openacc.h>
#include <stdio.h>

enum { rows = 40, width = 53, size = rows * width };

static void two_steps(int m, int n, const int *a, int *b, const int *c, int *d) {
#pragma acc parallel loop collapse(2) present(a, b)
  for (int j = 0; j < m; j++) {
    for (int i = 0; i < n; i++) {
      const int k = j * n + i;
      b[k] = a[k] + j;
    }
  }
#pragma acc parallel loop collapse(2) present(b, c, d)
  for (int j = 0; j < m; j++) {
    for (int i = 0; i < n; i++) d[j * n + i] = b[j * n + i] + c[j * n + i];
  }
}

static void under_another_name(int n, int *restrict a, int *restrict b) {
#pragma acc kernels present(a, b)
  {
    int *shifted = a + 1;
#pragma acc loop independent
    for (int i = 0; i < n; i++) shifted[i] = i;
#pragma acc loop independent
    for (int i = 0; i < n; i++) b[i] = a[i];
  }
}

static int a[size], b[size + 1], d[size];

static int differs(const char *what, int k, int found, int expected) {
  if (found != expected) printf("%s, element %d: %d, not %d\n", what, k, found, expected);
  return found != expected;
}

int main(void) {
  for (int k = 0; k < size; k++) a[k] = k % 17;
  for (int pass = 0; pass < 3; pass++) {
    /* The second nest reads, through `c`, its neighbour's result in the second pass. The host runs the third. */
    if (pass == 2) acc_set_device_type(acc_device_host);
#pragma acc data copy(a, b, d)
    two_steps(rows, width, a, b, pass == 1 ? b + 1 : a, d);
    for (int k = 0; k < size; k++) {
      if (differs("two steps", k, d[k], a[k] + k / width + (pass == 1 ? b[k + 1] : a[k]))) return 1;
      d[k] = 0;
    }
    for (int k = 0; k < size; k++) b[k] = 0;
  }
  acc_set_device_type(acc_device_not_host);
#pragma acc data copy(a, d)
  under_another_name(size - 1, a, d);
  for (int k = 1; k < size - 1; k++) {
    if (differs("another name", k, d[k], k - 1)) return 1;
  }
  puts("ok");
  return 0;
}
