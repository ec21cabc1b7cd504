// Allocatable and pointer components of Fortran records, as device code sees them.
#pragma once

#include "accport/attached.h"
#include "accport/stop.h"
#include "accport/views.h"
#include "accport_layout.h"

namespace accport {

// The rows of member_bytes. The first two may be spelt false and true.
struct Kept {
  enum { intrinsic, derived, polymorphic, unlimited, procedure };
};

namespace detail {

// As many words as the host compiler's own descriptor, of which the first is the address.
template <class T, int R, int Kind>
struct MemberWords {
  unsigned long words[member_bytes[Kind][R] / 8];

  static_assert(member_bytes[Kind][R] >= 8 + R * sizeof(AttachedDimension));

  // Fortran's ALLOCATED and ASSOCIATED.
  ACCPORT_BOTH bool exists() const { return words[0] != 0; }

  ACCPORT_BOTH T* data() const {
    if (words[0] != 0 && !(words[0] & attached_mark)) {
      halt(
          "a kernel used an allocatable or pointer component that is not attached; name it in a "
          "data clause after the variable that holds it",
          "", "", 1, true);
    }
    return reinterpret_cast<T*>(words[0] & ~attached_mark);
  }
};

}  // namespace detail

// The length of a compiler's descriptor depends on the kind of component.
template <class T, int R, int Kind = Kept::intrinsic>
struct Member : detail::Array<Member<T, R, Kind>, T, R> {
  using Rebased = Strided<T, R>;

  detail::MemberWords<T, R, Kind> storage;

  ACCPORT_BOTH bool exists() const { return storage.exists(); }
  ACCPORT_BOTH T* data() const { return storage.data(); }
  ACCPORT_BOTH long first_stride() const { return storage.words[3]; }
  ACCPORT_BOTH Shape<R> shape() const {
    Shape<R> result{};
    data();  // fails unless the bounds are the runtime's
    for (int d = 0; d < R; d++) {
      const unsigned long* dimension = storage.words + 1 + 3 * d;
      result.set(d, dimension[0], dimension[1], dimension[2]);
    }
    return result;
  }
};

template <class T, int Kind>
struct Member<T, 0, Kind> : detail::MemberWords<T, 0, Kind> {
  ACCPORT_BOTH T& operator*() const { return *this->data(); }
  ACCPORT_BOTH T* operator->() const { return this->data(); }
};

}  // namespace accport
