// Ending the program with a message.
#pragma once

namespace accport::runtime {

// The directive or routine that this thread is serving.
extern __thread const char* current_site;

// Prints "accport: SITE: error: ..." and exits with status 1.
[[noreturn]] __attribute__((format(printf, 1, 2))) void fail(const char* format, ...);

// For an error that the device reports, which may come from a kernel launched earlier.
[[noreturn]] void fail_on_device(const char* activity, const char* reason);
void remember_launch(const char* site);

// Ends the program as device code asked: with a STOP statement's text and status, or as a failure.
[[noreturn]] void end_as_told(const char* message, const char* name, const char* site, int status,
                              bool is_failure);

}  // namespace accport::runtime
