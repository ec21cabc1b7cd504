// Fortran arrays whose bounds are known when the kernel is compiled.
#pragma once

#include "accport/directive.h"
#include "accport/stop.h"

namespace accport {

namespace detail {
template <long... Limits>
ACCPORT_BOTH constexpr Shape<sizeof...(Limits) / 2> fixed_shape() {
  const long limits[] = {Limits...};
  Shape<sizeof...(Limits) / 2> result{};
  long stride = 1;
  for (int d = 0; d < int(sizeof...(Limits) / 2); d++) {
    const long extent = trips(limits[2 * d], limits[2 * d + 1]);
    result.set(d, limits[2 * d], extent, stride);
    stride *= extent;
  }
  return result;
}
}  // namespace detail

// An array that holds its own elements. `Limits` are the lower and upper bound of each dimension.
template <class T, long... Limits>
struct Array {
  static constexpr int rank = sizeof...(Limits) / 2;
  static constexpr long count = detail::fixed_shape<Limits...>().size();

  T elements[count > 0 ? count : 1];

  ACCPORT_BOTH View<T, rank> view() { return {elements, detail::fixed_shape<Limits...>()}; }
  // A constant may stand for a dummy argument that has no intent.
  ACCPORT_BOTH View<T, rank> view() const { return const_cast<Array&>(*this).view(); }

  template <class... Subscripts>
  ACCPORT_BOTH T& operator()(Subscripts... subscripts) {
    return view()(subscripts...);
  }
  template <class... Subscripts>
  ACCPORT_BOTH const T& operator()(Subscripts... subscripts) const {
    return view()(subscripts...);
  }
};

// All of an array, as an explicit-shape dummy argument receives it.
template <class Self, class T, int R>
ACCPORT_BOTH Sequence<T> sequence(const detail::Array<Self, T, R>& array) {
  return array;
}

// The elements of an array for a kernel that takes its shape for granted.
template <class T, int R>
T* shaped(const char* name, const View<T, R>& array, const Shape<R>& expected) {
  for (int d = 0; d < R; d++) {
    if (array.lower(d) != expected.lower(d) || array.extent(d) != expected.extent(d)) {
      stop("the array's bounds are not those that its kernel was translated for", 1, name);
    }
  }
  return array.data();
}

// An array for a kernel that runs through it in storage order.
template <class Viewed>
const Viewed& contiguous(const char* name, const Viewed& array) {
  long stride = 1;
  for (int d = 0; d < int(sizeof array.shape().strides / sizeof(long)); d++) {
    if (array.extent(d) > 1 && array.shape().strides[d] != stride) {
      stop("a reduction needs a contiguous array", 1, name);
    }
    stride *= array.extent(d);
  }
  return array;
}

}  // namespace accport
