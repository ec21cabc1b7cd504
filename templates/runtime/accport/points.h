// Several points for each thread. Their loads are in flight together, and neighbours share them.
#pragma once

#include "accport/launch.h"

namespace accport {

// The order in which blocks take their points. A kernel that starts where the last one ended finds
// that one's data still in the cache.
enum class Sweep { forward, backward };

#ifdef ACCPORT_MULTICORE

namespace detail {
// Counts in the source's own type, which lets the compiler vectorise.
template <class Index, class Body>
inline void each_in_part(Range xs, unsigned part, unsigned parts, Body body) {
  const auto own = share(xs, part, parts);
  if (own.trip == own.limit) return;
  if (xs.step != 1) {
    for (Index x : own) body(x);
    return;
  }
  const Index last = xs.at(own.limit - 1);
  for (Index x = xs.at(own.trip); x < last; x++) body(x);
  body(last);
}
}  // namespace detail

template <int N, class Index, class Body>
inline void each_in_team(Range xs, Body body) {
  detail::each_in_part<Index>(xs, 0, 1, body);
}

template <int N, class Index, Sweep = Sweep::forward, class Body>
inline void each_point(Range xs, Body body) {
  detail::each_in_part<Index>(xs, blockIdx.x, gridDim.x, body);
}

template <int N, class Index, Sweep = Sweep::forward, class Body>
inline void each_point(Range xs, Range ys, Body body) {
  for (Index y : detail::share(ys, blockIdx.y, gridDim.y)) {
    detail::each_in_part<Index>(xs, blockIdx.x, gridDim.x, [&](Index x) { body(x, y); });
  }
}

#else

// Calls `body(x)` for this thread's share of a loop that its team runs, `N` iterations at a time.
template <int N, class Index, class Body>
ACCPORT_DEVICE void each_in_team(Range xs, Body body) {
  long trip = threadIdx.x;
  ACCPORT_NO_UNROLL
  for (; trip + (N - 1) * blockDim.x < xs.count; trip += N * blockDim.x) {
    ACCPORT_UNROLL
    for (int k = 0; k < N; k++) body(Index(xs.at(trip + k * blockDim.x)));
  }
  ACCPORT_NO_UNROLL
  for (; trip < xs.count; trip += blockDim.x) body(Index(xs.at(trip)));
}

namespace detail {
template <Sweep Order>
ACCPORT_DEVICE unsigned in_turn(unsigned block, unsigned blocks) {
  return Order == Sweep::forward ? block : blocks - 1 - block;
}
}  // namespace detail

// Calls `body(x)` for this thread's share of a loop. Its `N` points are a block's width apart.
template <int N, class Index, Sweep Order = Sweep::forward, class Body>
ACCPORT_DEVICE void each_point(Range xs, Body body) {
  const unsigned block = detail::in_turn<Order>(blockIdx.x, gridDim.x);
  const long threads = gridDim.x * blockDim.x;
  const int run = threads < xs.count ? N : 1;
  for (long first = long(block * blockDim.x) * run + threadIdx.x; first < xs.count; first += threads * run) {
    if (run == N && first + (N - 1) * blockDim.x < xs.count) {
      ACCPORT_UNROLL
      for (int k = 0; k < N; k++) body(Index(xs.at(first + k * blockDim.x)));
    } else {
      ACCPORT_NO_UNROLL
      for (int k = 0; k < run && first + k * blockDim.x < xs.count; k++) body(Index(xs.at(first + k * blockDim.x)));
    }
  }
}

// Calls `body(x, y)` for this thread's share of two loops. Its `N` points are neighbours along y.
template <int N, class Index, Sweep Order = Sweep::forward, class Body>
ACCPORT_DEVICE void each_point(Range xs, Range ys, Body body) {
  const unsigned block = detail::in_turn<Order>(blockIdx.y, gridDim.y);
  const long threads = gridDim.y * blockDim.y;
  const int run = threads < ys.count ? N : 1;
  ACCPORT_NO_UNROLL
  for (long first = long(block * blockDim.y + threadIdx.y) * run; first < ys.count; first += threads * run) {
    const Index y = ys.at(first), step = ys.step;
    ACCPORT_NO_UNROLL
    for (Index x : along_x(xs.first, xs.at(xs.count - 1), xs.step)) {
      if (run == N && first + N <= ys.count) {
        ACCPORT_UNROLL
        for (int k = 0; k < N; k++) body(x, y + k * step);
      } else {
        ACCPORT_NO_UNROLL
        for (int k = 0; k < run && first + k < ys.count; k++) body(x, y + k * step);
      }
    }
  }
}

#endif

// A launch for each_point(). A small nest needs every thread that it can get.
inline Launch with_points(Launch launch, int x, int y = 1) {
#ifdef ACCPORT_CPU
  constexpr double least_points = 1 << 10;
#else
  constexpr double least_points = 1 << 20;
#endif
  const bool is_large = double(launch.trips[0]) * launch.trips[1] * launch.trips[2] >= least_points;
  return is_large && launch.trips[1] >= 4 * (y - 1) ? launch.per_thread(x, y) : launch;
}

}  // namespace accport
