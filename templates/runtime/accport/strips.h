// Staging for a parallel loop whose iterations all read the same operands in an inner loop.
//
// A block takes a strip of points, one for each team. It goes through the inner loop in slices,
// whose operands it stages in shared memory. A team of one sees the steps in their own order.
#pragma once

#include "accport/launch.h"

namespace accport {

namespace detail {
constexpr int strip_steps = 256;
#ifdef ACCPORT_CPU
constexpr long filling_points = 1 << 9;
#else
constexpr long filling_points = 1 << 16;
#endif
}  // namespace detail

// Whether a nest with these trip counts gains from staging.
inline bool strips_pay(long steps, long points) {
  return !multicore && steps >= 64 && points >= 64;
}
// Whether it does so with one thread a point, where teams could share the inner loop.
inline bool strips_fill_device(long steps, long points) {
  return strips_pay(steps, points) && points >= detail::filling_points;
}
// For a few points with long loops, only teams wider than a warp keep the device busy.
inline bool strips_beat_teams(long steps, long points) {
  return strips_pay(steps, points) && (points >= 1024 || steps <= 16 * points);
}

static inline Launch strips(long points) { return teams(points, 1).threads(1); }

// A few threads for each point hide the latency of its arithmetic. More would each read another
// operand, where these mostly share theirs.
static inline Launch strips(long points, long steps) {
  const long lanes = points >= 1 << 19 ? 1 : points >= 48 << 10 ? 4 : points >= 6 << 10 ? 8 : 32;
  return teams(points, steps).threads(min(lanes, steps / 32));
}

// A team with no point of its own has the last one's index, and does not run.
struct StripPoint {
  long index;
  bool runs;
};

namespace detail {
struct Strips {
  Range points;
  long count;
  unsigned width, team;

  ACCPORT_BOTH StripPoint at(long strip) const {
    const long trip = strip * width + team;
    return {points.at(trip < points.count ? trip : points.count - 1), trip < points.count};
  }
};
}  // namespace detail

// This team's point in each of its block's strips.
ACCPORT_DEVICE auto in_strips(Range points) {
  const long count = (points.count + blockDim.y - 1) / blockDim.y;
  return detail::share(detail::Strips{points, count, blockDim.y, threadIdx.y}, blockIdx.x,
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

enum class Steps { all, shared };

// Calls `body(step, slot)` for this thread's share of the steps, if the point `runs`. All threads
// of the block must call.
template <Steps Taken = Steps::all, class Body, class... Operands>
ACCPORT_DEVICE void each_staged(Range steps, bool runs, Body body, const Operands&... operands) {
  using namespace detail;
  constexpr bool shares = Taken == Steps::shared;
  constexpr int run = shares ? 4 : 8;
  const int lane = shares ? threadIdx.x : 0, lanes = shares ? blockDim.x : 1;
  for (long first = 0; first < steps.count; first += strip_steps) {
    const int count = accport::min(steps.count - first, long(strip_steps));
    __syncthreads();
    for (int slot = thread_in_block(); slot < count; slot += threads_in_block()) {
      (operands.stage(slot, steps.at(first + slot)), ...);
    }
    __syncthreads();
    if (!runs) continue;
    ACCPORT_NO_UNROLL
    for (int slot = lane * run; slot + run <= count; slot += lanes * run) {
      ACCPORT_UNROLL
      for (int k = 0; k < run; k++) body(steps.at(first + slot + k), slot + k);
    }
    ACCPORT_NO_UNROLL
    for (int slot = count / run * run + lane; slot < count; slot += lanes) {
      body(steps.at(first + slot), slot);
    }
  }
}

}  // namespace accport
