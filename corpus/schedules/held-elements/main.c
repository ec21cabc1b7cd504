/* Checks statements whose elements are held in registers, and those that only look as if theirs could be. */
#include <stdio.h>
#include <stdlib.h>

enum { width = 70, levels = 30, size = 3 * levels * width };

static void banded_sweep(int on, int n, int (*a)[levels][n], int (*b)[levels][n], int same) {
#pragma acc parallel loop if(on) present(a[0:3], b[0:3])
  for (int i = 0; i < n; i++) {
    for (int k = 0; k < levels - 2 * same; k++) {
      int next = k + 1, m = 1;
      a[0][k][i] = a[0][k][i] % 7 + b[0][k][i] % 5;
      a[m][next][i] -= a[0][k][i];
      b[0][next][i] = a[1][k + 1][i] % 11;
      m = 2;
      a[m][k + 2][i] = a[1][next][i] % 13 + b[0][k][i] % 3;
      a[0][next][i] += a[2][k + 2][i] > 4 ? a[2][k][i] : 1;
      if (a[0][k + 1][i] % 2) b[1][k][i] = a[2][k][i];
      a[2][k][i] += a[0][k][i];
    }
  }
}

/* A recurrence over linear subscripts, forwards and back. Some columns have no steps. */
static void recurrence(int on, int n, int (*rows)[levels][n], int (*others)[levels][n], int same) {
  int *a = &rows[0][0][0], *b = &others[0][0][0];
#pragma acc parallel loop if(on) present(a[0:size], b[0:size])
  for (int i = 0; i < n; i++) {
    const int top = i % 9 ? levels : same;
    for (int k = 2; k < top; k++) a[k * n + i] = (a[(k - 1) * n + i] + 3 * a[(k - 2) * n + i] + b[k * n + i]) % 101;
    for (int k = top - 3; k >= 0; k -= 2) b[k * n + i] -= b[(k + 2) * n + i] % 7 + a[k * n + i];
  }
}

/* `same` is 1, so two of these elements are one. */
static void equal_subscripts(int on, int n, int (*a)[levels][n], int (*b)[levels][n], int same) {
#pragma acc parallel loop if(on) present(a[0:3], b[0:3])
  for (int i = 0; i < n; i++) {
    a[0][1][i] = b[0][0][i];
    a[0][2][i] += a[0][same][i];
    a[0][3][i] += a[0][2][i];
    a[0][same][i] += a[0][3][i];
    a[0][4][i] += a[0][1][i];
  }
}

int main(void) {
  void (*const nests[])(int, int n, int (*)[levels][n], int (*)[levels][n], int) = {banded_sweep, recurrence, equal_subscripts};
  static int data[2][2 * size];
  for (int trial = 0; trial < 6; trial++) {
    const int overlap = trial % 2;
    for (int on = 0; on < 2; on++) {
      int *all = data[on];
      for (int k = 0; k < 2 * size; k++) all[k] = k * 7 % 23;
#pragma acc data copy(all[0:2 * size]) if(on)
      nests[trial / 2](on, width, (void *)all, (void *)(overlap ? all : all + size), 1);
    }
    for (int k = 0; k < 2 * size; k++) {
      if (data[0][k] == data[1][k]) continue;
      printf("trial %d, element %d: %d, not %d\n", trial, k, data[1][k], data[0][k]);
      return 1;
    }
  }
  puts("ok");
  return 0;
}
