// What the checked subscripts of a verifying build share with the runtime.
#pragma once

namespace accport::detail {

// How far outside its data an access can go and harm nothing else.
constexpr long guard_bytes = 1024;

// Device memory that the running region may use.
struct Reach {
  const char *start, *end;
  const char* base;  // where its subscripts start, which may be outside it
  char* touched;     // a flag for each byte, or null
};

struct BadSubscript {
  enum class Kind { fortran_bounds, c_bounds, near_data, far_from_data };

  int is_written;
  Kind kind;
  char site[128], name[128];
  int rank;
  long subscripts[15], lowers[15], extents[15];
  const char *address, *reach_start;
};

constexpr int most_bad_subscripts = 32;

// In pinned host memory, which outlasts a kernel's crash.
struct CheckLog {
  int has_printed;
  BadSubscript bad[most_bad_subscripts];
};

// In device memory. Addresses are checked only while a region is compared.
struct Checks {
  struct Table {
    const Reach* reaches;  // in order; then again those whose base is outside them
    int count, shifted;
    bool is_complete;  // a base inside a reach belongs to that reach
  } table;
  CheckLog* log;
  unsigned long long claims[most_bad_subscripts];  // who has each entry of the log
};

// These serve code that runs on the host.
extern Checks* host_checks;
void report_bad_subscripts();
void note_printing();

}  // namespace accport::detail
