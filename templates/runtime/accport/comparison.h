// Compares one execution of a region with its original statements. Only verifying builds use this.
//
// The launcher runs the kernels and keeps what the device held before and after. It then lends the
// host's variables to the statements, filled with what the device held before. end_comparison()
// compares the two results, and gives the variables their own values back.
#pragma once

#include <initializer_list>

#include "accport/directive.h"

namespace accport {

enum class Number { integer, natural, truth, real, complex, character };

// One number, or an array of them, in an element. A complex number counts as two parts.
struct Field {
  const char* name;
  long offset, bytes;
  Number number;
  int part_bytes;
};

struct Element {
  long bytes;
  std::initializer_list<Field> fields;
};

enum class Watch {
  input,      // only read
  result,     // written and compared
  update,     // read, written and compared
  temporary,  // written, but what it holds afterwards is not defined
  copy,       // the region writes a private copy
};

// Why the device's results may differ from the host's in their last places.
struct Rounding {
  bool by_library, by_order, in_single_precision;
};

class Comparison {
 public:
  Comparison(Directive& directive, Rounding rounding);

  // Before the directive's enter().
  void scalar(const char* name, const void* host, Watch watch, Element element);
  // After it. `extents` are those of a C array after its first; `levels` counts further pointers.
  void array(const char* name, HostData data, const long* lower,
             std::initializer_list<long> extents, int levels, Watch watch, Element element);
  void before_kernels();
  void after_kernels();
  // After the directive's leave().
  void lend_to_statements();

 private:
  runtime::Construct& construct_;
  bool is_active_ = false;
};

void end_comparison();
void not_compared(Directive& directive, const char* why);

namespace detail {
bool enable_comparisons();
}  // namespace detail

}  // namespace accport
