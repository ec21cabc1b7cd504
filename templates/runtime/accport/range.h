// The iterations of a counted loop.
#pragma once

#include <utility>

#include "accport/qualifiers.h"

namespace accport {

// The last index of a C loop that tests `i < n` or `i > n`.
template <class T>
ACCPORT_BOTH constexpr long below(T n) {
  return long(n) - 1;
}
template <class T>
ACCPORT_BOTH constexpr long above(T n) {
  return long(n) + 1;
}

// Differences are unsigned, so that bounds near the limits of `long` do not overflow.
ACCPORT_BOTH constexpr long trips(long first, long last, long step = 1) {
  using Distance = unsigned long;
  if (step > 0) return last < first ? 0 : (Distance(last) - Distance(first)) / Distance(step) + 1;
  if (step == 0 || last > first) return 0;
  return (Distance(first) - Distance(last)) / (0 - Distance(step)) + 1;
}

struct Range {
  long first, step, count;

  ACCPORT_BOTH constexpr long at(unsigned long trip) const { return first + trip * step; }
};

ACCPORT_BOTH constexpr Range range(long first, long last, long step = 1) {
  return {first, step, trips(first, last, step)};
}

// The index in a loop's last iteration, and the first value that it does not run.
ACCPORT_BOTH constexpr long last_index(long first, long last, long step = 1) {
  return range(first, last, step).at(trips(first, last, step) - 1);
}
ACCPORT_BOTH constexpr long final_index(long first, long last, long step = 1) {
  return range(first, last, step).at(trips(first, last, step));
}

namespace detail {

// An index in the source's own type. If nvcc knew it to be part of a longer number, it would no
// longer see that a(i) and a(i + 1) are a constant distance apart.
template <class Index>
ACCPORT_BOTH Index narrowed(long value) {
  Index index = value;
#ifdef ACCPORT_CUDA_CODE
  if constexpr (sizeof(Index) == sizeof(int)) asm("" : "+r"(index));
#endif
  return index;
}

// Trips `trip`, `trip + stride`, ... of a Range or a Nest, for a range-based for.
template <class Space>
struct Share {
  struct End {};

  Space space;
  unsigned long trip, stride;

  ACCPORT_BOTH Share begin() const { return *this; }
  ACCPORT_BOTH End end() const { return {}; }
  ACCPORT_BOTH bool operator!=(End) const { return trip < (unsigned long)space.count; }
  ACCPORT_BOTH void operator++() { trip += stride; }
  ACCPORT_BOTH auto operator*() const { return space.at(trip); }
};

// The indices of collapsed loops, for a structured binding.
template <int N>
struct Indices {
  long values[N];

  template <unsigned long I>
  ACCPORT_BOTH long get() const {
    return values[I];
  }
};

// Collapsed loops, outermost first.
template <int N>
struct Nest {
  Range loops[N];
  long count;

  template <class Trip>
  ACCPORT_BOTH Indices<N> split(Trip trip) const {
    Indices<N> indices;
    for (int d = N - 1; d > 0; d--) {
      indices.values[d] = loops[d].at(trip % Trip(loops[d].count));
      trip /= Trip(loops[d].count);
    }
    indices.values[0] = loops[0].at(trip);
    return indices;
  }

  // A GPU divides 32-bit numbers several times faster.
  ACCPORT_BOTH Indices<N> at(unsigned long trip) const {
    return count >> 32 ? split(trip) : split(unsigned(trip));
  }
};

ACCPORT_BOTH Range space_of(long first, long last, long step = 1) {
  return range(first, last, step);
}
template <class... Inner>
ACCPORT_BOTH Nest<1 + sizeof...(Inner)> space_of(Range outer, Inner... inner) {
  return {{outer, inner...}, (outer.count * ... * inner.count)};
}

#ifdef ACCPORT_MULTICORE
// Consecutive trips, for a range-based for.
template <class Space>
struct Stretch {
  struct End {};

  Space space;
  unsigned long trip, limit;

  Stretch begin() const { return *this; }
  End end() const { return {}; }
  bool operator!=(End) const { return trip < limit; }
  void operator++() { trip++; }
  auto operator*() const { return space.at(trip); }
};

// The trips of one thread among several. A core is fastest on memory that it reads in order.
template <class Space>
Stretch<Space> share(Space space, unsigned long thread, unsigned long threads) {
  const unsigned long count = space.count;
  if (threads == 1) return {space, 0, count};
  const unsigned long each = count / threads, more = count % threads;
  const unsigned long first = thread * each + (thread < more ? thread : more);
  return {space, first, first + each + (thread < more)};
}
#else
template <class Space>
ACCPORT_BOTH Share<Space> share(Space space, unsigned long trip, unsigned long stride) {
  return {space, trip, stride};
}
#endif

}  // namespace detail

// Every iteration, in order. Like all loop helpers it takes `(first, last)`, `(first, last, step)`,
// or a `range(...)` for each of several collapsed loops.
template <class... Bounds>
ACCPORT_BOTH auto in_order(Bounds... bounds) {
  return detail::share(detail::space_of(bounds...), 0, 1);
}

}  // namespace accport

template <int N>
struct std::tuple_size<accport::detail::Indices<N>> : std::integral_constant<std::size_t, N> {};
template <std::size_t I, int N>
struct std::tuple_element<I, accport::detail::Indices<N>> {
  using type = long;
};
