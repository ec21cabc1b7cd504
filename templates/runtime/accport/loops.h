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

ACCPORT_DEVICE bool is_first_thread() {
  return (threadIdx.x | threadIdx.y | threadIdx.z | blockIdx.x | blockIdx.y | blockIdx.z) == 0;
}

}  // namespace accport
