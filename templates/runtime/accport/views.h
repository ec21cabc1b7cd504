// Arrays that keep their source language's subscripts.
#pragma once

#include <type_traits>

#include "accport/range.h"
#include "accport/shape.h"

namespace accport {

namespace detail {
template <class From, class To>
using IfSameOrConst = std::enable_if_t<std::is_same_v<From, To> || std::is_same_v<const From, To>>;
}  // namespace detail

// Evenly spaced elements with no shape: what an explicit-shape dummy argument receives.
template <class T>
struct Sequence {
  T* data;
  long stride;

  ACCPORT_BOTH T& operator[](long i) const { return data[i * stride]; }
  ACCPORT_BOTH Sequence operator+(long i) const { return {data + i * stride, stride}; }
  ACCPORT_BOTH bool exists() const { return data != nullptr; }

  template <class U, class = detail::IfSameOrConst<T, U>>
  ACCPORT_BOTH operator Sequence<U>() const {
    return {data, stride};
  }
};

template <class T, int R>
class Strided;

namespace detail {

// What every kind of array can do, given its data(), shape() and first_stride().
template <class Self, class T, int R>
class Array {
 public:
  template <class... Subscripts>
  ACCPORT_BOTH T& operator()(long first, Subscripts... others) const {
    static_assert(1 + sizeof...(Subscripts) == R, "wrong number of subscripts");
    const long subscripts[] = {first, long(others)...};
    const auto& shape = self().shape();
    long offset = shape.origin;
    for (int d = R - 1; d > 0; d--) offset += subscripts[d] * shape.strides[d];
    return self().data()[offset + first * self().first_stride()];
  }

  ACCPORT_BOTH long lower(int d) const { return self().shape().lower(d); }
  ACCPORT_BOTH long upper(int d) const { return self().shape().upper(d); }
  ACCPORT_BOTH long extent(int d) const { return self().shape().extent(d); }
  ACCPORT_BOTH long size() const { return self().shape().size(); }

  // Each subscript is an integer or a range(...). The result's lower bounds are 1.
  template <class... Subscripts>
  ACCPORT_BOTH auto section(Subscripts... subscripts) const {
    constexpr int rank = (0 + ... + int(std::is_same_v<Subscripts, Range>));
    constexpr bool kept[] = {std::is_same_v<Subscripts, Range>...};
    const Range ranges[] = {as_range(subscripts)...};
    Shape<rank> result{};
    for (int d = 0, next = 0; d < R; d++) {
      if (kept[d]) result.set(next++, 1, ranges[d].count, ranges[d].step * stride(d));
    }
    return Strided<T, rank>(&(*this)(as_range(subscripts).first...), result);
  }

  // The same elements with other lower bounds.
  template <class... Lowers>
  ACCPORT_BOTH auto rebased(Lowers... lowers) const {
    static_assert(sizeof...(Lowers) == R, "wrong number of lower bounds");
    const long all[] = {long(lowers)...};
    Shape<R> result{};
    for (int d = 0; d < R; d++) result.set(d, all[d], extent(d), stride(d));
    return typename Self::Rebased(self().data(), result);
  }

  // One component of every element.
  template <class Field, class Record>
  ACCPORT_BOTH auto member(Field Record::* field) const {
    static_assert(sizeof(Record) % sizeof(Field) == 0,
                  "the size of the record must be a multiple of the size of the component");
    constexpr long scale = sizeof(Record) / (sizeof(Field));
    Shape<R> result{};
    for (int d = 0; d < R; d++) result.set(d, lower(d), extent(d), stride(d) * scale);
    using Element = std::conditional_t<std::is_const_v<T>, const Field, Field>;
    return Strided<Element, R>(&(self().data()->*field), result);
  }

  // The elements from this one on, in storage order.
  template <class... Subscripts>
  ACCPORT_BOTH Sequence<T> from(Subscripts... subscripts) const {
    return {&(*this)(subscripts...), self().first_stride()};
  }

  template <class U, class = IfSameOrConst<T, U>>
  ACCPORT_BOTH operator Sequence<U>() const {
    return {self().data(), self().first_stride()};
  }

