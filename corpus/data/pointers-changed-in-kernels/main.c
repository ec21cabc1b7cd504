/* Checks pointers that a kernels region swaps or advances, empty subarrays, and a reduction on a bare pointer. */
#include <stdio.h>
#include <stdlib.h>

static void add_one(int n, int *p)
{
#pragma acc data copy(p[0:n])
#pragma acc parallel loop
  for (int i = 0; i < n; i++) p[i] += 1;
}

int main(void)
{
  const int n = 700;
  int *first = calloc(n, sizeof(int)), *second = calloc(n, sizeof(int));
  int *x = first, *y = second, *swap = NULL, *cursor = first;
  add_one(0, NULL);
  add_one(0, first);
  add_one(n, first);
#pragma acc kernels copy(x[0:n], y[0:n])
  {
    for (int sweep = 0; sweep < 3; sweep++) {
      for (int i = 0; i < n; i++) y[i] = x[n - 1 - i] + i;
      swap = x;
      x = y;
      y = swap;
    }
    while (*cursor != n) cursor++;
    cursor += 5;
  }
  if (x != second || y != first || swap != first || cursor != first + 5) return 1;
  for (int i = 0; i < n; i++)
    if (first[i] != n || second[i] != n + i) return 2;

  int *bins = calloc(n, sizeof(int));
#pragma acc parallel loop reduction(+:bins[5:300])
  for (int i = 0; i < 900; i++) bins[5 + i % 300] += 2;
  for (int i = 0; i < n; i++)
    if (bins[i] != (i >= 5 && i < 305 ? 6 : 0)) return 3;
  puts("ok");
  return 0;
}
