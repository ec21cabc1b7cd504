// Arithmetic helpers that kernels and launchers share.
#pragma once

#include <math.h>

#include <type_traits>

#include "accport/qualifiers.h"

namespace accport {

namespace detail {
// Keeps a parameter out of template argument deduction.
template <class T>
using Same = typename std::enable_if<true, T>::type;
}  // namespace detail

template <class T>
ACCPORT_BOTH T max(T a, T b) {
  return a < b ? b : a;
}
template <class T>
ACCPORT_BOTH T min(T a, T b) {
  return b < a ? b : a;
}
template <>
ACCPORT_BOTH float max(float a, float b) {
  return ::fmaxf(a, b);
}
template <>
ACCPORT_BOTH float min(float a, float b) {
  return ::fminf(a, b);
}
template <>
ACCPORT_BOTH double max(double a, double b) {
  return ::fmax(a, b);
}
template <>
ACCPORT_BOTH double min(double a, double b) {
  return ::fmin(a, b);
}

namespace detail {
template <class T>
ACCPORT_BOTH T power_by_squaring(T base, unsigned long exponent) {
  // Spelled out so that the common constant exponents always fold.
  if (exponent == 2) return base * base;
  if (exponent == 3) return base * base * base;
  T result = exponent & 1 ? base : T(1);
  while (exponent >>= 1) {
    base = base * base;
    if (exponent & 1) result = result * base;
  }
  return result;
}
}  // namespace detail

// Fortran's `base ** exponent`.
template <class T, class E>
ACCPORT_BOTH auto power(T base, E exponent) {
  if constexpr (!std::is_integral_v<E>) {
    if constexpr (std::is_same_v<decltype(base * exponent), float>) {
      return ::powf(base, exponent);
    } else {
      return ::pow(double(base), double(exponent));
    }
  } else if constexpr (std::is_integral_v<T>) {
    const long n = exponent;
    if (n < 0) return T(base == 1 ? 1 : long(base) == -1 ? (n & 1 ? -1 : 1) : 0);
    // Unsigned, so that overflow wraps as it does on the host.
    using Wrapping = std::conditional_t<sizeof(T) <= 4, unsigned, unsigned long>;
    return T(detail::power_by_squaring(Wrapping(base), n));
  } else {
    const long n = exponent;
    const T result = detail::power_by_squaring(base, n < 0 ? 0ul - n : n);
    return n < 0 ? T(1) / result : result;
  }
}

// A kernel's pointer parameter, which promises no aliasing if `Disjoint`.
namespace detail {
template <class T, bool Disjoint>
struct PointerTo {
  using Type = T*;
};
template <class T>
struct PointerTo<T, true> {
  using Type = T* __restrict__;
};
}  // namespace detail
template <class T, bool Disjoint>
using Pointer = typename detail::PointerTo<T, Disjoint>::Type;

// Lets an expression be passed by reference. The reference lasts until the end of the statement.
template <class T>
ACCPORT_BOTH std::remove_reference_t<T>& temporary(T&& value) {
  return value;
}

}  // namespace accport
