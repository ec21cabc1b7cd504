// Compares one execution of a region with its original statements. Only verifying builds use this.
//
// The launcher runs the kernels and keeps what the device held before and after. It then lends the
// host's variables to the statements, filled with what the device held before. end_comparison()
// compares the two results, and gives the variables their own values back.
#pragma once

#include <initializer_list>

#include "accport/directive.h"

namespace accport {

// `records` lie inside the element; a C `pointer` or a Fortran `component` leads out of it.
enum class Holds { integer, natural, truth, real, complex, character, records, pointer, component };

struct Element;

// One value, or an array of them, in an element. A complex number counts as two parts.
struct Field {
  const char* name;
  long offset, bytes;
  Holds holds;
  int part_bytes;
  // What `records` are, and what a pointer or component leads to if the region follows it.
  std::initializer_list<Element> inner;
};

struct Element {
  long bytes;
  std::initializer_list<Field> fields;
};

enum class Watch {
  input,      // only read
  result,     // written and compared
  update,     // read, written and compared
  unordered,  // the same, but it may differ with the order of atomics
  temporary,  // written, but what it holds afterwards is not defined
  copy,       // the region writes a private copy
};

// Why the device's results may differ from the host's in their last places.
struct Rounding {
  bool by_library, by_order, in_single_precision;
};

struct Terms {
  enum class Statements {
    must_agree,
    may_differ,  // agreement counts, but a difference is no mistake
    cannot_run,  // only the region's data is watched
  };

  Statements statements;
  const char* why;
  bool knows_its_place;  // it may rightly give another result on the host
  bool has_atomics;
};

class Comparison {
 public:
  Comparison(Directive& directive, Terms terms, Rounding rounding);

  // Before the directive's enter().
  void scalar(const char* name, const void* host, Watch watch, Element element);
  // After it. `extents` are those of a C array after its first.
  void array(const char* name, HostData data, const long* lower,
             std::initializer_list<long> extents, Watch watch, Element element);
  // The same for the target of a C pointer, of which the region has a private copy.
  void private_part(const char* name, HostData data, Part part);
  void before_kernels();
  void after_kernels();
  // After the directive's leave().
  void lend_to_statements();

 private:
  runtime::Construct& construct_;
  bool is_active_ = false;
};

void end_comparison();

namespace detail {
bool enable_comparisons();
}  // namespace detail

}  // namespace accport
