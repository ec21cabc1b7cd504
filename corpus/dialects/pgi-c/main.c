/* Checks the PGI Accelerator model in C, where a subarray ends with its last index or with its length. */
#include <accel.h>
#include <accelmath.h>
#include <stdio.h>

enum { rows = 12, columns = 30, size = rows * columns };

static void by_last_index(float *restrict out, const float *restrict in, int m, int n) {
#pragma acc data region copyin(in[0:m*n-1]) copy(out[0:m*n-1])
  {
#pragma acc region for parallel
    for (int i = 0; i < m; i++) {
#pragma acc for independent vector(32)
      for (int j = 0; j < n; j++) out[i * n + j] = in[i * n + j] + 1;
    }
  }
}

static void by_length(float *restrict out, int n) {
#pragma acc region copyout(out[0:n])
  for (int i = 0; i < n; i++) out[i] = -1;
}

static void from_the_middle(float *restrict out, int n) {
#pragma acc region for copyout(out[4:n])
  for (int i = n; i >= 4; i--) out[i] = -2;
}

int main(void) {
  static float in[size], out[size + 1], grid[rows][columns];
  acc_set_device(acc_device_nvidia);
  if (acc_get_free_memory() == 0 || acc_get_free_memory() > acc_get_memory()) return 4;
  for (int i = 0; i < size; i++) in[i] = i;
  by_last_index(out, in, rows, columns);
  if (out[size - 1] != size || out[size] != 0) return 1;
  by_length(out, 2);
  from_the_middle(out, 9);
  if (out[1] != -1 || out[2] != 3 || out[9] != -2 || out[10] != 11) return 2;
#pragma acc region copyout(grid[0:rows-1][0:columns-1])
  for (int i = 0; i < rows; i++)
    for (int j = 0; j < columns; j++) grid[i][j] = i + j;
  if (grid[rows - 1][columns - 1] != rows + columns - 2) return 3;
  puts("ok");
  return 0;
}
