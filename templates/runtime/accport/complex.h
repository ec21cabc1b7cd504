// Complex numbers with the layout of Fortran's COMPLEX and C's _Complex.
#pragma once

#include "accport/basics.h"

namespace accport {

template <class T>
struct Complex {
  T re, im;

  Complex() = default;
  ACCPORT_BOTH constexpr Complex(T re, T im = 0) : re(re), im(im) {}
  template <class U>
  ACCPORT_BOTH constexpr explicit Complex(Complex<U> other) : re(T(other.re)), im(T(other.im)) {}

  friend ACCPORT_BOTH Complex operator+(Complex a) { return a; }
  friend ACCPORT_BOTH Complex operator-(Complex a) { return {-a.re, -a.im}; }
  friend ACCPORT_BOTH Complex operator+(Complex a, Complex b) { return {a.re + b.re, a.im + b.im}; }
  friend ACCPORT_BOTH Complex operator-(Complex a, Complex b) { return {a.re - b.re, a.im - b.im}; }
  friend ACCPORT_BOTH Complex operator*(Complex a, Complex b) {
    return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
  }
  friend ACCPORT_BOTH Complex operator*(Complex a, T b) { return {a.re * b, a.im * b}; }
  friend ACCPORT_BOTH Complex operator*(T a, Complex b) { return {a * b.re, a * b.im}; }
  friend ACCPORT_BOTH Complex operator/(Complex a, T b) { return {a.re / b, a.im / b}; }

  // Smith's method, which does not overflow on the way to a result that is in range.
  friend ACCPORT_BOTH Complex operator/(Complex a, Complex b) {
    if (::fabs(b.re) < ::fabs(b.im)) {
      const T ratio = b.re / b.im, scale = b.re * ratio + b.im;
      return {(a.re * ratio + a.im) / scale, (a.im * ratio - a.re) / scale};
    }
    const T ratio = b.im / b.re, scale = b.im * ratio + b.re;
    return {(a.im * ratio + a.re) / scale, (a.im - a.re * ratio) / scale};
  }

  friend ACCPORT_BOTH bool operator==(Complex a, Complex b) { return a.re == b.re && a.im == b.im; }
  friend ACCPORT_BOTH bool operator!=(Complex a, Complex b) { return !(a == b); }

  ACCPORT_BOTH Complex& operator+=(Complex other) { return *this = *this + other; }
  ACCPORT_BOTH Complex& operator-=(Complex other) { return *this = *this - other; }
  ACCPORT_BOTH Complex& operator*=(Complex other) { return *this = *this * other; }
  ACCPORT_BOTH Complex& operator/=(Complex other) { return *this = *this / other; }
};

template <class T>
ACCPORT_BOTH constexpr Complex<T> make_complex(T re, T im) {
  return {re, im};
}
template <class T>
ACCPORT_BOTH constexpr T real_part(Complex<T> z) {
  return z.re;
}
template <class T>
ACCPORT_BOTH constexpr T imag_part(Complex<T> z) {
  return z.im;
}
template <class T>
ACCPORT_BOTH constexpr Complex<T> conj(Complex<T> z) {
  return {z.re, -z.im};
}

// An integer exponent is handled by the general power().
template <class T>
ACCPORT_BOTH Complex<T> power(Complex<T> base, Complex<T> exponent) {
  if (exponent == Complex<T>(0)) return 1;
  if (base == Complex<T>(0)) return 0;
  const Complex<double> z(base);
  const Complex<double> w =
      Complex<double>(exponent) * Complex<double>(::log(::hypot(z.re, z.im)), ::atan2(z.im, z.re));
  return Complex<T>(::exp(w.re) * Complex<double>(::cos(w.im), ::sin(w.im)));
}
template <class T>
ACCPORT_BOTH Complex<T> power(Complex<T> base, T exponent) {
  return power(base, Complex<T>(exponent));
}
template <class T>
ACCPORT_BOTH Complex<T> power(T base, Complex<T> exponent) {
  return power(Complex<T>(base), exponent);
}

}  // namespace accport
