// Tells rounding from real differences, and words the first of those.
#include <algorithm>
#include <cfloat>
#include <cmath>
#include <cstring>

#include "verify_watched.h"

namespace accport::runtime {

namespace {

template <class T>
T loaded(const char* address) {
  T value;
  memcpy(&value, address, sizeof value);
  return value;
}

bool is_real(const Layout::Part& field) {
  return field.holds == Holds::real || field.holds == Holds::complex;
}

double real_at(const char* address, const Layout::Part& field) {
  return field.part_bytes == 4 ? loaded<float>(address) : loaded<double>(address);
}

long integer_at(const char* address, const Layout::Part& field) {
  const int bytes = std::min(field.part_bytes, 8), spare = 64 - 8 * bytes;
  unsigned long value = 0;
  memcpy(&value, address, bytes);
  return field.holds == Holds::natural ? value : long(value << spare) >> spare;
}

// The host's arithmetic hands a NaN's payload on, so this also finds what was computed from one.
bool comes_from(unsigned word, const char* address, const Layout::Part& field) {
  if (!is_real(field)) return field.part_bytes >= 4 && loaded<unsigned>(address) == word;
  const unsigned words[] = {word, word};
  const char* const pattern = reinterpret_cast<const char*>(words);
  const auto payload = [](double value) { return loaded<unsigned long>((char*)&value) << 1; };
  const unsigned long own = payload(real_at(address, field));
  const volatile float narrowed = loaded<double>(pattern);
  return own == payload(loaded<double>(pattern)) || own == payload(loaded<float>(pattern)) ||
         own == payload(narrowed);
}

// Whether a real comes from the unwritten memory of any mapping.
bool is_unwritten(const char* address, const Layout::Part& field) {
  const double value = real_at(address, field);
  const unsigned high =
      loaded<unsigned long>(reinterpret_cast<const char*>(&value)) >> 32 | 1u << 31;
  constexpr unsigned widened = 0xfff00000 | (unwritten_mark & 0x7fffff) >> 3;
  return high >> 16 == unwritten_mark >> 16 || high >> 13 == widened >> 13;
}

bool reads_unwritten(const Watched& variable) {
  return variable.is_read() && variable.unwritten_word &&
         count_unwritten(variable.unwritten_word, variable.before, variable.span.bytes());
}

double distance(double a, double b) {
  if (a == b || (std::isnan(a) && std::isnan(b))) return 0;
  return std::isnan(a - b) ? HUGE_VAL : fabs(a - b);
}

// Visits each number of a variable, by its field and its offset in the span.
template <class Visit>
void for_each_number(const Watched& variable, Visit visit) {
  variable.for_each_element(variable.span, [&](char* element) {
    for (const Layout::Part& field : variable.layout->numbers) {
      const long first = element - variable.span.start + field.offset;
      for (long at = first; at < first + field.bytes; at += field.part_bytes) visit(field, at);
    }
  });
}

std::string shown(const char* address, const Layout::Part& field) {
  if (is_real(field)) {
    if (is_unwritten(address, field)) return "a value that was never written";
    return formatted("%.*g", field.part_bytes == 4 ? 9 : 17, real_at(address, field));
  }
  const long value = integer_at(address, field);
  if (field.holds == Holds::truth) return value ? "true" : "false";
  return formatted(field.holds == Holds::natural ? "%lu" : "%ld", value);
}

std::string unwritten_inputs(const Replay& replay) {
  std::string names;
  for (const Watched& variable : replay.variables) {
    if (!reads_unwritten(variable)) continue;
    const std::string name = formatted("'%s'", variable.name);
    if (names.find(name) == names.npos) names += (names.empty() ? "" : " or ") + name;
  }
  return names;
}

class Judge {
 public:
  explicit Judge(const Replay& replay) : replay_(replay) {}

