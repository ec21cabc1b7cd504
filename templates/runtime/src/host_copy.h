// Copies within host memory. One core moves a fifth of what the bus can, so several share the work.
#pragma once

namespace accport::runtime {

// Who will read a copy's target, and when.
enum class Reader { device, host_soon, host_later };

void copy_on_host(char* target, const char* source, long bytes, Reader reader);

}  // namespace accport::runtime
