// Several points for each thread. Their loads are in flight together, and neighbours share them.
#pragma once

#include "accport/launch.h"

namespace accport {

// How many points a group has, known when the kernel is compiled.
template <class Index, int N>
struct GroupSize {
  ACCPORT_BOTH constexpr operator Index() const { return N; }
};

// How far apart the points of a group are, along a single loop. It is a constant so that the
// compiler can move one point's loads above another's stores.
ACCPORT_BOTH constexpr int point_spacing() { return block_threads; }

// Whether sums of a few multiples of this stay in range.
ACCPORT_BOTH bool is_modest(long value) { return value > -(1L << 48) && value < 1L << 48; }

// Bounds on the index `x` of adjacent threads.
#ifdef ACCPORT_MULTICORE
inline long first_in_warp(long x) { return x; }
inline long last_in_warp(long x) { return x; }
#else
ACCPORT_DEVICE long first_in_warp(long x) { return x - threadIdx.x % detail::warp_size(); }
ACCPORT_DEVICE long last_in_warp(long x) { return first_in_warp(x) + detail::warp_size() - 1; }
#endif

// Adjacent threads go on from a shorter row to the next, which groups of rows would move apart.
constexpr long shortest_row = 8;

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
inline void each_group(Range xs, Body body) {
  detail::each_in_part<Index>(xs, blockIdx.x, gridDim.x,
                              [&](Index x) { body(x, GroupSize<Index, 1>()); });
}

template <int N, class Index, Sweep = Sweep::forward, class Body>
inline void each_group(Range xs, Range ys, Body body, bool = true) {
  for (Index y : detail::share(ys, blockIdx.y, gridDim.y)) {
    each_group<N, Index>(xs, [&](Index x, auto one) { body(x, y, one); });
  }
}

#else

// Calls `body(x)` for this thread's share of a loop that its team runs, `N` iterations at a time.
template <int N, class Index, class Body>
ACCPORT_DEVICE void each_in_team(Range xs, Body body) {
  const unsigned lanes = detail::team_size();
  long trip = detail::lane_in_team();
  ACCPORT_NO_UNROLL
  for (; trip + (N - 1) * lanes < xs.count; trip += N * lanes) {
    ACCPORT_UNROLL
    for (int k = 0; k < N; k++) body(Index(xs.at(trip + k * lanes)));
  }
  ACCPORT_NO_UNROLL
  for (; trip < xs.count; trip += N / 2 * lanes) {
    ACCPORT_UNROLL
    for (int k = 0; k < N / 2; k++) {
      if (trip + k * lanes < xs.count) body(Index(xs.at(trip + k * lanes)));
    }
  }
}

namespace detail {
template <Sweep Order>
ACCPORT_DEVICE unsigned in_turn(unsigned block, unsigned blocks) {
  return Order == Sweep::backward ? blocks - 1 - block : block;
}

// Which trips of one loop a thread takes: `run` of them, `spacing` apart, from `start` and then
// from every `stride` further on.
struct Runs {
  long count, start, stride;
  int run, spacing;

