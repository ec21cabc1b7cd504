#include "baseline.h"

#include <numeric>

__global__ void roots(const double* __restrict__ source, double* __restrict__ result, int shift, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) result[i] = sqrt(source[i] + shift);
}

int main() {
  const int n = 1 << 26;
  std::vector<double> source(n), result(n);
  for (int i = 1; i <= n; i++) source[i - 1] = i % 1013;
  double *device_source = allocate(n), *device_result = allocate(n);

  double best = 1e30;
  for (int repeat = 1; repeat <= 6; repeat++) {
    const auto region = [&] {
      copy(device_source, source.data(), n);
      roots<<<blocks_for(n), threads>>>(device_source, device_result, repeat, n);
      copy(result.data(), device_result, n);
    };
    best = std::min(best, milliseconds(region));
  }
  std::printf("result %.15e\ntime_ms %.4f\n", std::accumulate(result.begin(), result.end(), 0.0), best);
}
