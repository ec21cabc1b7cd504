#include "baseline.h"

// A block walks along one row, so that few blocks meet at the maximum.
__global__ void average(const double* __restrict__ old, double* __restrict__ next, int n, double* change) {
  const int r = blockIdx.x + 1;
  double largest = 0;
  for (int c = threadIdx.x + 1; c < n - 1; c += blockDim.x) {
    const int k = r * n + c;
    next[k] = 0.25 * (old[k - 1] + old[k + 1] + old[k - n] + old[k + n]);
    largest = fmax(largest, fabs(next[k] - old[k]));
  }
  largest = over_block(largest, [](double a, double b) { return fmax(a, b); });
  // Doubles that are not negative are in the same order as their bits.
  if (threadIdx.x == 0) atomicMax(reinterpret_cast<long long*>(change), __double_as_longlong(largest));
}

__global__ void copy_back(double* __restrict__ old, const double* __restrict__ next, int n) {
  const int r = blockIdx.y + 1, c = blockIdx.x * blockDim.x + threadIdx.x + 1;
  if (c < n - 1) old[r * n + c] = next[r * n + c];
}

int main() {
  const int n = 8192, sweeps = 200;
  std::vector<double> plate(n * n);
  for (int k = 0; k < n * n; k++) plate[k] = k % 101 * 0.01;
  double *old = to_device(plate), *next = allocate(n * n), *device_change = allocate(1);

  double change = 0;
  const auto sweep = [&] {
    check(cudaMemsetAsync(device_change, 0, sizeof change));
    average<<<n - 2, threads>>>(old, next, n, device_change);
    copy(&change, device_change, 1);
    copy_back<<<dim3(blocks_for(n - 2), n - 2), threads>>>(old, next, n);
  };
  milliseconds(sweep);
  const double time = milliseconds([&] {
    for (int k = 0; k < sweeps; k++) sweep();
  });

  copy(plate.data(), old, n * n);
  std::printf("result %.15e %.15e\ntime_ms %.4f\n", change, plate[n * n / 2 + n / 2], time);
}