  Difference check(const Watched& variable) {
    if (memcmp(variable.span.start, variable.after, variable.span.bytes()) == 0) return {};
    long count = 0, first = -1, last_element = -1;
    const Layout::Part* first_field = nullptr;
    double largest = 0, largest_relative = 0;
    terms_ = 0;
    for_each_number(variable, [&](const Layout::Part& field, long at) {
      const char *const host = variable.span.start + at, *const device = variable.after + at;
      if (memcmp(host, device, field.part_bytes) == 0) return;
      double a = integer_at(host, field), b = integer_at(device, field);
      if (is_real(field)) {
        a = real_at(host, field), b = real_at(device, field);
        const bool is_outside = std::isnan(b) && overrun_source(device, field);
        if (!is_outside && (is_unwritten(host, field) || agree(variable, field, a, b))) return;
      } else if (field.holds == Holds::truth && !a == !b) {
        return;
      }
      if (first < 0) first = at, first_field = &field;
      count +=
          std::exchange(last_element, at / variable.element_bytes) != at / variable.element_bytes;
      largest = fmax(largest, distance(a, b));
      largest_relative = fmax(largest_relative, fabs(a - b) / fmax(fabs(a), fabs(b)));
    });
    if (first < 0) return {};

    const char *const host = variable.span.start + first, *const device = variable.after + first;
    if (const Watched* source = overrun_source(device, *first_field)) {
      report_difference(replay_.site,
                        formatted("in execution %ld, %s is computed from an element of '%s' that "
                                  "is out of bounds: %s",
                                  replay_.execution, variable.designator(host).c_str(),
                                  source->name, source->part_on_device().c_str()),
                        {});
    }
    std::vector<std::string> details;
    long elements = 0;
    variable.for_each_element(variable.span, [&](char*) { elements++; });
    std::string size =
        formatted("%ld of %ld elements of '%s' differ", count, elements, variable.name);
    if (elements == 1) size = "they differ";
    if (largest > 0 && std::isfinite(largest))
      size += formatted(", by up to %.3g (%.1e of their size)", largest, largest_relative);
    if (elements > 1 || (largest > 0 && std::isfinite(largest))) details.push_back(size);
    if (memcmp(device, variable.before + first, first_field->part_bytes) == 0) {
      details.push_back("the device's value is the one from before the region");
    }
    add_causes(details);
    return {&variable,
            formatted("in execution %ld, %s is %s on the device, but %s in the original",
                      replay_.execution, variable.designator(host).c_str(),
                      shown(device, *first_field).c_str(), shown(host, *first_field).c_str()),
            details, largest};
  }

  // Only a variable that is partly on the device has room for this.
  void check_margins(const Watched& variable) {
    for (const Span margin : {Span{variable.lent.start, variable.span.start},
                              Span{variable.span.end, variable.lent.end}}) {
      if (margin.bytes() <= 0) continue;
      variable.for_each_element(margin, [&](char* element) {
        const char* const saved = variable.saved + (element - variable.lent.start);
        const auto holds = [&](const Watched& other) {
          return other.span.overlaps(span_of(element, variable.element_bytes));
        };
        if (memcmp(element, saved, variable.element_bytes) == 0 ||
            std::any_of(replay_.variables.begin(), replay_.variables.end(), holds)) {
          return;
        }
        report_difference(
            replay_.site,
            formatted("in execution %ld, the region writes %s, but %s", replay_.execution,
                      variable.designator(element).c_str(), variable.part_on_device().c_str()),
            {});
      });
    }
  }

  void check_unwritten(const Watched& variable, const Watched& source) {
    const char* first = nullptr;
    for_each_number(variable, [&](const Layout::Part& field, long at) {
      const char* const host = variable.span.start + at;
      if (first || memcmp(host, variable.before + at, field.part_bytes) == 0) return;
      if (comes_from(source.unwritten_word, host, field)) first = host;
    });
    if (!first) return;
    suspect(Doubt::unfilled, source.mapping_site, source.mapping_name);
    report_warning(replay_.site, "unwritten", source.name,
                   formatted("%s is computed from device memory of %s that was never written",
                             variable.designator(first).c_str(), source.full_name().c_str()));
  }

 private:
  // The variable from whose guards the device has computed this number.
  const Watched* overrun_source(const char* number, const Layout::Part& field) const {
    for (const Watched& source : replay_.variables) {
      if (source.guard_word && comes_from(source.guard_word, number, field)) return &source;
    }
    return nullptr;
  }

  void add_causes(std::vector<std::string>& details) const {
    for (const Watched& variable : replay_.variables) {
      if (!variable.span.holds(variable.elements.span()))
        details.push_back(variable.part_on_device());
    }
    const std::string inputs = unwritten_inputs(replay_);
    if (!inputs.empty())
      details.push_back("some device memory of " + inputs + " was never written");
    details.push_back(
        "both started from the same values: look for iterations that depend on each other, or "
        "for a subscript out of bounds");
  }

