// The cpu target's stand-ins for CUDA's built-in variables and functions.
#pragma once

#include "accport/qualifiers.h"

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

// Called again and again by a thread that waits for another block.
void let_other_blocks_run();

struct Stop {
  const char *message, *name, *site;
  int status;
  bool is_failure;
};

// Ends the program from any core, once the others have left the kernel.
[[noreturn]] void stop_program(const Stop& stop);

}  // namespace emulator

extern __thread emulator::Index threadIdx, blockIdx, blockDim, gridDim;

inline void __syncthreads() {
  if (!multicore) emulator::barrier(0, blockDim.x * blockDim.y * blockDim.z);
}

// Only multicore blocks run at the same time, and atomicInc orders all that they hand each other.
inline void __threadfence() {}
inline void __threadfence_system() {}
inline unsigned atomicAdd(unsigned* counter, unsigned amount) {
  return __atomic_fetch_add(counter, amount, __ATOMIC_ACQ_REL);
}
inline unsigned atomicInc(unsigned* counter, unsigned limit) {
  unsigned old = __atomic_load_n(counter, __ATOMIC_RELAXED);
  while (!__atomic_compare_exchange_n(counter, &old, old >= limit ? 0 : old + 1, true,
                                      __ATOMIC_ACQ_REL, __ATOMIC_RELAXED)) {
  }
  return old;
}

}  // namespace accport
