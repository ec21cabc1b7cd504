/* Checks staged sweeps along the rows of flat C arrays, which may be one, with a sum over all rows. */
#include <stdio.h>
#include <string.h>

enum { rows = 5001, columns = 211, size = rows * columns };
static int data[2 * size], want[2 * size];

static long sweep(int on_device, int n, int *a, const int *b) {
  long total = 0;
#pragma acc parallel loop present(a, b) reduction(+:total) if(on_device)
  for (int r = 0; r < rows; r++) {
    const int row = r * n;
    for (int c = n - 3; c >= 1; c--) {
      const int at = row + c;
      a[at - 1] = (a[at] + 2 * a[at + 2] + b[row + n - c]) % 97;
      if (a[at - 1] > 50) total += c;
    }
  }
  return total;
}

int main(void) {
  for (int apart = 0; apart <= size; apart += size) {
    for (int i = 0; i < 2 * size; i++) data[i] = want[i] = 7 * i % 31;
    long total;
#pragma acc data copy(data)
    total = sweep(1, columns, data, data + apart);
    if (total != sweep(0, columns, want, want + apart) || memcmp(data, want, sizeof data) != 0) return 1;
  }
  puts("ok");
  return 0;
}
