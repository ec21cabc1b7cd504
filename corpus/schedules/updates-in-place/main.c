/* Checks nests that update arrays in place, whose points load before any stores. The arrays may be one. */
#include <stdio.h>

enum { rows = 43, columns = 57, size = rows * columns };
static int first[size], second[size];

static void update(int n, int *a, int *b) {
#pragma acc parallel loop collapse(2) present(a, b)
  for (int r = 0; r < rows; r++) {
    for (int c = 0; c < n; c++) {
      const int at = r * n + c;
      a[at] = 2 * a[at] + r;
      b[at] += c;
      if (c % 3 == 0) continue;
      a[at] += b[at];
    }
  }
}

static int check(int are_one) {
  for (int i = 0; i < size; i++) first[i] = i % 11, second[i] = i % 7;
#pragma acc data copy(first, second)
  update(columns, first, are_one ? first : second);
  for (int i = 0; i < size; i++) {
    int a = 2 * (i % 11) + i / columns;
    const int b = (are_one ? a : i % 7) + i % columns;
    if (are_one) a = b;
    if (i % columns % 3 != 0) a += b;
    if (first[i] != a || second[i] != (are_one ? i % 7 : b)) return 0;
  }
  return 1;
}

static int counts_every_point(void) {
  int counts[2] = {0, 0};
#pragma acc parallel loop collapse(2) reduction(+:counts)
  for (int r = 0; r < rows; r++) {
    for (int c = 0; c < columns; c++) {
      counts[c % 2] += 1;
      first[r * columns + c] = r;
    }
  }
  return counts[0] == rows * 29 && counts[1] == rows * 28;
}

int main(void) {
  if (!check(0) || !check(1) || !counts_every_point()) return 1;
  puts("ok");
  return 0;
}
