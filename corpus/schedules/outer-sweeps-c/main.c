/* Checks sequential loops that move inside parallel ones in C, where the arrays may overlap. */
#include <stdio.h>
#include <string.h>

enum { n = 70, size = 3 * n * n };
static int data[size], want[size];

/* Both spellings of each loop must agree, so the directive is an argument. */
#define PRODUCT(directive)                                          \
  directive for (int k = 0; k < n; k++) {                           \
    for (int i = 0; i < n; i++) {                                   \
      const int factor = a[i * n + k] % 3;                          \
      for (int j = 0; j < n; j++) c[i * n + j] += factor * (b[k * n + j] % 5); \
    }                                                               \
  }
#define COMBINATION(directive)                        \
  directive for (int k = 0; k < n; k++) {             \
    for (int j = 0; j < n; j++) y[j] += a[k * n + j] % 7; \
  }

static void product(int *c, const int *a, const int *b) { PRODUCT(_Pragma("acc kernels present(a, b, c)")) }
static void product_on_host(int *c, const int *a, const int *b) { PRODUCT() }
static void combination(int *y, const int *a) { COMBINATION(_Pragma("acc kernels present(a, y)")) }
static void combination_on_host(int *y, const int *a) { COMBINATION() }

int main(void) {
  for (int i = 0; i < size; i++) data[i] = want[i] = 7 * i % 11;
#pragma acc data copy(data)
  {
    product(data, data + n * n, data + 2 * n * n);
    combination(data, data + n * n);
    /* A later step reads what other points have written. */
    combination(data + 5 * n + 3, data);
  }
  product_on_host(want, want + n * n, want + 2 * n * n);
  combination_on_host(want, want + n * n);
  combination_on_host(want + 5 * n + 3, want);
  if (memcmp(data, want, sizeof data) != 0) return 1;
  puts("ok");
  return 0;
}
