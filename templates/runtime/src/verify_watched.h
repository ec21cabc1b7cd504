// A variable whose values a comparison follows, and how its two results are judged.
#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "accport/comparison.h"
#include "table.h"

namespace accport::runtime {

struct Watched {
  struct Axis {
    long lower, extent, stride;
  };

  // Every address is the host's.
  const char* name;
  Watch watch;
  bool is_scalar, is_fortran;
  long element_bytes;
  std::vector<Field> fields;
  std::vector<Axis> axes;
  std::map<char*, std::string> bases;  // where subscripts start: one, or one for each row
  Section elements;                    // those outside `span` are not on the device
  Span span;
  Span lent;         // `span`, and the rest of a variable that is only partly on the device
  Mapping* mapping;  // valid until the directive's leave()

  char *before, *after;  // the device's values in `span`
  char* saved;           // the host's values in `lent`; null if they need not be restored
  char* guards;          // both of the mapping's, before the kernels
  unsigned unwritten_word, guard_word;  // the mapping's

  bool is_written() const { return watch != Watch::input; }
  bool is_read() const { return watch == Watch::input || watch == Watch::update; }
  bool is_compared() const { return watch == Watch::result || watch == Watch::update; }

  // Such as `grid(3, 0)%mass` or `a[2][7]`.
  std::string designator(const char* address) const;

  // Visits the address of each element that lies whole inside `within`.
  template <class Visit>
  void for_each_element(Span within, Visit visit) const {
    elements.for_each_plane([&](Plane plane) {
      for (long row = 0; row < plane.rows; row++) {
        char* next = plane.start + row * plane.pitch;
        char* const end = std::min(next + plane.run, within.end);
        if (next < within.start) {
          next += (within.start - next + element_bytes - 1) / element_bytes * element_bytes;
        }
        for (; next + element_bytes <= end; next += element_bytes) visit(next);
      }
    });
  }
};

// One execution of a region.
struct Replay {
  const char* site;
  long execution;
  Rounding rounding;
  long launches;
  double points;  // of all its kernels together
  std::vector<Watched> variables;
};

struct Difference {
  const Watched* variable;  // null if there is none
  std::string text;
  std::vector<std::string> details;
  double largest;
};

// Compares what the statements have just left with what the kernels did.
Difference judge(const Replay& replay);
// Whether the statements, run with another rounding, have moved about as far from their `usual`
// results.
bool is_as_sensitive(const Difference& difference, const char* usual);
[[noreturn]] void report_write_outside(const Replay& replay, const Watched& variable,
                                       const char* address);

}  // namespace accport::runtime
