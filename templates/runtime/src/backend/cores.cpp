// Runs the blocks of a multicore kernel, each of one thread, on the host's cores.
#include <setjmp.h>

#include <atomic>

#include "../settings.h"
#include "../workers.h"
#include "accport/emulator.h"
#include "accport/submission.h"

namespace accport {

namespace detail {
[[noreturn]] void stop_on_host(const char* message, const char* name, const char* site, int status,
                               bool is_failure);
}

namespace emulator {

namespace {

struct Run {
  std::atomic<long> next_block{0};
  std::atomic<bool> stopped{false};
  Stop stop = {};
};

// Set while this thread runs a block.
__thread Run* running;
__thread jmp_buf abandon_block;

void run_blocks(Run& run, const detail::Geometry& geometry, const detail::Arguments& arguments) {
  gridDim = {geometry.grid[0], geometry.grid[1], geometry.grid[2]};
  blockDim = {1, 1, 1};
  threadIdx = {0, 0, 0};
  for (long block; !run.stopped && (block = run.next_block++) < geometry.blocks();) {
    const long row = block / gridDim.x;
    blockIdx = {unsigned(block % gridDim.x), unsigned(row % gridDim.y), unsigned(row / gridDim.y)};
    arguments.run(arguments.addresses[0]);
  }
}

void run_on_cores(const detail::Geometry& geometry, const detail::Arguments& arguments) {
  Run run;
  const long cores = runtime::settings().cpu_threads, blocks = geometry.blocks();
  runtime::run_on_workers(int(blocks < cores ? blocks : cores), [&](int) {
    running = &run;
    if (setjmp(abandon_block) == 0) run_blocks(run, geometry, arguments);
    running = nullptr;
  });
  if (run.stopped) stop_program(run.stop);
}

}  // namespace

// The thread that launched the kernel holds the device, so it must be the one that exits.
void stop_program(const Stop& stop) {
  hand_over_if_taking_turns(stop);
  if (!running) {
    detail::stop_on_host(stop.message, stop.name, stop.site, stop.status, stop.is_failure);
  }
  if (!running->stopped.exchange(true)) running->stop = stop;
  longjmp(abandon_block, 1);
}

}  // namespace emulator

}  // namespace accport
