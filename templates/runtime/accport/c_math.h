// The parts of C's math.h that are macros or write through pointers, as plain functions.
#pragma once

#include <float.h>
#include <stdlib.h>

#include "accport/basics.h"

namespace accport {

template <class T = double>
ACCPORT_BOTH constexpr T huge_value() {
  return T(__builtin_huge_val());
}
template <class T = double>
ACCPORT_BOTH constexpr T not_a_number() {
  return T(__builtin_nan(""));
}

template <class T>
ACCPORT_BOTH bool is_nan(T x) {
  return x != x;
}
template <class T>
ACCPORT_BOTH int infinity_sign(T x) {
  return x == huge_value<T>() ? 1 : x == -huge_value<T>() ? -1 : 0;
}
template <class T>
ACCPORT_BOTH bool is_finite(T x) {
  return ::fabs(x) < huge_value<T>();
}
template <class T>
ACCPORT_BOTH bool is_normal(T x) {
  return is_finite(x) && ::fabs(x) >= (sizeof x == sizeof(float) ? FLT_MIN : DBL_MIN);
}
template <class T>
ACCPORT_BOTH bool has_sign(T x) {
  return ::copysign(T(1), x) < 0;
}
template <class T>
ACCPORT_BOTH bool is_unordered(T x, T y) {
  return is_nan(x) || is_nan(y);
}
template <class T>
ACCPORT_BOTH bool is_less_or_greater(T x, T y) {
  return x < y || x > y;
}

// fpclassify, given the host's number for each class.
template <class T>
ACCPORT_BOTH int classify(int nan, int infinite, int normal, int subnormal, int zero, T x) {
  return is_nan(x) ? nan : !is_finite(x) ? infinite : is_normal(x) ? normal : x != 0 ? subnormal : zero;
}

template <class T>
ACCPORT_BOTH T next_toward(T x, double target) {
  if (is_nan(target) || x == target) return T(target);
  return ::nextafter(x, x < target ? huge_value<T>() : -huge_value<T>());
}

template <class T>
ACCPORT_BOTH T frexp_fraction(T x) {
  int exponent;
  return ::frexp(x, &exponent);
}
template <class T>
ACCPORT_BOTH int frexp_exponent(T x) {
  int exponent;
  ::frexp(x, &exponent);
  return exponent;
}
template <class T>
ACCPORT_BOTH T modf_fraction(T x) {
  T whole;
  return ::modf(x, &whole);
}
// C promises only the sign and the low three bits, which are all that glibc gives.
template <class T>
ACCPORT_BOTH int remquo_quotient(T x, T y) {
  int quotient = 0;
  ::remquo(x, y, &quotient);
  return quotient % 8;
}

template <class T>
ACCPORT_BOTH int count_ones(T bits) {
  int count = 0;
  for (; bits != 0; bits &= bits - 1) ++count;
  return count;
}
template <class T>
ACCPORT_BOTH int trailing_zeros(T bits) {
  return count_ones(T(~bits & (bits - 1)));
}
template <class T>
ACCPORT_BOTH int leading_zeros(T bits) {
  int count = 8 * sizeof bits;
  for (; bits != 0; bits >>= 1) --count;
  return count;
}

}  // namespace accport
