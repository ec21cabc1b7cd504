// The backend of the cpu target: two small devices with memory of their own, whose work runs at
// once.
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../backend.h"
#include "../failure.h"
#include "../settings.h"
#include "../trace.h"
#include "graphs.cpp"

// Each of these uses the one before it.
#include "fibers.cpp"
#include "turns.cpp"
#include "cores.cpp"

namespace accport::backend {

const Traits traits = {"emulated", true, false, true, true, true};

namespace {

constexpr int device_count = 2;

__thread int selected;
long allocated_bytes[device_count];

long memory_size() {
  return runtime::number_from_environment("ACCPORT_CPU_MEMORY",
                                          sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
}

long chosen_warp_size() {
  const long size = runtime::number_from_environment("ACCPORT_WARP_SIZE", 32);
  if (size != 32 && size != 64)
    runtime::fail("ACCPORT_WARP_SIZE is %ld; it must be 32 or 64", size);
  return size;
}

void* allocate_aligned(long bytes) {
  void* address;
  return posix_memalign(&address, 256, bytes) == 0 ? address : nullptr;
}

}  // namespace

int count_devices(const char**) { return device_count; }

Description describe(int device) {
  Description description = {"", "accport", memory_size()};
  snprintf(description.name, sizeof description.name, "accport cpu device %d", device);
  return description;
}

void select(int device) { selected = device; }

// So few blocks that every kernel's threads take several iterations each.
Limits limits(int) {
  emulator::warp_size = chosen_warp_size();
  const bool is_serial = runtime::number_from_environment("ACCPORT_CPU_SERIAL", 0) != 0;
  return {2, 512, emulator::warp_size, {5, 3, 2}, memory_size(), true, is_serial};
}

long free_memory() {
  return memory_size() - __atomic_load_n(allocated_bytes + selected, __ATOMIC_RELAXED);
}

void* allocate(long bytes) {
  void* const address = bytes <= free_memory() ? allocate_aligned(bytes) : nullptr;
  __atomic_fetch_add(allocated_bytes + selected, malloc_usable_size(address), __ATOMIC_RELAXED);
  return address;
}

void release(void* address) {
  __atomic_fetch_sub(allocated_bytes + selected, malloc_usable_size(address), __ATOMIC_RELAXED);
  free(address);
}

void* allocate_pinned(long bytes) { return allocate_aligned(bytes); }
void release_pinned(void* address) { free(address); }
bool is_device_address(const void*) { return false; }
bool is_pinned(const void*) { return false; }

Stream create_stream(bool) { return new char; }
void destroy_stream(Stream stream) { delete static_cast<char*>(stream); }
void synchronize(Stream) {}
bool is_idle(Stream) { return true; }
void synchronize_device() {}

// Only timed events exist.
Event create_event(bool timed) { return timed ? new double : nullptr; }
void destroy_event(Event event) { delete static_cast<double*>(event); }
void record(Event event, Stream) {
  if (event) *static_cast<double*>(event) = runtime::seconds_now();
}
void make_wait(Stream, Event) {}
void wait_for(Event) {}
double seconds_between(Event start, Event end) {
  return *static_cast<double*>(end) - *static_cast<double*>(start);
}

void copy(void* target, const void* source, long bytes, Stream) { memmove(target, source, bytes); }
void zero(void* target, long bytes, Stream) { memset(target, 0, bytes); }

// Backwards, because a GPU promises no order among them.
void copy_segments(const Segment* segments, int count, detail::Completion completion, Stream) {
  for (const Segment* next = segments + count; next-- != segments;) {
    for (long row = 0; row < next->rows; row++) {
      memmove(next->target + row * next->target_pitch, next->source + row * next->source_pitch,
              next->run);
    }
  }
  if (completion.flag) *completion.flag = completion.ticket;
}

bool store_when_done(volatile unsigned long* flag, unsigned long value, Stream) {
  *flag = value;
  return true;
}

void reverse_threads(bool wanted) { emulator::is_reversed = wanted; }

void install(const detail::Services*, const detail::Services&) {}
int resident_blocks(const void*, int) { return 2; }

void launch(const KernelCall& call, Stream) {
  if (call.geometry.is_multicore) return emulator::run_on_cores(call.geometry, call.arguments);
  if (call.geometry.has_wide_teams) return emulator::run_in_turns(call.geometry, call.arguments);
  emulator::run_grid(call.geometry, call.arguments);
}

}  // namespace accport::backend
