// What the runtime's C++ tests share: checks, and host data as the glue would describe it.
#pragma once

#include <stdio.h>
#include <stdlib.h>

#include "accport/kernels.h"
#include "openacc.h"

#define CHECK(...)                                                              \
  do {                                                                          \
    if (!(__VA_ARGS__)) {                                                       \
      fprintf(stderr, "%s:%d: failed: %s\n", __FILE__, __LINE__, #__VA_ARGS__); \
      exit(70);                                                                 \
    }                                                                           \
  } while (0)

namespace accport::generated {

// A C variable, pointer or subarray.
class CData {
 public:
  CData(int kind, const volatile void* address, unsigned long bytes)
      : data_{kind, address, bytes, 0, nullptr} {}

  CData& through(long start, long length, unsigned long bytes) {
    return add({start, length, bytes, 1});
  }
  CData& within(long start, long length, unsigned long bytes) {
    return add({start, length, bytes, 0});
  }

  operator HostData() {
    data_.dimensions = dimensions_;
    return &data_;
  }

 private:
  CData& add(accport_dimension dimension) {
    dimensions_[data_.rank++] = dimension;
    return *this;
  }

  Data data_;
  accport_dimension dimensions_[3];
};

template <class T>
CData object(T& variable) {
  return {accport_is_object, &variable, sizeof variable};
}
template <class T>
CData bare(T*& pointer) {
  return {accport_is_pointer, &pointer, sizeof(T)};
}
template <class T>
CData slice(T*& pointer, long start, long length) {
  return CData(accport_is_slice, &pointer, 0).through(start, length, sizeof(T));
}

struct Axis {
  long extent, stride;
};

// A Fortran array or section.
template <class T, class... Axes>
Descriptor descriptor(T* first, Axes... axes) {
  Descriptor array = {first, sizeof(T), 1, 0, {}, {}};
  for (Axis axis : {axes...})
    array.dim[int(array.rank++)] = {0, axis.extent, axis.stride * long(sizeof(T))};
  return array;
}

// Host memory that holds 0, 1, 2, ...
template <class T>
struct Counting {
  explicit Counting(long count) : data(static_cast<T*>(malloc(count * sizeof(T)))) {
    for (long i = 0; i < count; i++) data[i] = T(i);
  }
  Counting(const Counting&) = delete;
  ~Counting() { free(data); }

  T& operator[](long i) { return data[i]; }

  T* data;
};

namespace {

__global__ void __launch_bounds__(block_threads)
    add_kernel(long* a, long first, long last, long amount) {
  for (long i : along_x(first, last)) a[i] += amount;
}

// Adds to a[first] .. a[last], which a clause or an earlier directive must have made present.
inline void add_on_device(Directive& region, long*& a, long first, long last, long amount) {
  region.launch(add_kernel, grid(trips(first, last)), region.pointer<long>("a", bare(a)), first,
                last, amount);
}

inline void add_in_region(long*& a, long first, long last, long amount,
                          long queue = acc_async_sync) {
  CData data = bare(a);
  Directive region("check.h:1");
  region.async(queue);
  region.implicit("a", data, Use::write, Part{first, last});
  region.enter();
  add_on_device(region, a, first, last, amount);
  region.leave();
}

}  // namespace

void test_data();
void test_kernels();
void test_queues();
void test_threads();
void test_running_ahead();
void provoke(const char* failure);

}  // namespace accport::generated
