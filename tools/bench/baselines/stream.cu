#include "baseline.h"

__global__ void triad(double* __restrict__ x, const double* __restrict__ y, const double* __restrict__ z, double scale,
                      int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) x[i] = y[i] + scale * z[i];
}

__global__ void dot(const double* __restrict__ x, const double* __restrict__ y, int n, double* total) {
  double sum = 0;
#pragma unroll 4
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) sum += x[i] * y[i];
  add_block_sum(sum, total);
}

int main() {
  const int n = 1 << 27;
  std::vector<double> host(n);
  for (int i = 1; i <= n; i++) host[i - 1] = i % 17 * 0.25;
  double* y = to_device(host);
  for (int i = 1; i <= n; i++) host[i - 1] = i % 29 * 0.5;
  double *z = to_device(host), *x = allocate(n), *device_total = allocate(1);
  int processors;
  check(cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, 0));

  double total = 0, best_triad = 1e30, best_dot = 1e30;
  const auto run_dot = [&] {
    check(cudaMemsetAsync(device_total, 0, sizeof total));
    dot<<<8 * processors, threads>>>(x, y, n, device_total);
    copy(&total, device_total, 1);
  };
  for (int repeat = 0; repeat < 20; repeat++) {
    best_triad = std::min(best_triad, milliseconds([&] { triad<<<blocks_for(n), threads>>>(x, y, z, 1.5, n); }));
    best_dot = std::min(best_dot, milliseconds(run_dot));
  }
  std::printf("result %.15e\ntime_ms triad %.4f\ntime_ms dot %.4f\n", total, best_triad, best_dot);
}
