// Each generated file of a verifying build includes this, which turns the runtime's checks on.
#pragma once

#include "accport/comparison.h"

namespace accport::detail {
[[maybe_unused]] static const bool comparisons_enabled = enable_comparisons();
}
