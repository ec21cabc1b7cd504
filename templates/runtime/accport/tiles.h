// Tiling for two parallel loops around a sequential one whose operands they share.
//
// A block, or a core, takes a square patch of points through the inner loop together. Each point
// sees the steps in their own order.
#pragma once

#include "accport/qualifiers.h"

#ifdef ACCPORT_MULTICORE
#include "accport/core_patch.h"
#else
#include "accport/block_patch.h"
#endif

namespace accport {

namespace detail {
// A patch is about four times as fast as untiled code, so a quarter of the device must get one.
#ifdef ACCPORT_CPU
constexpr long least_tiled_points = patch_side * patch_side;
#else
constexpr long least_tiled_points = 32 * patch_side * patch_side;
#endif

ACCPORT_BOTH long patches_along(long count) { return (count + patch_side - 1) / patch_side; }
}  // namespace detail

// Whether a nest with these trip counts has enough patches, and steps, to gain from them.
inline bool tiles_pay(long steps, long x, long y, long z = 1) {
  using namespace detail;
  // A quarter of a patch is worth its start only if it has many steps.
  const bool fills_patches = min(x, 64L) * min(y, 64L) >= 32 * 32 && max(steps, max(x, y)) > 32;
  // Over many steps, threads that load their own operands would mostly wait for them.
  const long least_points = steps >= 512 ? least_tiled_points / 8 : least_tiled_points;
  return steps >= slice_steps && fills_patches && double(x) * y * z >= least_points;
}

static inline Launch tiles(long x, long y, long z = 1) {
  using namespace detail;
  Launch launch = grid(patches_along(x) * patches_along(y) * patch_threads, patch_threads, z);
  return launch.tile(patch_threads, patch_threads);
}

// `load(step, index)` gives the element.
template <Adjacent Order, class Load>
ACCPORT_DEVICE auto by_x(Load load) {
  return Operand<true, Order, Load>(load);
}
template <Adjacent Order, class Load>
ACCPORT_DEVICE auto by_y(Load load) {
  return Operand<false, Order, Load>(load);
}

namespace detail {
template <class T, Sweep Order>
struct Patches {
  Range xs, ys;
  long count;

  ACCPORT_BOTH static Range from(const Range& all, long patch) {
    return {all.at(patch * patch_side), all.step, all.count - patch * patch_side};
  }
  ACCPORT_BOTH Patch<T> at(long number) const {
    const long across = patches_along(xs.count);
    if (Order == Sweep::backward) number = count - 1 - number;
    return {from(xs, number % across), from(ys, number / across)};
  }
};
}  // namespace detail

// This block's share of the patches of a tiles() launch.
template <class T, Sweep Order = Sweep::forward>
ACCPORT_DEVICE auto patches(Range xs, Range ys) {
  using namespace detail;
  return share(Patches<T, Order>{xs, ys, patches_along(xs.count) * patches_along(ys.count)},
               blockIdx.x, gridDim.x);
}

}  // namespace accport
