#include "baseline.h"

#include <numeric>

__global__ void gram(const double* __restrict__ samples, double* __restrict__ g, int curves, int points) {
  const int p = blockIdx.x * blockDim.x + threadIdx.x;
  const int q = blockIdx.y * blockDim.y + threadIdx.y;
  if (p >= curves || q > p) return;
  double sum = 0;
  for (int s = 0; s < points; s++) sum += samples[s * curves + p] * samples[s * curves + q];
  g[q * curves + p] = sum;
  g[p * curves + q] = sum;
}

int main() {
  const int curves = 2000, points = 2000;
  std::vector<double> samples(curves * points), g(curves * curves);
  for (int s = 1; s <= points; s++)
    for (int p = 1; p <= curves; p++) samples[(s - 1) * curves + p - 1] = double(s - p) / (s + p);
  double *device_samples = to_device(samples), *device_g = allocate(g.size());

  const dim3 grid(blocks_for(curves, 16), blocks_for(curves, 16));
  double best = 1e30;
  for (int repeat = 0; repeat < 5; repeat++)
    best = std::min(best, milliseconds([&] { gram<<<grid, dim3(16, 16)>>>(device_samples, device_g, curves, points); }));

  copy(g.data(), device_g, g.size());
  const auto [least, most] = std::minmax_element(g.begin(), g.end());
  std::printf("result %.15e %.15e %.15e\n", *least, *most, std::accumulate(g.begin(), g.end(), 0.0) / g.size());
  std::printf("time_ms %.4f\n", best);
}
