#include "baseline.h"

#ifndef REAL
#define REAL double
#endif
using real = REAL;
using In = const real* __restrict__;
using Out = real* __restrict__;

constexpr int length = 1 << 25, points = 8;

__device__ int along_x() { return blockIdx.x * blockDim.x + threadIdx.x; }
__device__ int along_y() { return blockIdx.y * blockDim.y + threadIdx.y; }

__global__ void bodies(int n, int sources, In x, In y, In mass, Out force) {
  const int i = along_x();
  if (i >= n) return;
  real along = 0, across = 0;
  for (int j = 0; j < sources; j++) {
    const real dx = x[j] - x[i], dy = y[j] - y[i];
    const real nearness = 1 / sqrt(dx * dx + dy * dy + real(0.01));
    const real pull = mass[j] * nearness * nearness * nearness;
    along += dx * pull;
    across += dy * pull;
  }
  force[i] = along * along + across * across;
}

__global__ void convolution(int n, int width, In image, In weight, Out blurred) {
  const int r = along_y(), c = along_x();
  if (r >= n - width || c >= n - width) return;
  real sum = 0;
  for (int y = 0; y < width; y++) {
    for (int x = 0; x < width; x++) sum += weight[y * width + x] * image[(r + y) * n + c + x];
  }
  blurred[r * n + c] = sum;
}

__global__ void periodic(int n, int radius, In image, In weight, Out blurred) {
  const int r = along_y(), c = along_x();
  if (r >= n || c >= n) return;
  real sum = 0;
  for (int y = -radius; y <= radius; y++) {
    for (int x = -radius; x <= radius; x++) {
      sum += weight[(y + radius) * (2 * radius + 1) + x + radius] *
             image[(r + y + n) % n * n + (c + x + n) % n];
    }
  }
  blurred[r * n + c] = sum;
}

__global__ void distances(int n, int features, In a, In b, Out table) {
  const int i = along_y(), j = along_x();
  if (i >= n || j >= n) return;
  real sum = 0;
  for (int k = 0; k < features; k++) {
    const real apart = a[i * features + k] - b[j * features + k];
    sum += apart * apart;
  }
  table[i * n + j] = sum;
}

__global__ void covariance(int n, int samples, In data, In mean, Out table) {
  const int i = along_y(), j = along_x();
  if (i >= n || j >= n) return;
  real sum = 0;
  for (int k = 0; k < samples; k++) {
    sum += (data[k * n + i] - mean[i]) * (data[k * n + j] - mean[j]);
  }
  table[i * n + j] = sum / (samples - 1);
}

__global__ void filter(int n, int taps, In signal, In weight, Out filtered) {
  const int i = along_x();
  if (i >= n - taps) return;
  real sum = 0;
  for (int k = 0; k < taps; k++) sum += weight[k] * signal[i + k];
  filtered[i] = sum;
}

__global__ void triangular(int n, In lower, In full, Out product) {
  const int i = along_y(), j = along_x();
  if (i >= n || j >= n) return;
  real sum = 0;
  for (int k = 0; k <= i; k++) sum += lower[i * n + k] * full[k * n + j];
  product[i * n + j] = sum;
}

__global__ void add(int n, In a, In b, Out d) {
  if (const int i = along_x(); i < n) d[i] = a[i] + b[i];
}
__global__ void multiply(int n, In a, In d, Out c) {
  if (const int i = along_x(); i < n) c[i] = d[i] * a[i];
}
__global__ void accumulate(int n, In b, In d, Out c) {
  if (const int i = along_x() + 1; i < n - 1) c[i] += d[i] * b[i];
}

// A warp for each row.
__global__ void sparse(int rows, const int* __restrict__ start, const int* __restrict__ column, In value, In x, Out y) {
  const int row = along_x() / 32, lane = threadIdx.x % 32;
  if (row >= rows) return;
  real sum = 0;
  for (int k = start[row] + lane; k < start[row + 1]; k += 32) sum += value[k] * x[column[k]];
  for (int distance = 16; distance > 0; distance /= 2) sum += __shfl_down_sync(~0u, sum, distance);
  if (lane == 0) y[row] = sum;
}

__global__ void columns(int n, int levels, In off, In right, Out ratio, Out x) {
  const int i = along_x();
  if (i >= n) return;
  ratio[i] = off[i] / 4;
  x[i] = right[i] / 4;
  for (int k = 1; k < levels; k++) {
    const real pivot = 4 - off[k * n + i] * ratio[(k - 1) * n + i];
    ratio[k * n + i] = off[k * n + i] / pivot;
    x[k * n + i] = (right[k * n + i] - off[k * n + i] * x[(k - 1) * n + i]) / pivot;
  }
  for (int k = levels - 2; k >= 0; k--) x[k * n + i] -= ratio[k * n + i] * x[(k + 1) * n + i];
}

__global__ void along_rows(int rows, int n, In off, In right, Out ratio, Out x) {
  const int r = along_x();
  if (r >= rows) return;
  ratio[r * n] = off[r * n] / 4;
  x[r * n] = right[r * n] / 4;
  for (int k = 1; k < n; k++) {
    const real pivot = 4 - off[r * n + k] * ratio[r * n + k - 1];
    ratio[r * n + k] = off[r * n + k] / pivot;
    x[r * n + k] = (right[r * n + k] - off[r * n + k] * x[r * n + k - 1]) / pivot;
  }
  for (int k = n - 2; k >= 0; k--) x[r * n + k] -= ratio[r * n + k] * x[r * n + k + 1];
}

