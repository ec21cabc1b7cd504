// The bounds and layout of an array.
#pragma once

#include "accport/qualifiers.h"

namespace accport {

struct Bounds {
  long lower, upper;
};

ACCPORT_BOTH constexpr Bounds bounds(long lower, long upper) { return {lower, upper}; }

// Strides count elements. The last extent of an assumed-size array is -1.
template <int R>
struct Shape {
  long lowers[R], extents[R], strides[R];
  long origin;  // the offset of the element whose subscripts are all 0

  // Fills in one dimension of a shape that started as `{}`.
  ACCPORT_BOTH constexpr void set(int d, long lower, long extent, long stride) {
    lowers[d] = lower;
    extents[d] = extent;
    strides[d] = stride;
    origin -= lower * stride;
  }

  // As in Fortran, an empty dimension runs from 1 to 0.
  ACCPORT_BOTH constexpr long lower(int d) const { return extents[d] == 0 ? 1 : lowers[d]; }
  ACCPORT_BOTH constexpr long upper(int d) const { return lower(d) + extents[d] - 1; }
  ACCPORT_BOTH constexpr long extent(int d) const { return extents[d]; }
  ACCPORT_BOTH constexpr long size() const {
    long product = 1;
    for (int d = 0; d < R; d++) product *= extents[d];
    return product;
  }
};

// A contiguous array in Fortran's order.
template <class... Dimensions>
ACCPORT_BOTH constexpr Shape<sizeof...(Dimensions)> shape(Dimensions... dimensions) {
  Shape<sizeof...(Dimensions)> result{};
  const Bounds all[] = {dimensions...};
  long stride = 1;
  for (int d = 0; d < int(sizeof...(Dimensions)); d++) {
    const long extent = all[d].upper < all[d].lower ? 0 : all[d].upper - all[d].lower + 1;
    result.set(d, all[d].lower, extent, stride);
    stride *= extent;
  }
  return result;
}

}  // namespace accport
