// What the patches of a block and of a core have in common; tiles.h puts them to use.
#pragma once

#include "accport/launch.h"

namespace accport {

namespace detail {
constexpr int patch_side = multicore ? 32 : 64, patch_threads = multicore ? 1 : 16;
constexpr int patch_points = patch_side / patch_threads;
constexpr int slice_steps = 16;

// The steps from `first` up to, but not including, `end`.
struct Interval {
  long first = __LONG_MAX__, end = -__LONG_MAX__;

  ACCPORT_DEVICE void cover(const Interval& other) {
    first = accport::min(first, other.first);
    end = accport::max(end, other.end);
  }
  ACCPORT_DEVICE void narrow(const Interval& other) {
    first = accport::max(first, other.first);
    end = accport::min(end, other.end);
  }
};
}  // namespace detail

// One of a thread's points, at one step of the inner loop.
struct Point {
  long x, y, step;
  int number, column, row, slot;
};

// A variable that each point keeps from the statements before the inner loop to those after it.
template <class T>
struct PerPoint {
  T values[detail::patch_points * detail::patch_points] = {};

  ACCPORT_DEVICE T& operator[](const Point& at) { return values[at.number]; }
};

// Which subscript of an operand runs through adjacent addresses.
enum class Adjacent { points, steps };

}  // namespace accport