// A thread for each element of the result.
__global__ void combination(int n, In a, In weight, Out y) {
  const int i = along_x();
  if (i >= n) return;
  for (int k = 0; k < n; k++) y[i] += a[k * n + i] * weight[k];
}

// Each block adds its part of one vector.
__global__ void norms(int n, In a, Out squares) {
  const int v = blockIdx.y, i = along_x();
  const double sum = over_block(i < n ? a[v * n + i] * a[v * n + i] : 0, [](double x, double y) { return x + y; });
  if (threadIdx.x == 0) atomicAdd(&squares[v], real(sum));
}

__global__ void contraction(int n, In cube, In matrix, Out product) {
  const int l = blockIdx.z, j = along_y(), i = along_x();
  if (i >= n || j >= n) return;
  real sum = 0;
  for (int k = 0; k < n; k++) sum += matrix[l * n + k] * cube[(k * n + j) * n + i];
  product[(l * n + j) * n + i] = sum;
}

__global__ void transpose(int n, In a, Out turned) {
  const int r = along_y(), c = along_x();
  if (r < n && c < n) turned[r * n + c] = a[c * n + r];
}

// A block for each element.
__global__ void elements(In u, In derivative, Out w) {
  __shared__ real slope[points * points];
  const int e = blockIdx.x, p = threadIdx.x;
  real sum = 0;
  for (int l = 0; l < points; l++) sum += derivative[l * points + p % points] * u[(e * points + p / points) * points + l];
  slope[p] = sum;
  __syncthreads();
  sum = 0;
  for (int l = 0; l < points; l++) sum += derivative[p / points * points + l] * slope[l * points + p % points];
  w[e * points * points + p] = sum;
}

__global__ void histogram(int n, int bins, In a, In weight, Out total) {
  if (const int i = along_x(); i < n) atomicAdd(&total[int(a[i] * bins)], weight[i]);
}

__global__ void step(int n, In a, Out total) {
  if (const int i = along_x(); i < n) total[i] += a[i];
}

__global__ void weigh(In c, double* total) {
  const int i = along_x();
  add_block_sum(c[i] * (1 + i % 7), total);
}

int main() {
  const int rows = length / 32;
  std::vector<real> first(length), second(length);
  std::vector<int> starts(rows + 1), neighbours(length);
  for (int i = 0; i < length; i++) {
    first[i] = (i % 1009 + 1) / real(1024);
    second[i] = (i % 997 + 1) / real(1024);
    neighbours[i] = (i / 32 + i % 32 / 3 * 100 + i % 3) % rows;
  }
  for (int row = 0; row <= rows; row++) starts[row] = row * 32 - row % 4;
  real *a = to_device(first), *b = to_device(second), *c = allocate<real>(length), *d = allocate<real>(length);
  const int *start = to_device(starts), *column = to_device(neighbours);

  const auto time = [&](const char* name, auto work) {
    double best = 1e30, sum = 0, *total = to_device(std::vector<double>(1));
    for (int repeat = 0; repeat < 5; repeat++) {
      milliseconds([&] { check(cudaMemset(c, 0, length * sizeof(real))); });
      best = std::min(best, milliseconds(work));
    }
    weigh<<<blocks_for(length), threads>>>(c, total);
    copy(&sum, total, 1);
    std::printf("result %.15e\ntime_ms %s %.4f\n", sum, name, best);
  };
  const dim3 block(32, 8);
  const auto square = [&](int n) { return dim3(blocks_for(n, block.x), blocks_for(n, block.y)); };
  time("n-body", [&] { bodies<<<blocks_for(100000), threads>>>(100000, 10000, a, b, b + 500, c); });
  time("convolution", [&] { convolution<<<square(4000), block>>>(4000, 9, a, b, c); });
  time("periodic", [&] { periodic<<<square(4000), block>>>(4000, 4, a, b, c); });
  time("distances", [&] { distances<<<square(3000), block>>>(3000, 100, a, b, c); });
  time("covariance", [&] { covariance<<<square(1800), block>>>(1800, 400, a, b, c); });
  time("filter", [&] { filter<<<blocks_for(16000000), threads>>>(16000000, 33, a, b, c); });
  time("triangular", [&] { triangular<<<square(1500), block>>>(1500, a, b, c); });
  time("chain", [&] {
    add<<<blocks_for(length), threads>>>(length, a, b, d);
    multiply<<<blocks_for(length), threads>>>(length, a, d, c);
    accumulate<<<blocks_for(length), threads>>>(length, b, d, c);
  });
  time("sparse", [&] { sparse<<<blocks_for(32L * rows), threads>>>(rows, start, column, a, b, c); });
  time("columns", [&] { columns<<<blocks_for(10000), threads>>>(10000, 1000, a, b, d, c); });
  time("rows", [&] { along_rows<<<blocks_for(100000), threads>>>(100000, 300, a, b, d, c); });
  time("combination", [&] { combination<<<blocks_for(5000), threads>>>(5000, a, b, c); });
  time("norms", [&] { norms<<<dim3(blocks_for(5000000), 6), threads>>>(5000000, a, c); });
  time("contraction", [&] { contraction<<<dim3(square(192).x, square(192).y, 192), block>>>(192, a, b, c); });
  time("transpose", [&] { transpose<<<square(5760), block>>>(5760, a, c); });
  time("elements", [&] { elements<<<400000, points * points>>>(a, b, c); });
  time("histogram", [&] { histogram<<<blocks_for(length), threads>>>(length, 200, a, b, c); });
  time("steps", [&] {
    for (int k = 0; k < 2000; k++) step<<<blocks_for(10000), threads>>>(10000, a, c);
  });
}
