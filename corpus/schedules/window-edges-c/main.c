/* Checks windows that skip, clamp or wrap at the edges, at sizes with and without an interior.
 * All values are small whole numbers, so the host's results must be met exactly. */
#include <limits.h>
#include <stdio.h>

enum { most = 1 << 14 };
static int in[most], out[most], want[most], weight[128];

#define ON_DEVICE _Pragma("acc parallel loop collapse(2) if(on) copyin(in, weight) copy(out)")

static void skipped(int on, int rows, int columns, int radius) {
  ON_DEVICE
  for (int r = 0; r < rows; r++) {
    for (int c = 0; c < columns; c++) {
      int sum = 0;
      for (int y = -radius; y <= radius; y++) {
        const int row = r + y;
        if (!(row >= 0 && rows > row)) continue;
        for (int x = radius; x > -2; x--) {
          const int outside = -x;
          sum += weight[5 * y + x + 40] * (c + x < 0 || c + x > columns - 1 ? outside : in[row * columns + c + x]);
        }
      }
      out[r * columns + c] = sum;
    }
  }
}

static void mirrored(int on, int rows, int columns, int radius) {
  const int half = radius / 2;
  ON_DEVICE
  for (int r = 0; r < rows; r++) {
    for (int c = columns - 1; c >= 0; c -= 2) {
      int sum = 0;
      for (int y = 0; y < radius; y++) {
        for (int x = 0; x <= y; x++) {
          int u = r + y - half, v = c - 2 * x;
          if (u < 0) u = -u;
          if (u >= rows) u = rows - 1;
          if (v <= 0) v = 0;
          sum += weight[y * 3 + x] * in[u * columns + v];
        }
      }
      out[r * columns + c] = sum;
    }
  }
}

static void wrapped(int on, int rows, int columns, int radius) {
  ON_DEVICE
  for (int r = 0; r < rows; r++) {
    for (int c = 0; c < columns; c++) {
      int sum = 0;
      for (int y = -1; y <= 1; y++) {
        for (int x = 0; x < radius; x++) sum += weight[y + 3 * x + 1] * in[(r + y + rows) % rows * columns + (c + x) % columns];
      }
      out[r * columns + c] = sum;
    }
  }
}

/* What `at` held before the inner loop says nothing about its later iterations. */
static void drifting(int on, int rows, int columns, int radius) {
  ON_DEVICE
  for (int r = 0; r < rows; r++) {
    for (int c = 0; c < columns; c++) {
      int sum = 0, at = c, row = r;
      if (in[c] > 0) row = r + 9;
      for (int x = 0; x < radius; x++) {
        if (at < columns && row < rows && r - x >= 0) sum += weight[x] * in[(r - x) * columns + at];
        at += 17;
      }
      out[r * columns + c] = sum;
    }
  }
}

static void causal(int on, int rows, int columns, int radius) {
  const long length = rows * columns;
  const int taps = 9 * radius;
#pragma acc parallel loop if(on) copyin(in, weight) copy(out)
  for (long i = 0; i < length + taps - 1; i++) {
    int sum = 0;
#pragma acc loop seq
    for (int k = 0; k < taps; k++) {
      if (i - k >= 0 && i - k < length) sum += weight[k] * in[i - k];
    }
    out[i] = sum;
  }
}

/* The largest number stands for a start that never comes. */
static void from_a_start(int on, int rows, int columns, int radius) {
  const long start = radius == 4 ? LONG_MAX : 3;
#pragma acc parallel loop if(on) copyin(in, weight) copy(out)
  for (long i = 0; i < rows * columns; i++) {
    int sum = 0;
#pragma acc loop seq
    for (int k = 0; k < radius; k++) sum += weight[k] * (i > start ? in[i + k] : 1);
    out[i] = sum;
  }
}

int main(void) {
  void (*const nests[])(int, int, int, int) = {skipped, mirrored, wrapped, drifting, causal, from_a_start};
  const int sizes[][3] = {{43, 257, 3}, {64, 192, 4}, {30, 195, 0}, {2, 700, 5}, {400, 9, 2}, {1, 1, 3}};
  for (int i = 0; i < most; i++) in[i] = i * 7 % 13 - 5;
  for (int i = 0; i < 128; i++) weight[i] = i * 5 % 11 - 3;
  for (int nest = 0; nest < 6; nest++) {
    for (int size = 0; size < 6; size++) {
      for (int on = 0; on < 2; on++) {
        for (int i = 0; i < most; i++) want[i] = out[i], out[i] = -1;
        nests[nest](on, sizes[size][0], sizes[size][1], sizes[size][2]);
      }
      for (int i = 0; i < most; i++) {
        if (out[i] != want[i]) return printf("nest %d, size %d: element %d is wrong\n", nest, size, i), 1;
      }
    }
  }
  puts("ok");
  return 0;
}
