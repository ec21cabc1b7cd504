#include "baseline.h"

constexpr int columns = 192, rows = 15616;

// One block holds all the columns.
__global__ void cube_roots(const double* __restrict__ goal, double* __restrict__ root, double* part) {
  double x = 1;
  for (int iteration = 0; iteration < 40; iteration++) {
    const double step = (x * x * x - goal[threadIdx.x]) / (3 * x * x);
    x -= step;
    if (fabs(step) < 1e-14) break;
  }
  root[threadIdx.x] = x;
  x = over_block(x, [](double a, double b) { return a + b; });
  if (threadIdx.x == 0) *part = x;
}

int main() {
  double *device_goal = allocate(columns), *device_root = allocate(columns), *device_part = allocate(1);
  double goal[columns], root[columns], part, total = 0;
  const auto region = [&](int row) {
    for (int j = 1; j <= columns; j++) goal[j - 1] = 1 + (row + j) % 97 / 97.0;
    copy(device_goal, goal, columns);
    cube_roots<<<1, columns>>>(device_goal, device_root, device_part);
    copy(root, device_root, columns);
    copy(&part, device_part, 1);
    total = total + part + root[0];
  };
  region(0);
  const double time = milliseconds([&] {
    for (int row = 1; row <= rows; row++) region(row);
  });
  std::printf("result %.15e\ntime_ms %.4f\n", total, time);
}
