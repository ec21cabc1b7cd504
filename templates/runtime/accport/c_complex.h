// C's complex.h. Each function computes in double precision; the inverse ones follow Kahan's formulas, which keep
// the sign of zero on the branch cuts.
#pragma once

#include "accport/c_math.h"
#include "accport/complex.h"

namespace accport {

template <class T>
ACCPORT_BOTH T cabs(Complex<T> z) {
  return ::hypot(z.re, z.im);
}
template <class T>
ACCPORT_BOTH T carg(Complex<T> z) {
  return ::atan2(z.im, z.re);
}
template <class T>
ACCPORT_BOTH Complex<T> cproj(Complex<T> z) {
  if (infinity_sign(z.re) == 0 && infinity_sign(z.im) == 0) return z;
  return {huge_value<T>(), T(::copysign(T(0), z.im))};
}
template <class T>
ACCPORT_BOTH Complex<T> cpow(Complex<T> base, Complex<T> exponent) {
  return power(base, exponent);
}

namespace detail {
template <class T>
ACCPORT_BOTH Complex<T> rounded(double re, double im) {
  return {T(re), T(im)};
}
template <class T>
ACCPORT_BOTH Complex<T> times_i(Complex<T> z) {
  return {-z.im, z.re};
}
template <class T>
ACCPORT_BOTH Complex<T> over_i(Complex<T> z) {
  return {z.im, -z.re};
}
// A product in which an exact zero stays zero beside an overflow.
ACCPORT_BOTH double scaled(double large, double factor) {
  return factor == 0 && !is_finite(large) ? factor : large * factor;
}
}  // namespace detail

template <class T>
ACCPORT_BOTH Complex<T> cexp(Complex<T> z) {
  const double size = ::exp(double(z.re)), y = z.im;
  return detail::rounded<T>(size * ::cos(y), detail::scaled(size, ::sin(y)));
}
template <class T>
ACCPORT_BOTH Complex<T> clog(Complex<T> z) {
  const double x = z.re, y = z.im, size = ::hypot(x, y);
  const double large = ::fmax(::fabs(x), ::fabs(y)), small = ::fmin(::fabs(x), ::fabs(y));
  const double re = size > 0.7 && size < 1.4 ? ::log1p((large - 1) * (large + 1) + small * small) / 2 : ::log(size);
  return detail::rounded<T>(re, ::atan2(y, x));
}
template <class T>
ACCPORT_BOTH Complex<T> csqrt(Complex<T> z) {
  const double x = z.re, y = z.im;
  if (x == 0 && y == 0) return detail::rounded<T>(0, y);
  if (infinity_sign(y) != 0) return detail::rounded<T>(huge_value(), y);
  const double larger = ::sqrt(::fabs(x) / 2 + ::hypot(x / 2, y / 2)), smaller = ::fabs(y) / (2 * larger);
  if (x >= 0) return detail::rounded<T>(larger, ::copysign(smaller, y));
  return detail::rounded<T>(smaller, ::copysign(larger, y));
}

template <class T>
ACCPORT_BOTH Complex<T> csinh(Complex<T> z) {
  const double x = z.re, y = z.im;
  return detail::rounded<T>(::sinh(x) * ::cos(y), detail::scaled(::cosh(x), ::sin(y)));
}
template <class T>
ACCPORT_BOTH Complex<T> ccosh(Complex<T> z) {
  const double x = z.re, y = z.im;
  return detail::rounded<T>(::cosh(x) * ::cos(y), detail::scaled(::sinh(x), ::sin(y)));
}
template <class T>
ACCPORT_BOTH Complex<T> ctanh(Complex<T> z) {
  const double x = z.re, sine = ::sin(double(z.im)), cosine = ::cos(double(z.im));
  // Beyond this, tanh(x) rounds to 1 and the squares below would soon overflow.
  if (::fabs(x) > 22) return detail::rounded<T>(::copysign(1.0, x), 4 * sine * cosine * ::exp(-2 * ::fabs(x)));
  const double growth = ::sinh(x), scale = growth * growth + cosine * cosine;
  return detail::rounded<T>(growth * ::cosh(x) / scale, sine * cosine / scale);
}
template <class T>
ACCPORT_BOTH Complex<T> csin(Complex<T> z) {
  return detail::over_i(csinh(detail::times_i(z)));
}
template <class T>
ACCPORT_BOTH Complex<T> ccos(Complex<T> z) {
  return ccosh(detail::times_i(z));
}
template <class T>
ACCPORT_BOTH Complex<T> ctan(Complex<T> z) {
  return detail::over_i(ctanh(detail::times_i(z)));
}

template <class T>
ACCPORT_BOTH Complex<T> casin(Complex<T> z) {
  const auto below = csqrt(Complex<double>(1.0 - z.re, -z.im)), above = csqrt(Complex<double>(1.0 + z.re, z.im));
  return detail::rounded<T>(::atan2(double(z.re), (below * above).re), ::asinh((conj(below) * above).im));
}
template <class T>
ACCPORT_BOTH Complex<T> cacos(Complex<T> z) {
  const auto below = csqrt(Complex<double>(1.0 - z.re, -z.im)), above = csqrt(Complex<double>(1.0 + z.re, z.im));
  return detail::rounded<T>(2 * ::atan2(below.re, above.re), ::asinh((conj(above) * below).im));
}
template <class T>
ACCPORT_BOTH Complex<T> cacosh(Complex<T> z) {
  const auto below = csqrt(Complex<double>(z.re - 1.0, z.im)), above = csqrt(Complex<double>(z.re + 1.0, z.im));
  return detail::rounded<T>(::asinh((conj(below) * above).re), 2 * ::atan2(below.im, above.re));
}
template <class T>
ACCPORT_BOTH Complex<T> casinh(Complex<T> z) {
  return detail::over_i(casin(detail::times_i(z)));
}
template <class T>
ACCPORT_BOTH Complex<T> catanh(Complex<T> z) {
  const double x = ::fabs(double(z.re)), y = z.im;
  const double re = ::log1p(4 * x / ((1 - x) * (1 - x) + y * y)) / 4;
  return detail::rounded<T>(::copysign(re, double(z.re)), ::atan2(2 * y, (1 - x) * (1 + x) - y * y) / 2);
}
template <class T>
ACCPORT_BOTH Complex<T> catan(Complex<T> z) {
  return detail::over_i(catanh(detail::times_i(z)));
}

}  // namespace accport
