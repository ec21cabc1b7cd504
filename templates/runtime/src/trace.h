// ACCPORT_NOTIFY and ACCPORT_TIME.
#pragma once

#include "accport/plan.h"

namespace accport::runtime {

// What one execution of a directive did.
struct Usage {
  long calls, launches, bytes_in, bytes_out;
  double seconds, kernel_seconds, transfer_seconds;
  detail::Geometry geometry;
};

double seconds_now();
void add_to_report(const char* site, const Usage& usage);

void notify_launch(const char* site, int device, long queue, const detail::Geometry& geometry);
void notify_transfer(const char* site, int device, long queue, bool to_device, const char* name,
                     long bytes);

// True the first time that it is called with this pair.
bool is_first_note(const char* site, const char* text);

}  // namespace accport::runtime
