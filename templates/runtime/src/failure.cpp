#include "failure.h"

#include <unistd.h>

#include <atomic>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>

namespace accport::runtime {

__thread const char* current_site;

namespace {

std::atomic<const char*> latest_launch;

// Only the first thread to fail speaks.
void claim_exit(int status) {
  static std::atomic<bool> claimed;
  static __thread bool mine;
  if (mine) _exit(status);
  if (claimed.exchange(true)) {
    for (;;) pause();
  }
  mine = true;
  fflush(stdout);
}

}  // namespace

void fail(const char* format, ...) {
  claim_exit(1);
  char text[2048];
  va_list values;
  va_start(values, format);
  vsnprintf(text, sizeof text, format, values);
  va_end(values);
  if (current_site && *current_site) {
    fprintf(stderr, "accport: %s: error: %s\n", current_site, text);
  } else {
    fprintf(stderr, "accport: error: %s\n", text);
  }
  exit(1);
}

void remember_launch(const char* site) { latest_launch.store(site, std::memory_order_relaxed); }

void fail_on_device(const char* activity, const char* reason) {
  const char* launch = latest_launch.load();
  if (!launch || launch == current_site) fail("%s failed: %s", activity, reason);
  fail("%s failed: %s (the latest kernel was launched at %s)", activity, reason, launch);
}

void end_as_told(const char* message, const char* name, const char* site, int status,
                 bool is_failure) {
  if (*site) current_site = site;
  if (is_failure && *name) fail("'%s' %s", name, message);
  if (is_failure) fail("%s", message);
  claim_exit(status);
  if (*message) fprintf(stderr, "%s\n", message);
  if (status != 0) fprintf(stderr, "accport: %s: device code stopped the program\n", site);
  exit(status);
}

}  // namespace accport::runtime
