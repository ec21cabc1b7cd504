// Which device and which default queue each host thread uses.
#pragma once

#include "device.h"

namespace accport::runtime {

// True while the host is the current device type.
bool is_host_current();

// Opens the device if need be. While the host is current, compute constructs that kept no host
// statements get a device with a present table of its own.
Device& current_device();
Device& numbered_device(long number);
// Null if it is not open; any_device means the current one.
Device* device_if_open(long number);
std::vector<Device*> open_devices();

// Chooses a device for this thread alone, and gives what restore_device needs to undo that.
long override_device(long number);
void restore_device(long outer);

// After work on another device: libraries that the program calls should find its own selected.
void reselect();

// An async argument with acc_async_noval and acc_async_default resolved.
long queue_id(long async);

}  // namespace accport::runtime
