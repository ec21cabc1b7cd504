// How a launcher names host data, in either language.
#pragma once

#include "accport.h"
#include "accport/shape.h"

namespace accport {

using Descriptor = accport_descriptor;
using Data = accport_data;

// A variable, section or subarray. Refers to its arguments and copies nothing.
struct HostData {
  HostData(const Descriptor* descriptor) : fortran(descriptor) {}
  HostData(const Data* data) : c(data) {}

  const Descriptor* fortran = nullptr;
  const Data* c = nullptr;

  // For an allocatable or pointer component: all of it, and the record that holds it.
  const Descriptor* whole = nullptr;
  const Descriptor* parent = nullptr;
  const long* whole_lower = nullptr;
};

// `part` of the component `whole` of the record `parent`.
inline HostData member(const Descriptor* part, const Descriptor* whole, const Descriptor* parent,
                       const long* whole_lower) {
  HostData data(part);
  data.whole = whole;
  data.parent = parent;
  data.whole_lower = whole_lower;
  return data;
}

// A global variable that a declare directive has registered.
struct Registered : HostData {
  Registered(HostData data, const long* lower, void* address)
      : HostData(data), lower_(lower), address_(address) {}

  const long* lower() const { return lower_; }
  void* address() const { return address_; }

 private:
  const long* lower_;
  void* address_;
};

// The elements that a region may touch, counted from 0; slabs of a Fortran array's last dimension.
struct Part {
  template <class First, class Last>
  Part(First first, Last last) : first(long(first)), last(long(last)) {}

  long first, last;
};

// Lower bounds, from a pointer or a braced list.
template <int R>
struct Lower {
  Lower(const long* bounds) {
    for (int d = 0; d < R; d++) values[d] = bounds ? bounds[d] : 1;
  }
  template <class... Values, class = decltype((Values() | ... | 0))>
  Lower(Values... bounds) : values{long(bounds)...} {
    static_assert(sizeof...(Values) == R, "wrong number of lower bounds");
  }

  long values[R];
};

// True if a View can stand for the array.
bool unit_stride(HostData array);

namespace detail {
// An extent as Shape keeps it: 0 if empty or unallocated, -1 for an assumed size.
long extent_of(HostData array, int dimension);
}  // namespace detail

// The shape of a contiguous copy of the array.
template <int R>
Shape<R> host_shape(HostData array, const Lower<R>& lower) {
  Shape<R> shape{};
  long stride = 1;
  for (int d = 0; d < R; d++) {
    shape.set(d, lower.values[d], detail::extent_of(array, d), stride);
    stride *= shape.extents[d];
  }
  return shape;
}

}  // namespace accport
