// Choosing the shape of a launch.
#pragma once

#include "device.h"

namespace accport::runtime {

detail::Geometry choose_geometry(Device& device, const void* kernel, const Launch& launch,
                                 const detail::Needs& needs);

}  // namespace accport::runtime
