// Launches may stay in their chains after their directive has ended. A helper thread sends them on
// when the program does not: if it reads a clock, or pauses between asynchronous regions. A clock
// may be read inside the driver or the allocator, and so cannot call the driver itself.
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "device.h"
#include "selection.h"
#include "trace.h"
#include "workers.h"

namespace accport::runtime {

namespace {

// Asynchronous directives that follow each other this closely cost more to launch than to run.
constexpr double burst_gap_seconds = 10e-6;
constexpr unsigned long least_burst = 32;
constexpr long pause_nanoseconds = 100'000;
// So that one busy queue does not keep another's launches back.
constexpr unsigned long directives_between_flushes = 256;

}  // namespace

void Device::begin_asynchronous() {
  catch_up();
  burst_ = seconds_now() - asynchronous_end_ < burst_gap_seconds ? burst_ + 1 : 0;
}

void Device::end_asynchronous(Queue& queue) {
  if (burst_ < least_burst || is_exposed_ || queue.chain.is_empty() || !queue.batch.empty() ||
      !has_helper()) {
    flush(queue);
  } else if (const unsigned long held = ++held_directives_; held == 1) {
    sem_post(&debt.wakes_helper);
  } else if (held % directives_between_flushes == 0) {
    flush_all();
  }
  asynchronous_end_ = seconds_now();
}

bool Device::has_helper() {
  if (has_helper_) return true;
  static const pid_t process = getpid();
  // The driver shuts down after this, and the helper must then find nothing to launch.
  [[maybe_unused]] static const int registered = atexit([] {
    if (getpid() != process) return;
    for (Device* device : open_devices()) {
      if (device->held_directives_) Session(*device)->flush_all();
    }
  });
  sem_init(&debt.wakes_helper, 0, 0);
  const auto run = [](void* device) -> void* { static_cast<Device*>(device)->help(); };
  return has_helper_ = start_thread(run, this);
}

void Device::help() {
  for (unsigned long seen = 0;;) {
    seen ? wait_on(debt.wakes_helper, pause_nanoseconds) : wait_on(debt.wakes_helper);
    const unsigned long before = std::exchange(seen, held_directives_);
    const bool is_asked = debt.wants_signal.exchange(false);
    if (!is_asked && (seen == 0 || seen != before)) continue;
    const Session session(SelectedDevice{*this});
    held_directives_ = seen = 0;
    const bool signals = is_asked && debt.lacks_signal;
    // The driver may be gone if there is nothing to do.
    const auto holds = [](const Queue* queue) { return !queue->chain.is_empty(); };
    if (!signals && std::none_of(queues_.begin(), queues_.end(), holds)) continue;
    backend::select(number);
    flush_all();
    if (signals && !signal_debt()) catch_up();
  }
}

}  // namespace accport::runtime
