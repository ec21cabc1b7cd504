// All that a file of generated kernels and launchers includes by default.
#pragma once

#include "accport/launch.h"

namespace accport {

// OpenACC's acc_on_device inside a region, with the values of acc_device_t. As everywhere in the
// runtime, acc_device_nvidia names the target's devices whoever made them.
ACCPORT_BOTH bool acc_on_device(int type) {
  constexpr int current = -1, standard = 1, not_host = 4, nvidia = 5;
#ifndef ACCPORT_CUDA
  constexpr int radeon = 8;
  if (type == radeon) return true;
#endif
  return type == current || type == standard || type == not_host || type == nvidia;
}

}  // namespace accport
