// How the iterations of a parallel loop are shared among threads.
#pragma once

#include "accport/platform.h"
#include "accport/range.h"

namespace accport {

namespace detail {
#ifdef ACCPORT_GPU_CODE
// A loop whose indices are narrowed() as they are handed out.
struct Narrowing : Range {
  struct Index {
    long value;

    template <class T>
    ACCPORT_BOTH operator T() const {
      return narrowed<T>(value);
    }
  };

  ACCPORT_BOTH Index at(unsigned long trip) const { return {Range::at(trip)}; }
};

ACCPORT_BOTH Narrowing spread(Range range) { return {range}; }
#endif
template <class Space>
ACCPORT_BOTH Space spread(Space space) {
  return space;
}
}  // namespace detail

// This thread's share of a loop spread along one axis of a grid(). A launch never has 2^31 threads
// along an axis, so the products fit in 32 bits.
template <class... Bounds>
ACCPORT_DEVICE auto along_x(Bounds... bounds) {
  return detail::share(detail::spread(detail::space_of(bounds...)),
                       blockIdx.x * blockDim.x + threadIdx.x, gridDim.x * blockDim.x);
}
template <class... Bounds>
ACCPORT_DEVICE auto along_y(Bounds... bounds) {
  return detail::share(detail::spread(detail::space_of(bounds...)),
                       blockIdx.y * blockDim.y + threadIdx.y, gridDim.y * blockDim.y);
}
template <class... Bounds>
ACCPORT_DEVICE auto along_z(Bounds... bounds) {
  return detail::share(detail::spread(detail::space_of(bounds...)),
                       blockIdx.z * blockDim.z + threadIdx.z, gridDim.z * blockDim.z);
}

namespace detail {
// In a teams() launch a team is one row of a block: part of a warp, or the whole block.
ACCPORT_DEVICE unsigned team_in_grid() { return blockIdx.x * blockDim.y + threadIdx.y; }
ACCPORT_DEVICE bool team_fits_warp() { return blockDim.x <= warp_size(); }
ACCPORT_DEVICE Lanes team_lanes() { return {threadIdx.y * blockDim.x, blockDim.x}; }
}  // namespace detail

// This team's share of a loop; all its threads get the same iterations.
template <class... Bounds>
ACCPORT_DEVICE auto across_teams(Bounds... bounds) {
  return detail::share(detail::space_of(bounds...), detail::team_in_grid(), gridDim.x * blockDim.y);
}

// This thread's share of a loop that its team runs.
template <class... Bounds>
ACCPORT_DEVICE auto across_lanes(Bounds... bounds) {
  return detail::share(detail::space_of(bounds...), threadIdx.x, blockDim.x);
}

ACCPORT_DEVICE bool is_leader() { return threadIdx.x == 0; }
ACCPORT_DEVICE bool is_first_team() { return detail::team_in_grid() == 0; }
ACCPORT_DEVICE bool is_first_thread() {
  return (threadIdx.x | threadIdx.y | threadIdx.z | blockIdx.x | blockIdx.y | blockIdx.z) == 0;
}

// Waits for the team's threads, and makes their writes visible to each other.
ACCPORT_DEVICE void team_barrier() {
  if (detail::team_fits_warp()) {
    detail::lanes_barrier(detail::team_lanes());
  } else {
    __syncthreads();
  }
}

// The value that the team's leader passes.
template <class T>
ACCPORT_DEVICE T from_leader(T value) {
  if (detail::team_fits_warp()) return detail::value_from(detail::team_lanes(), value, 0);
  __shared__ unsigned char bytes[sizeof(T)];
  if (is_leader()) __builtin_memcpy(bytes, &value, sizeof(T));
  __syncthreads();
  __builtin_memcpy(static_cast<void*>(&value), bytes, sizeof(T));
  __syncthreads();
  return value;
}

}  // namespace accport
