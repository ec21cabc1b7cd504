// Fortran's intrinsics of complex values. Unlike C's, they compute in the argument's precision.
#pragma once

#include "accport/complex.h"
#include "accport/fortran_intrinsics.h"

namespace accport {

template <class T>
ACCPORT_BOTH T abs(Complex<T> z) {
  return ::hypot(z.re, z.im);
}

template <class T>
ACCPORT_BOTH Complex<T> sqrt(Complex<T> z) {
  if (z.re == 0 && z.im == 0) return {0, z.im};
  const T larger = ::sqrt(::fabs(z.re) / 2 + abs(z) / 2), smaller = ::fabs(z.im) / (2 * larger);
  return {z.re >= 0 ? larger : smaller, ::copysign(z.re >= 0 ? smaller : larger, z.im)};
}
template <class T>
ACCPORT_BOTH Complex<T> exp(Complex<T> z) {
  const T size = ::exp(z.re);
  return {size * ::cos(z.im), z.im == 0 ? z.im : size * ::sin(z.im)};
}
template <class T>
ACCPORT_BOTH Complex<T> log(Complex<T> z) {
  const T larger = max(abs(z.re), abs(z.im)), smaller = min(abs(z.re), abs(z.im));
  // Near the unit circle, the logarithm of the rounded modulus would lose most of its digits.
  const bool is_near_one = larger > T(0.5) && larger < 2;
  const T size = is_near_one ? ::log1p((larger - 1) * (larger + 1) + smaller * smaller) / 2 : ::log(abs(z));
  return {size, ::atan2(z.im, z.re)};
}
template <class T>
ACCPORT_BOTH Complex<T> sinh(Complex<T> z) {
  return {::sinh(z.re) * ::cos(z.im), ::cosh(z.re) * ::sin(z.im)};
}
template <class T>
ACCPORT_BOTH Complex<T> cosh(Complex<T> z) {
  return {::cosh(z.re) * ::cos(z.im), ::sinh(z.re) * ::sin(z.im)};
}
template <class T>
ACCPORT_BOTH Complex<T> tanh(Complex<T> z) {
  const T sine = ::sin(z.im), cosine = ::cos(z.im);
  if (::fabs(z.re) > 20) return {::copysign(T(1), z.re), 4 * sine * cosine * ::exp(-2 * ::fabs(z.re))};
  const T growth = ::sinh(z.re), divisor = growth * growth + cosine * cosine;
  return {growth * ::cosh(z.re) / divisor, sine * cosine / divisor};
}
template <class T>
ACCPORT_BOTH Complex<T> sin(Complex<T> z) {
  const Complex<T> turned = sinh(Complex<T>(-z.im, z.re));
  return {turned.im, -turned.re};
}
template <class T>
ACCPORT_BOTH Complex<T> cos(Complex<T> z) {
  return cosh(Complex<T>(-z.im, z.re));
}
template <class T>
ACCPORT_BOTH Complex<T> tan(Complex<T> z) {
  const Complex<T> turned = tanh(Complex<T>(-z.im, z.re));
  return {turned.im, -turned.re};
}

}  // namespace accport
