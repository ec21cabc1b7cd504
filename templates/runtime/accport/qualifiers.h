// CUDA's function and variable qualifiers, for whichever compiler reads this file.
#pragma once

#if defined(__HIPCC__) || defined(__HIP__)
#include <hip/hip_runtime.h>
#elif !defined(__CUDACC__)
#define __global__
#define __device__
#define __host__
#define __launch_bounds__(...)
// The cpu target runs one block at a time on each host thread.
#define __shared__ static thread_local
#endif

#ifndef ACCPORT_CPU
#undef ACCPORT_MULTICORE
#endif

namespace accport {
// The cpu target's fast mode: a block is one thread with a run of iterations, and cores share the
// blocks.
#ifdef ACCPORT_MULTICORE
constexpr bool multicore = true;
#else
constexpr bool multicore = false;
#endif
}  // namespace accport

#define ACCPORT_BOTH __host__ __device__ inline
#define ACCPORT_DEVICE __device__ inline
// For a function that would cost its callers registers if inlined, even where it is not reached.
#ifdef __CUDACC__
#define ACCPORT_DEVICE_CALL __device__ __noinline__ inline
#else
#define ACCPORT_DEVICE_CALL ACCPORT_DEVICE
#endif

// Defined while a GPU compiler makes the device's half of a file.
#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
#define ACCPORT_GPU_CODE
#endif
#if defined(ACCPORT_CUDA) && defined(ACCPORT_GPU_CODE)
#define ACCPORT_CUDA_CODE
#endif

#ifdef ACCPORT_GPU_CODE
#define ACCPORT_UNROLL _Pragma("unroll")
#define ACCPORT_UNROLL_DEEPLY _Pragma("unroll 32")
#define ACCPORT_UNROLL_A_LITTLE _Pragma("unroll 8")
#define ACCPORT_NO_UNROLL _Pragma("unroll 1")
#else
#define ACCPORT_UNROLL
#define ACCPORT_UNROLL_DEEPLY
#define ACCPORT_UNROLL_A_LITTLE
#define ACCPORT_NO_UNROLL
#endif
