// The variables whose values a comparison follows, and the steps that it takes with them.
#pragma once

#include <algorithm>
#include <deque>
#include <map>
#include <string>
#include <vector>

#include "accport/comparison.h"
#include "table.h"
#include "verify.h"

namespace accport::runtime {

// An Element that outlives its launcher, with the records inside it laid flat.
struct Layout {
  struct Part {
    std::string name;
    long offset, bytes;
    Holds holds;
    int part_bytes;
    const Layout* target;  // of a link that the region follows
  };

  long bytes;
  std::vector<Part> numbers, links;
};

struct Watched {
  struct Axis {
    long lower, extent, stride;
  };

  // Every address is the host's.
  const char* name;
  Watch watch;
  bool is_scalar, is_fortran;
  bool is_in_place;  // device memory that the statements can reach themselves, with no mapping
  const Layout* layout;
  long element_bytes;
  std::vector<Axis> axes;
  std::map<char*, std::string> bases;  // where subscripts start: one, or one for each row
  Section elements;                    // those outside `span` are not on the device
  Span span;
  Span lent;         // `span`, and the rest of a variable that is only partly on the device
  Mapping* mapping;  // valid until the directive's leave()
  std::vector<Span> pointers;  // bytes that hold addresses, so that the host must keep its own

  char *before, *after;  // the device's values in `span`
  char* newer;           // `before` with what the host has changed and not sent; null if nothing
  char* saved;           // the host's values in `lent`; null if they need not be restored
  char* usual;           // what the statements first left in `span`, if they run again
  char* guards;          // both of the mapping's, before the kernels and after
  const char* touched;   // a flag for each byte of `span`, if they were recorded
  unsigned unwritten_word, guard_word;      // the mapping's
  const char *mapping_site, *mapping_name;  // and where it was made

  bool is_written() const { return watch != Watch::input; }
  bool is_read() const {
    return watch == Watch::input || watch == Watch::update || watch == Watch::unordered;
  }
  bool is_compared() const {
    return watch == Watch::result || watch == Watch::update || watch == Watch::unordered;
  }

  // Such as `grid(3, 0)%mass` or `a[2][7]`.
  std::string designator(const char* address) const;
  std::string part_on_device() const;
  // In quotes, with the name under which it was put on the device if that is another.
  std::string full_name() const;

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
  Terms terms;
  Rounding rounding;
  long launches;
  double points;  // of all its kernels together
  std::deque<Watched> variables;
  std::deque<Layout> layouts;
  std::deque<std::string> names;

  bool runs_statements() const { return terms.statements != Terms::Statements::cannot_run; }
  void give_up(const char* why) {
    if (!runs_statements()) return;
    terms.statements = Terms::Statements::cannot_run;
    terms.why = why;
  }
};

// verify_variables.cpp
Watched& watch_scalar(Replay& replay, Device& device, const char* name, const void* host,
                      Watch watch, const Element& element);
void watch_array(Replay& replay, Construct& construct, const char* name, HostData data,
                 const long* lower, std::initializer_list<long> extents, Watch watch,
                 const Element& element);
void watch_private(Replay& replay, const Item& item);
// The rounding of one would look like a real difference in the other.
bool has_unlike_overlap(const Replay& replay);

// verify_snapshots.cpp
// Memory that lasts until the next comparison starts.
char* take_buffer(long bytes);
char* copy_of(Span span);
void free_buffers();
// The device must be idle.
void read_before(Construct& construct, const std::vector<Watched*>& variables);
void read_after(Construct& construct, Replay& replay);

// verify_subscripts.cpp
void begin_checks(Construct& construct, Replay& replay);
// True if the region has printed.
bool end_checks(Construct& construct, Replay& replay);

// verify_judge.cpp
struct Difference {
  const Watched* variable;  // null if there is none
  std::string text;
  std::vector<std::string> details;
  double largest;
};

// Compares what the statements have just left with what the kernels did. An unordered variable
// is named only if no other differs.
Difference judge(const Replay& replay);
// Whether the statements, run with another rounding, have moved about as far from their usual
// results.
bool is_as_sensitive(const Difference& difference);
[[noreturn]] void report_write_outside(const Replay& replay, const Watched& variable,
                                       const char* address);

}  // namespace accport::runtime
