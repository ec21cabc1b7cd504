/* Checks fused nests and sweeps whose indices are `size_t`, in which a negative offset is a very large number. */
#include <stddef.h>
#include <stdio.h>
#include <string.h>

enum { rows = 5001, columns = 211, size = rows * columns, west = -1 };
static int data[2 * size], want[2 * size];

static void with_rims(int on, size_t m, size_t n, int *restrict a, int *restrict b) {
#pragma acc kernels present(a, b) if(on)
  {
    for (size_t i = 0; i < m * n; i++) a[i] += 2;
    for (size_t i = 1; i < m * n - 1; i++) b[i] += a[i];
  }
}

static void along_rows(int on, size_t m, size_t n, int *restrict a, int *restrict b) {
#pragma acc parallel loop present(a, b) if(on)
  for (size_t i = 0; i < m; i++) {
    for (size_t k = 1; k < n; k++) a[i * n + k] = (a[i * n + k + west] + 2 * b[i * n + k - 1]) % 97;
    for (size_t k = n - 1; k > 0; k--) b[i * n + k - 1] = (b[i * n + k] + a[i * n + k + west]) % 89;
  }
}

static void down_columns(int on, size_t m, size_t n, int *restrict a, int *restrict b) {
#pragma acc parallel loop present(a, b) if(on)
  for (size_t j = 0; j < n; j++) {
    for (size_t k = m - 2; k > 0; k--) {
      a[(k + west) * n + j] += a[(k + 1) * n + j] % 7;
      a[(k - 1) * n + j] = (a[(k - 1) * n + j] + a[k * n + j] + b[k * n + j]) % 97;
    }
  }
}

static void recurrence(int on, size_t m, size_t n, int *restrict a, int *restrict b) {
  int(*grid)[columns] = (int(*)[columns])a;
#pragma acc parallel loop present(grid, b) if(on)
  for (size_t j = 0; j < n; j++) {
    for (size_t k = 2; k < m; k++) grid[k][j] = (grid[k + west][j] + grid[k - 2][j] + b[j]) % 97;
  }
}

/* The two spellings name one element. */
static void in_two_spellings(int on, size_t m, size_t n, int *restrict a, int *restrict b) {
#pragma acc parallel loop present(a, b) if(on)
  for (size_t i = 0; i < m; i++) {
    for (size_t k = 1; k < n; k += 70) {
      a[i * n + k + west] += b[k];
      a[i * n + k - 1] *= 3;
      a[i * n + k + west] -= a[i * n + k - 1] % 5;
    }
  }
}

int main(void) {
  void (*const nests[])(int, size_t, size_t, int *, int *) = {with_rims, along_rows, down_columns, recurrence,
                                                              in_two_spellings};
  for (int nest = 0; nest < 5; nest++) {
    for (int i = 0; i < 2 * size; i++) data[i] = want[i] = 7 * i % 31;
#pragma acc data copy(data)
    nests[nest](1, rows, columns, data, data + size);
    nests[nest](0, rows, columns, want, want + size);
    if (memcmp(data, want, sizeof data) != 0) return printf("nest %d is wrong\n", nest), 1;
  }
  puts("ok");
  return 0;
}
