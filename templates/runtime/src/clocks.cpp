// The C library's clocks, behind which stand those of Fortran, OpenMP, MPI and C++. Each first
// waits for the kernels that this thread has left running. They may be called from a signal handler
// or from inside the driver, so they only post and watch flags.
#include "clocks.h"

#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#include <cstdlib>
#include <utility>

namespace accport::runtime {

namespace {

// A kernel that has failed never sets its flag. The next directive, or the exit, reports it.
constexpr double kernel_patience_seconds = 10;
// The helper thread may need a lock that the clock's caller holds.
constexpr double signal_patience_seconds = 0.1;

struct Owed {
  Device* device;
  bool is_due;
};
__thread Owed owed;

using ReadClock = int (*)(clockid_t, timespec*);
// Null until this file's turn at start-up, and in a static executable.
const auto library_clock = reinterpret_cast<ReadClock>(dlsym(RTLD_NEXT, "clock_gettime"));

int read_clock(clockid_t which, timespec* time) {
  return library_clock ? library_clock(which, time) : syscall(SYS_clock_gettime, which, time);
}

template <class Condition>
void spin_while(Condition holds, double most_seconds) {
  for (double start = 0; !owed.device->closed && holds();) {
    timespec now;
    read_clock(CLOCK_MONOTONIC, &now);
    const double seconds = now.tv_sec + now.tv_nsec * 1e-9;
    if (start == 0) start = seconds;
    if (seconds - start > most_seconds) return;
  }
}

void wait_for_owed() {
  if (!owed.is_due || is_in_session()) return;
  owed.is_due = false;
  Debt& debt = owed.device->debt;
  debt.regions = 0;
  if (debt.lacks_signal && !debt.wants_signal.exchange(true)) sem_post(&debt.wakes_helper);
  // The helper may have to share this one's core.
  spin_while([&] { return debt.lacks_signal && sched_yield() == 0; }, signal_patience_seconds);
  const unsigned long value = debt.value;
  const volatile unsigned long* const flag = debt.flag;
  spin_while([&] { return flag && *flag < value; }, kernel_patience_seconds);
}

void finish_at_exit() {
  if (owed.device && !owed.device->closed) Session(*owed.device)->catch_up();
}

}  // namespace

extern "C" int accport_clock_gettime(clockid_t which, timespec* time) noexcept {
  wait_for_owed();
  return read_clock(which, time);
}

bool clocks_can_wait() {
  static const bool can =
      dlsym(RTLD_DEFAULT, "clock_gettime") == reinterpret_cast<void*>(accport_clock_gettime);
  return can;
}

void wait_at_next_clock(Device& device) {
  [[maybe_unused]] static const int registered =
      atexit(finish_at_exit) + pthread_atfork(nullptr, nullptr, [] { owed = {}; });
  owed = {&device, true};
}

}  // namespace accport::runtime

// These are weak, because a program may use the names for things of its own.
extern "C" {

[[gnu::weak, gnu::alias("accport_clock_gettime")]] int clock_gettime(clockid_t, timespec*) noexcept;

[[gnu::weak]] int gettimeofday(timeval* time, void* zone) noexcept {
  timespec now;
  accport::runtime::accport_clock_gettime(CLOCK_REALTIME, &now);
  *time = {now.tv_sec, now.tv_nsec / 1000};
  return zone ? syscall(SYS_gettimeofday, nullptr, zone) : 0;
}

[[gnu::weak]] clock_t clock() noexcept {
  timespec used;
  if (accport::runtime::accport_clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used) != 0) return -1;
  return used.tv_sec * CLOCKS_PER_SEC + used.tv_nsec / (1000000000 / CLOCKS_PER_SEC);
}

[[gnu::weak]] int getrusage(int who, rusage* usage) noexcept {
  accport::runtime::wait_for_owed();
  return syscall(SYS_getrusage, who, usage);
}
}
