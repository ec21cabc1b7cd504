// What the baselines share. They are plain CUDA: one thread an iteration, and ordinary copies.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <vector>

constexpr int threads = 256;

inline void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "%s\n", cudaGetErrorString(status));
  std::exit(1);
}

inline unsigned blocks_for(long count, int per_block = threads) { return unsigned((count + per_block - 1) / per_block); }

template <class T = double>
T* allocate(long count) {
  T* device;
  check(cudaMalloc(&device, count * sizeof(T)));
  return device;
}

template <class T>
void copy(T* to, const T* from, long count) {
  check(cudaMemcpy(to, from, count * sizeof(T), cudaMemcpyDefault));
}

template <class T>
T* to_device(const std::vector<T>& host) {
  T* device = allocate<T>(host.size());
  copy(device, host.data(), host.size());
  return device;
}

// The time that `work` takes, with all that it has launched.
template <class Work>
double milliseconds(Work work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  check(cudaGetLastError());
  check(cudaDeviceSynchronize());
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
}

// Thread 0 gets the values of its whole block combined. Zero must be neutral for `combine`.
template <class Combine>
__device__ double over_block(double value, Combine combine) {
  __shared__ double of_warp[32];
  const auto over_warp = [&] {
    for (int distance = 16; distance > 0; distance /= 2) value = combine(value, __shfl_down_sync(~0u, value, distance));
  };
  over_warp();
  if (threadIdx.x % 32 == 0) of_warp[threadIdx.x / 32] = value;
  __syncthreads();
  if (threadIdx.x < 32) {
    value = threadIdx.x < blockDim.x / 32 ? of_warp[threadIdx.x] : 0.0;
    over_warp();
  }
  return value;
}

__device__ inline void add_block_sum(double value, double* total) {
  value = over_block(value, [](double a, double b) { return a + b; });
  if (threadIdx.x == 0) atomicAdd(total, value);
}
