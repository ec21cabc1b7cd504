// Fortran's numeric and bit intrinsics. Each result has the type that Fortran gives it.
#pragma once

#include <float.h>
#include <string.h>

#include "accport/basics.h"

namespace accport {

namespace detail {
template <class T>
using Unsigned = std::make_unsigned_t<T>;

template <class T>
constexpr int bits_in = 8 * sizeof(T);

// The bits of an integer, with zeros above them.
template <class T>
ACCPORT_BOTH unsigned long bits_of(T i) {
  return Unsigned<T>(i);
}

ACCPORT_BOTH unsigned long low_bits(long count) { return count >= 64 ? ~0ul : (1ul << count) - 1; }

template <class T>
constexpr int digits_of = sizeof(T) == 4 ? FLT_MANT_DIG : DBL_MANT_DIG;

constexpr double radians_in_degree = 0.017453292519943295;
}  // namespace detail

// Our overloads for complex values would otherwise hide these.
using ::cos;
using ::cosh;
using ::exp;
using ::log;
using ::sin;
using ::sinh;
using ::sqrt;
using ::tan;
using ::tanh;

template <class T, class = std::enable_if_t<std::is_arithmetic_v<T>>>
ACCPORT_BOTH T abs(T a) {
  if constexpr (std::is_integral_v<T>) {
    return a < 0 ? T(0 - detail::bits_of(a)) : a;
  } else {
    return ::fabs(a);
  }
}

template <class T>
ACCPORT_BOTH T sign(T a, detail::Same<T> b) {
  if constexpr (std::is_integral_v<T>) {
    return (a < 0) == (b < 0) ? a : T(0 - detail::bits_of(a));
  } else {
    return ::copysign(a, b);
  }
}

template <class T>
ACCPORT_BOTH T dim(T x, detail::Same<T> y) {
  return x > y ? T(x - y) : T(0);
}

template <class T>
ACCPORT_BOTH T modulo(T a, detail::Same<T> p) {
  T rest;
  if constexpr (std::is_integral_v<T>) {
    rest = T(a % p);
  } else {
    rest = ::fmod(a, p);
    if (rest == 0) return ::copysign(T(0), p);
  }
  return rest != 0 && (rest < 0) != (p < 0) ? T(rest + p) : rest;
}

// Angles are reduced in degrees, so that multiples of 90 give exact results.
template <class T>
ACCPORT_BOTH T sind(T x) {
  double angle = ::remainder(double(x), 360.0);
  if (::fabs(angle) > 90) angle = ::copysign(180.0, angle) - angle;
  return T(::fabs(angle) == 30 ? ::copysign(0.5, angle) : ::sin(angle * detail::radians_in_degree));
}
template <class T>
ACCPORT_BOTH T cosd(T x) {
  return T(sind(90 - ::fabs(::remainder(double(x), 360.0))));
}
template <class T>
ACCPORT_BOTH T tand(T x) {
  return T(sind(double(x)) / cosd(double(x)));
}

template <class T>
ACCPORT_BOTH T erfc_scaled(T argument) {
  const double x = argument;
  if (x < 12) return T(::exp(x * x) * ::erfc(x));
  // The asymptotic series has converged to the last bit long before its terms grow again.
  double term = 1, sum = 1;
  for (int k = 1; k <= 16; ++k) sum += term *= -(2 * k - 1) / (2 * x * x);
  return T(sum / (x * 1.772453850905516));
}

template <class T>
ACCPORT_BOTH T bessel_j0(T x) {
  return T(::j0(double(x)));
}
template <class T>
ACCPORT_BOTH T bessel_j1(T x) {
  return T(::j1(double(x)));
}
template <class T>
ACCPORT_BOTH T bessel_y0(T x) {
  return T(::y0(double(x)));
}
template <class T>
ACCPORT_BOTH T bessel_y1(T x) {
  return T(::y1(double(x)));
}

template <class From, class To>
ACCPORT_BOTH To transfer(const From& source, To mold) {
  static_assert(sizeof(To) <= sizeof(From));
  memcpy(&mold, &source, sizeof(To));
  return mold;
}

// These look at the bits, so that they hold under fast-math options too.
namespace detail {
ACCPORT_BOTH unsigned long magnitude_bits(double x) { return transfer(x, 0ul) << 1 >> 1; }
constexpr unsigned long infinity_bits = 0x7fful << 52;
}  // namespace detail

ACCPORT_BOTH bool ieee_is_nan(double x) { return detail::magnitude_bits(x) > detail::infinity_bits; }
ACCPORT_BOTH bool ieee_is_finite(double x) { return detail::magnitude_bits(x) < detail::infinity_bits; }
ACCPORT_BOTH bool ieee_is_negative(double x) { return transfer(x, 0l) < 0 && !ieee_is_nan(x); }

template <class T>
ACCPORT_BOTH int exponent(T x) {
  int power = 0;
  ::frexp(double(x), &power);
  return ieee_is_finite(x) ? power : 0x7fffffff;
}
template <class T>
ACCPORT_BOTH T fraction(T x) {
  int power = 0;
  return ieee_is_finite(x) ? T(::frexp(double(x), &power)) : x - x;
}
template <class T>
ACCPORT_BOTH T scale(T x, long i) {
  return T(::ldexp(double(x), int(max(-9999l, min(i, 9999l)))));
}
template <class T>
ACCPORT_BOTH T set_exponent(T x, long i) {
  return scale(fraction(x), i);
}
template <class T>
ACCPORT_BOTH T spacing(T x) {
  const T tiny = T(sizeof(T) == 4 ? FLT_MIN : DBL_MIN);
  if (!ieee_is_finite(x)) return x - x;
  return x == 0 ? tiny : max(tiny, scale(T(1), exponent(x) - detail::digits_of<T>));
}
template <class T>
ACCPORT_BOTH T rrspacing(T x) {
  return scale(abs(fraction(x)), detail::digits_of<T>);
}
ACCPORT_BOTH float nearest(float x, double s) { return ::nextafterf(x, s < 0 ? -HUGE_VALF : HUGE_VALF); }
ACCPORT_BOTH double nearest(double x, double s) { return ::nextafter(x, s < 0 ? -HUGE_VAL : HUGE_VAL); }

// Unlike C++, Fortran may shift by the whole width.
template <class T>
ACCPORT_BOTH T shiftl(T i, long shift) {
  return shift >= detail::bits_in<T> ? T(0) : T(detail::bits_of(i) << shift);
}
template <class T>
ACCPORT_BOTH T shiftr(T i, long shift) {
  return shift >= detail::bits_in<T> ? T(0) : T(detail::bits_of(i) >> shift);
}
template <class T>
ACCPORT_BOTH T shifta(T i, long shift) {
  return T(i >> min(shift, detail::bits_in<T> - 1l));
}
template <class T>
ACCPORT_BOTH T ishft(T i, long shift) {
  return shift >= 0 ? shiftl(i, shift) : shiftr(i, -shift);
}
template <class T>
ACCPORT_BOTH T ishftc(T i, long shift, long size = detail::bits_in<T>) {
  const unsigned long field = detail::low_bits(size), bits = detail::bits_of(i) & field;
  const long left = shift < 0 ? shift + size : shift;
  return T((detail::bits_of(i) & ~field) | ((shiftl(bits, left) | shiftr(bits, size - left)) & field));
}
template <class T>
ACCPORT_BOTH T dshiftl(T i, detail::Same<T> j, long shift) {
  return T(shiftl(i, shift) | shiftr(j, detail::bits_in<T> - shift));
}
template <class T>
ACCPORT_BOTH T dshiftr(T i, detail::Same<T> j, long shift) {
  return dshiftl(i, j, detail::bits_in<T> - shift);
}

template <class T>
ACCPORT_BOTH bool btest(T i, long pos) {
  return shiftr(i, pos) & 1;
}
template <class T>
ACCPORT_BOTH T ibset(T i, long pos) {
  return T(i | shiftl(T(1), pos));
}
template <class T>
ACCPORT_BOTH T ibclr(T i, long pos) {
  return T(i & ~shiftl(T(1), pos));
}
template <class T>
ACCPORT_BOTH T ibits(T i, long pos, long len) {
  return T(shiftr(i, pos) & detail::low_bits(len));
}
template <class T>
ACCPORT_BOTH T merge_bits(T i, detail::Same<T> j, detail::Same<T> mask) {
  return T((i & mask) | (j & ~mask));
}
// The second argument gives the type.
template <class T>
ACCPORT_BOTH T maskr(long count, T) {
  return T(detail::low_bits(count));
}
template <class T>
ACCPORT_BOTH T maskl(long count, T) {
  return shiftl(T(-1), detail::bits_in<T> - count);
}
// What MVBITS leaves in `to`.
template <class T>
ACCPORT_BOTH T moved_bits(detail::Same<T> from, long frompos, long len, T to, long topos) {
  return merge_bits(shiftl(ibits(from, frompos, len), topos), to, shiftl(maskr(len, to), topos));
}

template <class T>
ACCPORT_BOTH int popcnt(T i) {
#ifdef __CUDA_ARCH__
  return __popcll(detail::bits_of(i));
#else
  return __builtin_popcountl(detail::bits_of(i));
#endif
}
template <class T>
ACCPORT_BOTH int poppar(T i) {
  return popcnt(i) & 1;
}
template <class T>
ACCPORT_BOTH int leadz(T i) {
#ifdef __CUDA_ARCH__
  const int zeros = __clzll(detail::bits_of(i));
#else
  const int zeros = i == 0 ? 64 : __builtin_clzl(detail::bits_of(i));
#endif
  return zeros - (64 - detail::bits_in<T>);
}
template <class T>
ACCPORT_BOTH int trailz(T i) {
  return popcnt(T(~detail::bits_of(i) & (detail::bits_of(i) - 1)));
}

template <class T, class U>
ACCPORT_BOTH bool bge(T i, U j) {
  return detail::bits_of(i) >= detail::bits_of(j);
}
template <class T, class U>
ACCPORT_BOTH bool bgt(T i, U j) {
  return !bge(j, i);
}
template <class T, class U>
ACCPORT_BOTH bool ble(T i, U j) {
  return bge(j, i);
}
template <class T, class U>
ACCPORT_BOTH bool blt(T i, U j) {
  return !bge(i, j);
}

// Whether the elements of an array, in order, are a constant distance apart.
template <class Array>
ACCPORT_BOTH bool is_evenly_strided(const Array& array) {
  const auto& strides = array.shape().strides;
  long next = strides[0];
  for (int d = 0; d < int(sizeof strides / sizeof strides[0]); ++d) {
    if (array.extent(d) > 1 && strides[d] != next) return array.size() == 0;
    next *= array.extent(d);
  }
  return true;
}

}  // namespace accport