 private:
  ACCPORT_BOTH const Self& self() const { return static_cast<const Self&>(*this); }
  ACCPORT_BOTH long stride(int d) const {
    return d == 0 ? self().first_stride() : self().shape().strides[d];
  }
  ACCPORT_BOTH static Range as_range(Range subscript) { return subscript; }
  ACCPORT_BOTH static Range as_range(long subscript) { return {subscript, 1, 1}; }
};

}  // namespace detail

// A Fortran array whose first stride is 1. `data` is its first element.
template <class T, int R>
class View : public detail::Array<View<T, R>, T, R> {
 public:
  using Rebased = View;

  View() = default;
  ACCPORT_BOTH View(T* data, const Shape<R>& shape) : data_(data), shape_(shape) {}
  template <class U, class = detail::IfSameOrConst<U, T>>
  ACCPORT_BOTH View(const View<U, R>& other) : data_(other.data()), shape_(other.shape()) {}

  ACCPORT_BOTH T* data() const { return data_; }
  ACCPORT_BOTH const Shape<R>& shape() const { return shape_; }
  ACCPORT_BOTH long first_stride() const { return 1; }
  ACCPORT_BOTH bool exists() const { return data_ != nullptr; }

 private:
  T* data_ = nullptr;
  Shape<R> shape_ = {};
};

// A Fortran array with any strides.
template <class T, int R>
class Strided : public detail::Array<Strided<T, R>, T, R> {
 public:
  using Rebased = Strided;

  Strided() = default;
  ACCPORT_BOTH Strided(T* data, const Shape<R>& shape) : data_(data), shape_(shape) {}

  // Lays a contiguous shape over a sequence.
  ACCPORT_BOTH Strided(Sequence<T> elements, const Shape<R>& shape) : data_(elements.data) {
    for (int d = 0; d < R; d++) {
      shape_.set(d, shape.lowers[d], shape.extents[d], shape.strides[d] * elements.stride);
    }
  }

  template <class Other, class U, class = detail::IfSameOrConst<U, T>>
  ACCPORT_BOTH Strided(const detail::Array<Other, U, R>& other)
      : data_(static_cast<const Other&>(other).data()),
        shape_(static_cast<const Other&>(other).shape()) {
    shape_.strides[0] = static_cast<const Other&>(other).first_stride();
  }

  ACCPORT_BOTH T* data() const { return data_; }
  ACCPORT_BOTH const Shape<R>& shape() const { return shape_; }
  ACCPORT_BOTH long first_stride() const { return shape_.strides[0]; }
  ACCPORT_BOTH bool exists() const { return data_ != nullptr; }

 private:
  T* data_ = nullptr;
  Shape<R> shape_ = {};
};

// The extents of a C array after its first, outermost first.
template <int N>
struct Extents {
  long values[N];
};

// A C variable-length array, or a pointer to one.
template <class T, int R>
class Rows {
 public:
  Rows() = default;
  ACCPORT_BOTH Rows(T* data, const Extents<R - 1>& extents) : data_(data), extents_(extents) {}
  template <class U, class = detail::IfSameOrConst<U, T>>
  ACCPORT_BOTH Rows(const Rows<U, R>& other) : data_(other.data()), extents_(other.extents()) {}

  ACCPORT_BOTH T* data() const { return data_; }
  ACCPORT_BOTH const Extents<R - 1>& extents() const { return extents_; }

  ACCPORT_BOTH Rows operator+(long i) const {
    for (long extent : extents_.values) i *= extent;
    return {data_ + i, extents_};
  }
  ACCPORT_BOTH auto operator*() const { return (*this)[0]; }
  ACCPORT_BOTH auto operator[](long i) const {
    T* const row = (*this + i).data_;
    if constexpr (R == 2) {
      return row;
    } else {
      Extents<R - 2> inner;
      for (int d = 0; d < R - 2; d++) inner.values[d] = extents_.values[d + 1];
      return Rows<T, R - 1>(row, inner);
    }
  }

 private:
  T* data_ = nullptr;
  Extents<R - 1> extents_ = {};
};

template <class T, int N>
Rows(T*, Extents<N>) -> Rows<T, N + 1>;

}  // namespace accport
