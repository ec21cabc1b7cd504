/* Checks team kernels: jumps, while loops, atomics and calls between shared loops, and team-private pointers. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int bump(int *cell, int by) { *cell += by; return *cell; }

#define BODY(PARALLEL, LANES, SUM, MAXIMUM, ATOMIC)                              \
  PARALLEL for (int r = 0; r < rows; r++) {                                      \
    long *row = a + (long)r * cols, total = r;                                   \
    int passes = 0, top = -1, ticket;                                            \
    if (r % 5 == 4) continue;                                                    \
    while (row[cols - 1] < 40 + r % 7) {                                         \
      LANES for (int c = 0; c < cols; c++) row[c] += c % 3 + 5;                  \
      if (++passes == 6) break;                                                  \
    }                                                                            \
    SUM for (int c = 0; c < cols; c++) total += row[cols - 1 - c] * (c % 4);     \
    if (bump(&visits[r], passes) > 5) goto record;                               \
    row[0] = total;                                                              \
    MAXIMUM for (int c = 0; c < cols; c++)                                       \
      if (row[c] % 1000 > top) top = row[c] % 1000;                              \
  record:                                                                        \
    ATOMIC ticket = (*issued)++;                                                 \
    result[r] = total + top + (ticket >= 0);                                     \
  }

static void on_device(int rows, int cols, long *a, int *visits, long *result, int *issued)
{
  BODY(_Pragma("acc parallel loop gang copy(a[0:rows*cols], visits[0:rows], result[0:rows], issued[0:1])"),
       _Pragma("acc loop vector"), _Pragma("acc loop vector reduction(+:total)"),
       _Pragma("acc loop vector reduction(max:top)"), _Pragma("acc atomic capture"))
}

static void on_host(int rows, int cols, long *a, int *visits, long *result, int *issued) { BODY(, , , , ) }

int main(void)
{
  const int shapes[][2] = { { 1, 1 }, { 3, 700 }, { 300, 3 }, { 70, 45 } };
  for (int s = 0; s < 4; s++) {
    const int rows = shapes[s][0], cols = shapes[s][1];
    long *a[2], *result[2];
    int *visits[2], issued[2] = { 0, 0 };
    for (int k = 0; k < 2; k++) {
      a[k] = malloc(rows * cols * sizeof(long));
      result[k] = calloc(rows, sizeof(long));
      visits[k] = calloc(rows, sizeof(int));
      for (int i = 0; i < rows * cols; i++) a[k][i] = i % 23;
    }
    on_device(rows, cols, a[0], visits[0], result[0], &issued[0]);
    on_host(rows, cols, a[1], visits[1], result[1], &issued[1]);
    if (memcmp(a[0], a[1], rows * cols * sizeof(long))) return 1;
    if (memcmp(result[0], result[1], rows * sizeof(long))) return 2;
    if (memcmp(visits[0], visits[1], rows * sizeof(int)) || issued[0] != issued[1]) return 3;
  }
  puts("ok");
  return 0;
}
