// The C library's clocks, behind which stand those of Fortran, OpenMP, MPI and C++. Each first
// waits for the kernels that this thread has left running. They may be called from a signal handler
// or from inside the driver, so they only watch a flag.
#include "clocks.h"

#include <dlfcn.h>
#include <pthread.h>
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
constexpr long patience_seconds = 10;

struct Owed {
  Device* device;
  const volatile unsigned long* flag;
  unsigned long value;
};
__thread Owed owed;

using ReadClock = int (*)(clockid_t, timespec*);
// Null until this file's turn at start-up, and in a static executable.
const auto library_clock = reinterpret_cast<ReadClock>(dlsym(RTLD_NEXT, "clock_gettime"));

int read_clock(clockid_t which, timespec* time) {
  return library_clock ? library_clock(which, time) : syscall(SYS_clock_gettime, which, time);
}

void wait_for_owed() {
  if (!owed.flag || is_in_session()) return;
  const volatile unsigned long* const flag = std::exchange(owed.flag, nullptr);
  timespec start = {}, now = {};
  while (!owed.device->closed && *flag < owed.value &&
         now.tv_sec - start.tv_sec < patience_seconds) {
    read_clock(CLOCK_MONOTONIC, &now);
    if (start.tv_sec == 0) start = now;
  }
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

void wait_at_next_clock(Device& device, const volatile unsigned long* flag, unsigned long value) {
  [[maybe_unused]] static const int registered =
      atexit(finish_at_exit) + pthread_atfork(nullptr, nullptr, [] { owed = {}; });
  owed = {&device, flag, value};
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
