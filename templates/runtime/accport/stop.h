// How device code prints, and how it ends the program.
#pragma once

#include <stdio.h>

#include "accport/plan.h"
#include "accport/platform.h"

namespace accport {

namespace detail {

// Set before the first launch of one of this file's kernels.
[[maybe_unused]] static __device__ Services services;

[[noreturn]] void stop_on_host(const char* message, const char* name, const char* site, int status,
                               bool is_failure);

template <int N>
ACCPORT_DEVICE void copy_text(char (&target)[N], const char* text) {
  int length = 0;
  for (; length < N - 1 && text[length]; length++) target[length] = text[length];
  target[length] = 0;
}

#ifdef ACCPORT_GPU_CODE
[[maybe_unused]] static __device__ __attribute__((noinline)) void leave_word(
    const char* message, const char* name, const char* site, int status, bool is_failure) {
  if (atomicExch(services.locks, 1u) != 0) return;
  Mailbox& mailbox = *services.mailbox;
  copy_text(mailbox.message, message);
  copy_text(mailbox.name, name);
  copy_text(mailbox.site, site);
  mailbox.status = status;
  mailbox.is_failure = is_failure;
  __threadfence_system();
  mailbox.stopped = 1;
}
#endif

// The thread ends rather than traps, so that what the kernel printed is not lost.
[[noreturn]] ACCPORT_BOTH void halt(const char* message, const char* name, const char* site,
                                    int status, bool is_failure) {
#ifdef ACCPORT_GPU_CODE
  leave_word(message, name, site, status, is_failure);
  end_thread();
  __builtin_unreachable();
#elif defined(ACCPORT_CPU)
  emulator::stop_program({message, name, site, status, is_failure});
#else
  stop_on_host(message, name, site, status, is_failure);
#endif
}

// Whether some thread has halted, and so will never reach a barrier.
ACCPORT_DEVICE bool is_stopping() {
#ifdef ACCPORT_GPU_CODE
  return load_fresh(services.locks) != 0;
#else
  return false;
#endif
}

// Makes the host flush the device's output when it next waits.
ACCPORT_BOTH int note_output(int count) {
#ifdef ACCPORT_GPU_CODE
  services.mailbox->printed = 1;
#else
  fflush(stdout);
#endif
  return count;
}

}  // namespace detail

// Fortran's STOP and ERROR STOP.
[[noreturn]] ACCPORT_BOTH void stop(const char* message, int status, const char* site) {
  detail::halt(message, "", site, status, false);
}

}  // namespace accport

// A macro, because GPU compilers must see the format at the call.
#undef printf
#define printf(...) ::accport::detail::note_output(::printf(__VA_ARGS__))
