// The reduction operators. Logicals are integers that hold 0 or 1.
#pragma once

#include "accport/basics.h"

namespace accport {

namespace detail {
template <class T>
ACCPORT_BOTH constexpr T highest() {
  if constexpr (std::is_floating_point_v<T>) {
    return T(__builtin_huge_val());
  } else if constexpr (std::is_signed_v<T>) {
    return T(~0ul >> (65 - 8 * sizeof(T)));
  } else {
    return T(~0ul);
  }
}

template <class T>
ACCPORT_BOTH constexpr T lowest() {
  if constexpr (std::is_floating_point_v<T>) {
    return -highest<T>();
  } else if constexpr (std::is_signed_v<T>) {
    return T(-highest<T>() - 1);
  } else {
    return T(0);
  }
}

template <class T>
ACCPORT_BOTH T product(T a, T b) {
  if constexpr (std::is_same_v<T, bool>) {
    return a && b;
  } else {
    return T(a * b);
  }
}
}  // namespace detail

#define ACCPORT_OPERATOR(Name, start, result) \
  struct Name {                               \
    template <class T>                        \
    ACCPORT_BOTH static T identity() {        \
      return T(start);                        \
    }                                         \
    template <class T>                        \
    ACCPORT_BOTH static T apply(T a, T b) {   \
      return T(result);                       \
    }                                         \
  }

ACCPORT_OPERATOR(Sum, 0, a + b);
ACCPORT_OPERATOR(Product, 1, detail::product(a, b));
ACCPORT_OPERATOR(Max, detail::lowest<T>(), accport::max(a, b));
ACCPORT_OPERATOR(Min, detail::highest<T>(), accport::min(a, b));
ACCPORT_OPERATOR(BitAnd, ~0ul, (a & b));
ACCPORT_OPERATOR(BitOr, 0, a | b);
ACCPORT_OPERATOR(BitXor, 0, a ^ b);
ACCPORT_OPERATOR(And, 1, a != T(0) && b != T(0));
ACCPORT_OPERATOR(Or, 0, a != T(0) || b != T(0));
ACCPORT_OPERATOR(Equivalent, 1, (a != T(0)) == (b != T(0)));
ACCPORT_OPERATOR(NotEquivalent, 0, (a != T(0)) != (b != T(0)));

#undef ACCPORT_OPERATOR

}  // namespace accport
