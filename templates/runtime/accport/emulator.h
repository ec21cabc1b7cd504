// The cpu target's stand-ins for CUDA's built-in variables and functions.
#pragma once

namespace accport {

namespace emulator {

struct Index {
  unsigned x, y, z;
};

extern unsigned warp_size;

// Waits for `count` threads of the block, starting at thread `first`.
void barrier(unsigned first, unsigned count);

// Among the same threads, copies to `result` the `value` of the one that is `lane` from the first.
void shuffle(unsigned first, unsigned count, const void* value, void* result, unsigned long bytes,
             unsigned lane);

}  // namespace emulator

extern __thread emulator::Index threadIdx, blockIdx, blockDim, gridDim;

inline void __syncthreads() { emulator::barrier(0, blockDim.x * blockDim.y * blockDim.z); }

// Threads of one device never run at the same time, so these need no hardware support.
inline void __threadfence() {}
inline void __threadfence_system() {}
inline unsigned atomicInc(unsigned* counter, unsigned limit) {
  const unsigned old = *counter;
  *counter = old >= limit ? 0 : old + 1;
  return old;
}

}  // namespace accport
