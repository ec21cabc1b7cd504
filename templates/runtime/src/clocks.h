// Keeps the program's timers right when a region returns before its kernels have finished.
#pragma once

#include "device.h"

namespace accport::runtime {

// Whether the program's clocks are those of clocks.cpp. They are not if the runtime is in a library
// that was loaded late, or if the program defines its own.
bool clocks_can_wait();

// This thread's next reading of a clock, and its exit, wait for the device's debt.
void wait_at_next_clock(Device& device);

}  // namespace accport::runtime
