// What the runtime needs from CUDA, HIP or the emulator. A call that goes wrong does not return,
// unless its comment says otherwise. Calls act on the device that this thread last selected.
#pragma once

#include "accport/plan.h"
#include "accport/submission.h"

namespace accport::backend {

using Stream = void*;
using Event = void*;
using Graph = void*;

struct Traits {
  const char* vendor;
  bool serves_radeon, is_radeon;
  bool polls;    // a kernel's store to host memory may be taken as the sign that it is done
  bool poisons;  // device memory is host memory, to be filled with a bad value when handed out
  bool runs_at_launch;
};
extern const Traits traits;

struct Limits {
  long processors, threads_per_processor, warp_size;
  long blocks[3];
  long memory;
  bool has_wide_teams;  // it can promise that a launch's blocks all run at the same time
  bool prefers_one_thread = false;
};

struct Description {
  char name[256], driver[64];
  long memory;
};

// `rows` runs of `run` bytes.
struct Segment {
  char* target;
  const char* source;
  long run, rows, target_pitch, source_pitch;
};
constexpr int most_segments = 64;

struct KernelCall {
  const void* kernel;
  detail::Geometry geometry;
  detail::Arguments arguments;
};
constexpr int longest_graph = 16;

// Sets `why` if there are none.
int count_devices(const char** why);
Description describe(int device);
void select(int device);
Limits limits(int device);
long free_memory();

// These return null when memory has run out. Device code can reach pinned memory.
void* allocate(long bytes);
void* allocate_pinned(long bytes);
void release(void* address);
void release_pinned(void* address);
bool is_device_address(const void* address);
bool is_pinned(const void* address);

// The stream is ordered with the default stream, which libraries use, unless it is `independent`.
Stream create_stream(bool independent);
void destroy_stream(Stream stream);
void synchronize(Stream stream);
bool is_idle(Stream stream);
void synchronize_device();

Event create_event(bool timed);
void destroy_event(Event event);
void record(Event event, Stream stream);
void make_wait(Stream stream, Event event);
void wait_for(Event event);
double seconds_between(Event start, Event end);

void copy(void* target, const void* source, long bytes, Stream stream);
void zero(void* target, long bytes, Stream stream);
// One launch for all. The segments' targets must not overlap any other segment.
void copy_segments(const Segment* segments, int count, detail::Completion completion,
                   Stream stream);

// Stores to pinned memory after the stream's work so far. False if the driver cannot.
bool store_when_done(volatile unsigned long* flag, unsigned long value, Stream stream);

// Asks that the threads of each block of this host thread's kernels start last first, if that can
// be chosen.
void reverse_threads(bool wanted);

void install(const detail::Services* variable, const detail::Services& value);
// Per processor.
int resident_blocks(const void* kernel, int threads);
void launch(const KernelCall& call, Stream stream);

// Null if the backend cannot make one.
Graph create_graph(const KernelCall* calls, int length);
void destroy_graph(Graph graph);
// The calls are of the kernels that the graph was made from. False if none was launched.
bool launch_graph(Graph graph, const KernelCall* calls, Stream stream);

}  // namespace accport::backend