  ACCPORT_DEVICE bool has(long first, int k) const {
    return k < run && first + k * spacing < count;
  }
  ACCPORT_DEVICE bool is_single() const { return stride >= count; }
};

// Calls `body(x, y, size)` with trip numbers. Most threads have one whole group and no more, and
// reach it without a loop, which would cost them registers and instructions.
template <int N, class Index, Sweep Order, class Body>
ACCPORT_DEVICE void in_groups(Runs plain, Runs grouped, Body body) {
  constexpr bool repeats = Order == Sweep::in_rounds;
  const bool starts_whole =
      !repeats && plain.has(plain.start, 0) && grouped.has(grouped.start, N - 1);
  if (starts_whole) {
    body(plain.start, grouped.start, GroupSize<Index, N>());
    if (plain.is_single() && grouped.is_single()) return;
  }
  ACCPORT_NO_UNROLL
  for (long first = grouped.start; first < grouped.count; first += grouped.stride) {
    ACCPORT_NO_UNROLL
    for (long trip = plain.start; trip < plain.count; trip += plain.stride) {
      if (starts_whole && first == grouped.start && trip == plain.start) continue;
      if (repeats && grouped.has(first, N - 1)) {
        body(trip, first, GroupSize<Index, N>());
        continue;
      }
      ACCPORT_NO_UNROLL
      for (int k = 0; grouped.has(first, k); k++)
        body(trip, first + k * grouped.spacing, GroupSize<Index, 1>());
    }
  }
}
}  // namespace detail

// Calls `body(x, size)` for this thread's share of a loop, in groups of `N` points or else of one.
template <int N, class Index, Sweep Order = Sweep::forward, class Body>
ACCPORT_DEVICE void each_group(Range xs, Body body) {
  const long threads = gridDim.x * blockDim.x,
             before = detail::in_turn<Order>(blockIdx.x, gridDim.x) * blockDim.x;
  const int run = threads < xs.count && blockDim.x == block_threads ? N : 1;
  const detail::Runs runs = {xs.count, before * run + threadIdx.x, threads * run, run,
                             point_spacing()};
  detail::in_groups<N, Index, Order>({1, 0, 1, 1, 1}, runs, [&](long, long x, auto size) {
    body(detail::narrowed<Index>(xs.at(x)), size);
  });
}

// Calls `body(x, y, size)` for this thread's share of two loops. A group's points are neighbours
// along y.
template <int N, class Index, Sweep Order = Sweep::forward, class Body>
ACCPORT_DEVICE void each_group(Range xs, Range ys, Body body, bool may_group = true) {
  const long threads = gridDim.y * blockDim.y;
  const long thread = detail::in_turn<Order>(blockIdx.y, gridDim.y) * blockDim.y + threadIdx.y;
  const int run = threads < ys.count && may_group ? N : 1;
  detail::in_groups<N, Index, Order>(
      {xs.count, blockIdx.x * blockDim.x + threadIdx.x, gridDim.x * blockDim.x, 1, 1},
      {ys.count, thread * run, threads * run, run, 1}, [&](long x, long y, auto size) {
        body(detail::narrowed<Index>(xs.at(x)), detail::narrowed<Index>(ys.at(y)), size);
      });
}

#endif

// The same for a body that takes one point at a time.
template <int N, class Index, Sweep Order = Sweep::forward, class Body>
ACCPORT_DEVICE void each_point(Range xs, Body body) {
  each_group<N, Index, Order>(xs, [&](Index first, auto size) {
    ACCPORT_UNROLL
    for (int k = 0; k < int(size); k++) body(first + k * point_spacing() * Index(xs.step));
  });
}

template <int N, class Index, Sweep Order = Sweep::forward, class Body>
ACCPORT_DEVICE void each_point(Range xs, Range ys, Body body) {
  const Index step = ys.step;
  const auto in_turn = [&](Index x, Index first, auto size) {
    ACCPORT_UNROLL
    for (int k = 0; k < int(size); k++) body(x, first + k * step);
  };
  each_group<N, Index, Order>(xs, ys, in_turn, xs.count >= shortest_row);
}

// A small nest needs every thread that it can get.
inline bool points_pay(long x, long y = 1, long z = 1) {
#ifdef ACCPORT_CPU
  constexpr double least_points = 1 << 10;
#else
  constexpr double least_points = 1 << 20;
#endif
  return double(x) * y * z >= least_points;
}

// A launch for each_point() or each_group().
inline Launch with_points(Launch launch, int x, int y = 1) {
  const long* const trips = launch.trips;
  const bool fills_groups = trips[1] >= 4 * (y - 1) || trips[1] % y == 0;
  const bool suits_rows = y == 1 || (trips[0] >= shortest_row && fills_groups);
  const bool pays = points_pay(trips[0], trips[1], trips[2]) && suits_rows;
  return pays ? launch.per_thread(x, y) : launch;
}

}  // namespace accport
