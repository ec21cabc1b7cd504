// What the runtime writes over a Fortran component's descriptor in the device copy of a record.
#pragma once

namespace accport::detail {

// Set in the first word, which otherwise holds a host address. The device address is the rest.
constexpr unsigned long attached_mark = 1ul << 63;

// One for each dimension follows the first word. The stride counts elements.
struct AttachedDimension {
  long lower, extent, stride;
};

}  // namespace accport::detail
