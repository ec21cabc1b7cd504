// All that device code needs from its target: barriers, shuffles and fences.
#pragma once

#include <type_traits>

#include "accport/plan.h"
#include "accport/qualifiers.h"

#if defined(ACCPORT_CUDA) + defined(ACCPORT_HIP) + defined(ACCPORT_CPU) != 1
#error "define one of ACCPORT_CUDA, ACCPORT_HIP and ACCPORT_CPU"
#endif

#ifdef ACCPORT_CPU
#include "accport/emulator.h"
#endif

namespace accport::detail {

// Consecutive threads of one warp that act together, counted from the start of the block.
struct Lanes {
  unsigned first, count;
};

ACCPORT_DEVICE unsigned thread_in_block() {
  return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
}
ACCPORT_DEVICE unsigned threads_in_block() { return blockDim.x * blockDim.y * blockDim.z; }
ACCPORT_DEVICE unsigned block_in_grid() {
  return (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
}
ACCPORT_DEVICE unsigned blocks_in_grid() { return gridDim.x * gridDim.y * gridDim.z; }
ACCPORT_DEVICE long thread_in_grid() {
  return long(block_in_grid()) * threads_in_block() + thread_in_block();
}
ACCPORT_DEVICE long threads_in_grid() { return long(blocks_in_grid()) * threads_in_block(); }

#if defined(ACCPORT_CUDA)

ACCPORT_DEVICE unsigned warp_size() { return 32; }
ACCPORT_DEVICE unsigned mask_of(Lanes lanes) {
  return lanes.count == 32 ? ~0u : ~0u >> (32 - lanes.count) << lanes.first % 32;
}
ACCPORT_DEVICE void lanes_barrier(Lanes lanes) { __syncwarp(mask_of(lanes)); }
ACCPORT_DEVICE unsigned word_from(Lanes lanes, unsigned word, unsigned lane) {
  return __shfl_sync(mask_of(lanes), word, lanes.first + lane);
}
ACCPORT_DEVICE void end_thread() { asm volatile("exit;"); }
ACCPORT_DEVICE void let_other_blocks_run() {}

#elif defined(ACCPORT_HIP)

ACCPORT_DEVICE unsigned warp_size() { return warpSize; }
ACCPORT_DEVICE void lanes_barrier(Lanes) {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
  __builtin_amdgcn_wave_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}
ACCPORT_DEVICE unsigned word_from(Lanes lanes, unsigned word, unsigned lane) {
  return __shfl(word, (lanes.first + lane) % warpSize);
}
ACCPORT_DEVICE void end_thread() { __builtin_amdgcn_endpgm(); }
ACCPORT_DEVICE void let_other_blocks_run() {}

#else

inline unsigned warp_size() { return emulator::warp_size; }
inline void lanes_barrier(Lanes lanes) {
  if (!multicore) emulator::barrier(lanes.first, lanes.count);
}
using emulator::let_other_blocks_run;

#endif

// The shared memory that the launch asked for.
ACCPORT_DEVICE char* shared_memory() {
#ifdef ACCPORT_CPU
  alignas(16) __shared__ char bytes[most_shared_bytes];
#else
  extern __shared__ __attribute__((aligned(16))) char bytes[];
#endif
  return bytes;
}

// The value that thread number `lane` of `lanes` passes. All of them must call.
template <class T>
ACCPORT_DEVICE T value_from(Lanes lanes, T value, unsigned lane) {
#ifdef ACCPORT_CPU
  T result = value;
  if (!multicore) emulator::shuffle(lanes.first, lanes.count, &value, &result, sizeof(T), lane);
  return result;
#else
  unsigned words[(sizeof(T) + 3) / 4] = {};
  __builtin_memcpy(words, &value, sizeof(T));
  for (unsigned& word : words) word = word_from(lanes, word, lane);
  __builtin_memcpy(static_cast<void*>(&value), words, sizeof(T));
  return value;
#endif
}

template <unsigned long Alignment>
using WordOf = std::conditional_t<
    Alignment >= 8, unsigned long long,
    std::conditional_t<Alignment == 4, unsigned,
                       std::conditional_t<Alignment == 2, unsigned short, unsigned char>>>;

// Reads past the caches what another block may have written.
template <class T>
ACCPORT_BOTH T load_fresh(const T* source) {
#ifdef ACCPORT_GPU_CODE
  using Word = WordOf<alignof(T)>;
  Word words[sizeof(T) / alignof(Word)];
  const volatile Word* next = reinterpret_cast<const volatile Word*>(source);
  for (Word& word : words) word = *next++;
  T value;
  __builtin_memcpy(static_cast<void*>(&value), words, sizeof(T));
  return value;
#else
  return *source;
#endif
}

}  // namespace accport::detail
