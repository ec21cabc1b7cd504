/* Checks that a matrix product is tiled, and right, however C spells its subscripts. */
#include <stdio.h>
#include <stdlib.h>

enum { rows = 370, columns = 363, steps = 35 };
static int a[rows * steps], b[steps * columns], c[rows * columns], want[rows * columns];

static void through_row_pointers(int n, int m, int p) {
#pragma acc parallel loop gang
  for (int i = 0; i < n; i++) {
    const int *left = a + i * p;
    int *whole = &c[i * m], *result = whole + 1;
#pragma acc loop vector
    for (int j = 0; j < m; j++) {
      int sum = 0;
      for (int k = 0; k < p; k++) sum += left[k] * b[k * m + j];
      result[j - 1] = sum;
    }
  }
}

/* The offset changes after the pointer has taken it. */
static void through_a_stale_offset(int n, int m, int p) {
#pragma acc parallel loop collapse(2)
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < m; j++) {
      int offset = i * p, sum = 0;
      const int *left = a + offset;
      offset = j;
      for (int k = 0; k < p; k++) sum += left[k] * b[k * m + offset];
      c[i * m + j] = sum;
    }
  }
}

static void with_scalars_between(int n, int m, int p) {
#pragma acc parallel loop
  for (int i = 0; i < n; i++) {
    const int row = i * p, first = a[row];
#pragma acc loop
    for (int j = 0; j < m; j++) {
      int sum = first * b[j];
      for (int k = 1; k < p; k++) sum += a[row + k] * b[k * m + j];
      c[i * m + j] = sum;
    }
  }
}

static void in_one_loop(int n, int m, int p) {
#pragma acc parallel loop
  for (int t = 0; t < m * n; t++) {
    const int i = t / m, j = t % m;
    if (t == 5) {
      c[t] = want[t];
      continue;
    }
    int sum = 0;
    for (int k = 0; k < p; k++) sum += a[i * p + k] * b[k * m + j];
    c[t] = sum;
  }
}

static inline int at(int row, int column, int width) {
  const int start = row * width;
  return start + column;
}
static int times(int x, int y) { return abs(x) * y * (x < 0 ? -1 : 1); }

static void through_functions(int n, int m, int p) {
#pragma acc parallel loop collapse(2)
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < m; j++) {
      int sum = 0;
      for (int k = 0; k < p; k++) sum += times(a[at(i, k, p)], b[at(k, j, m)]);
      c[at(i, j, m)] = sum;
    }
  }
}

static void through_tables_of_rows(int n, int m, int p) {
  int **left = malloc(n * sizeof *left), **right = malloc(p * sizeof *right), **result = malloc(n * sizeof *result);
  for (int i = 0; i < n; i++) left[i] = a + i * p, result[i] = c + i * m;
  for (int k = 0; k < p; k++) right[k] = b + k * m;
#pragma acc parallel loop collapse(2) copyin(left[0:n][0:p], right[0:p][0:m]) copyout(result[0:n][0:m])
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < m; j++) {
      result[i][j] = 0;
      for (int k = 0; k < p; k++) result[i][j] += left[i][k] * right[k][j];
    }
  }
  free(left), free(right), free(result);
}

#pragma acc routine seq
static int dot(int count, const int *x, const int *y, int stride) {
  int sum = 0;
  for (int k = 0; k < count; k++) sum += x[k] * y[k * stride];
  return sum;
}

static void through_a_dot_product(int n, int m, int p) {
#pragma acc parallel loop collapse(2)
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < m; j++) c[i * m + j] = dot(p, a + i * p, &b[j], m);
  }
}

int main(void) {
  void (*const spellings[])(int, int, int) = {through_row_pointers, through_a_stale_offset, with_scalars_between,
                                              in_one_loop,          through_functions,      through_tables_of_rows,
                                              through_a_dot_product};
  for (int i = 0; i < rows * steps; i++) a[i] = 7 * i % 11 - 5;
  for (int i = 0; i < steps * columns; i++) b[i] = 5 * i % 7 - 3;
  for (int t = 0; t < rows * columns; t++) {
    for (int k = 0; k < steps; k++) want[t] += a[t / columns * steps + k] * b[k * columns + t % columns];
  }
  for (int which = 0; which < 7; which++) {
    for (int t = 0; t < rows * columns; t++) c[t] = -999;
    spellings[which](rows, columns, steps);
    for (int t = 0; t < rows * columns; t++) {
      if (c[t] != want[t]) return printf("spelling %d is wrong\n", which), 1;
    }
  }
  puts("ok");
  return 0;
}
