// Staging for a parallel loop whose iterations all read the same operands in an inner loop.
//
// A block takes a strip of points, one for each thread. It goes through the inner loop in slices,
// whose operands it stages in shared memory. Each point sees the steps in their own order.
#pragma once

#include "accport/launch.h"

namespace accport {

namespace detail {
constexpr int strip_steps = 256;
// Below this, teams that share the inner loop keep more of the device busy.
#ifdef ACCPORT_CPU
constexpr long least_strip_points = 1 << 9;
#else
constexpr long least_strip_points = 1 << 16;
#endif
}  // namespace detail

// Whether a nest with these trip counts gains from staging.
inline bool strips_pay(long steps, long points) {
  return !multicore && steps >= 64 && points >= 64;
}
inline bool strips_beat_teams(long steps, long points) {
  return strips_pay(steps, points) && points >= detail::least_strip_points;
}

static inline Launch strips(long points) { return grid(points).tile(128, 1); }

// A thread with no point of its own has the last one's index, and does not run.
struct StripPoint {
  long index;
  bool runs;
};

namespace detail {
struct Strips {
  Range points;
  long count;
  unsigned width, thread;

  ACCPORT_BOTH StripPoint at(long strip) const {
    const long trip = strip * width + thread;
    return {points.at(trip < points.count ? trip : points.count - 1), trip < points.count};
  }
};
}  // namespace detail

// This thread's point in each of its block's strips.
ACCPORT_DEVICE auto in_strips(Range points) {
  const long count = (points.count + blockDim.x - 1) / blockDim.x;
  return detail::share(detail::Strips{points, count, blockDim.x, threadIdx.x}, blockIdx.x,
                       gridDim.x);
}

// An element that every point reads at each step. `load(step)` gives it.
template <class Load>
struct Staged {
  using T = std::decay_t<decltype(std::declval<Load>()(0))>;
  Load load;

  ACCPORT_DEVICE T operator[](int slot) const { return slice()[slot]; }
  ACCPORT_DEVICE void stage(int slot, long step) const { slice()[slot] = load(step); }

 private:
  // Each operand has its own `Load`, and so its own storage.
  ACCPORT_DEVICE static T* slice() {
    alignas(16) __shared__ T values[detail::strip_steps];
    return values;
  }
};

template <class Load>
ACCPORT_DEVICE Staged<Load> staged(Load load) {
  return {load};
}

// Calls `body(step, slot)` for each step, if the point `runs`. All threads of the block must call.
template <class Body, class... Operands>
ACCPORT_DEVICE void each_staged(Range steps, bool runs, Body body, const Operands&... operands) {
  constexpr int run = 8;
  for (long first = 0; first < steps.count; first += detail::strip_steps) {
    const int count = accport::min(steps.count - first, long(detail::strip_steps));
    __syncthreads();
    for (int slot = threadIdx.x; slot < count; slot += blockDim.x) {
      (operands.stage(slot, steps.at(first + slot)), ...);
    }
    __syncthreads();
    if (!runs) continue;
    ACCPORT_NO_UNROLL
    for (int slot = 0; slot + run <= count; slot += run) {
      ACCPORT_UNROLL
      for (int k = slot; k < slot + run; k++) body(steps.at(first + k), k);
    }
    ACCPORT_NO_UNROLL
    for (int slot = count / run * run; slot < count; slot++) body(steps.at(first + slot), slot);
  }
}

}  // namespace accport