  bool agree(const Watched& variable, const Layout::Part& field, double a, double b) {
    if (a == b || (std::isnan(a) && std::isnan(b))) return true;
    if (!std::isfinite(a) || !std::isfinite(b)) return false;
    const Tolerances& allowed = tolerances();
    const bool is_single = field.part_bytes == 4,
               is_coarse = is_single || replay_.rounding.in_single_precision;
    const double difference = fabs(a - b), size = fmax(fabs(a), fabs(b));
    const double ulp = is_single ? fmax(ldexp(FLT_EPSILON, ilogb(size)), FLT_TRUE_MIN)
                                 : fmax(ldexp(DBL_EPSILON, ilogb(size)), DBL_TRUE_MIN);
    const double relative = allowed.relative >= 0 ? allowed.relative : is_coarse ? 1e-5 : 1e-12;
    bool agrees = difference <= allowed.absolute || difference <= relative * size ||
                  difference <= allowed.ulps * ulp;
    if (!agrees && (replay_.rounding.by_library || replay_.rounding.by_order ||
                    field.holds == Holds::complex)) {
      // A sum of n terms loses n roundings, and one that cancels keeps the error of its operands.
      const double n = replay_.rounding.by_order ? terms(variable) : 1;
      const double epsilon = is_coarse ? FLT_EPSILON : DBL_EPSILON;
      agrees = difference <= epsilon * (n / 2 * size + (16 + n) * largest_operand());
    }
    if (agrees) count_rounding();
    return agrees;
  }

  // About how many terms went into each number. A later kernel may spread one sum over many.
  double terms(const Watched& variable) {
    if (terms_ > 0) return terms_;
    double all = replay_.points, changed = 0;
    for (const Watched& other : replay_.variables) {
      all = fmax(all, other.span.bytes() / other.element_bytes);
    }
    for_each_number(variable, [&](const Layout::Part& field, long at) {
      changed += memcmp(variable.before + at, variable.after + at, field.part_bytes) != 0;
    });
    return terms_ = replay_.launches > 1 ? all : fmax(all / fmax(changed, 1), sqrt(all));
  }

  double largest_operand() {
    if (largest_operand_ > 0) return largest_operand_;
    // Functions such as cos make operands near 1 from any argument.
    largest_operand_ = replay_.rounding.by_library ? 1 : DBL_MIN;
    double largest = 0;
    for (const Watched& variable : replay_.variables) {
      if (variable.watch == Watch::copy) continue;
      for_each_number(variable, [&](const Layout::Part& field, long at) {
        if (!is_real(field)) return;
        const double before = variable.is_read() ? real_at(variable.before + at, field) : 0;
        const bool is_new =
            memcmp(variable.span.start + at, variable.before + at, field.part_bytes);
        for (const double value : {before, is_new ? real_at(variable.span.start + at, field) : 0}) {
          if (std::isfinite(value)) largest = fmax(largest, fabs(value));
        }
      });
    }
    return largest_operand_ = fmax(largest, largest_operand_);
  }

  const Replay& replay_;
  double terms_ = 0, largest_operand_ = 0;
};

}  // namespace

void report_write_outside(const Replay& replay, const Watched& variable, const char* address) {
  report_difference(
      replay.site,
      formatted("in execution %ld, the region writes %s, but %s", replay.execution,
                variable.designator(address).c_str(), variable.part_on_device().c_str()),
      {});
}

bool is_as_sensitive(const Difference& difference) {
  const Watched& variable = *difference.variable;
  const char* const usual = variable.usual;
  double moved = 0, size = 0;
  for_each_number(variable, [&](const Layout::Part& field, long at) {
    const auto value = [&](const char* values) -> double {
      return is_real(field) ? real_at(values + at, field) : integer_at(values + at, field);
    };
    moved = fmax(moved, distance(value(usual), value(variable.span.start)));
    if (std::isfinite(value(usual))) size = fmax(size, fabs(value(usual)));
  });
  // A result that has lost its first digit can come out as anything.
  return moved > 0 && (difference.largest <= 8 * moved || moved >= size / 10);
}

Difference judge(const Replay& replay) {
  Judge judge(replay);
  for (const Watched& variable : replay.variables) {
    if (variable.is_compared()) judge.check_margins(variable);
  }
  for (const bool is_unordered : {false, true}) {
    for (const Watched& variable : replay.variables) {
      if (!variable.is_compared() || (variable.watch == Watch::unordered) != is_unordered) continue;
      if (Difference difference = judge.check(variable); difference.variable) return difference;
    }
  }
  // A table of rows is many variables of one name.
  const char* latest = nullptr;
  for (const Watched& source : replay.variables) {
    if (source.name == latest || !reads_unwritten(source)) continue;
    latest = source.name;
    for (const Watched& variable : replay.variables) {
      if (variable.is_compared()) judge.check_unwritten(variable, source);
    }
  }
  return {};
}

}  // namespace accport::runtime
