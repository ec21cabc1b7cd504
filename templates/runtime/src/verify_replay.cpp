// Lends the host's variables to a region's original statements, and takes them back.
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cfenv>
#include <cstring>

#include "accport/comparison.h"
#include "construct.h"
#include "verify.h"
#include "verify_watched.h"

extern "C" __attribute__((weak)) int omp_in_parallel();

namespace accport::runtime {

namespace {

// What one copy of a variable costs, however small it is, in bytes of a large one.
constexpr long least_cost = 4096;

// Only the main thread compares, and only one region at a time.
struct Bench {
  Replay replay;
  const char* obstacle;
  std::vector<std::vector<char>> buffers;  // kept, since fresh pages are slow
  unsigned long buffers_used;
  fenv_t environment;
  Difference difference;
  const char* usual;  // what the statements first left in the variable that differs

  char* buffer(long bytes) {
    if (buffers_used == buffers.size()) buffers.emplace_back();
    std::vector<char>& next = buffers[buffers_used++];
    if (long(next.size()) <= bytes) next = std::vector<char>(bytes + 1);
    return next.data();
  }
};

Bench& bench() {
  static auto& once = *new Bench;
  return once;
}

__thread bool is_lent;

// Another thread could see the values that are lent.
bool has_other_threads() {
  static std::atomic<bool> seen;
  if (syscall(SYS_gettid) != getpid()) seen = true;
  return seen || (omp_in_parallel && omp_in_parallel());
}

Watched& add_watched(const char* name, Watch watch, const Element& element, char* base) {
  Watched& variable = bench().replay.variables.emplace_back();
  variable.name = name;
  variable.watch = watch;
  variable.element_bytes = element.bytes;
  variable.fields = element.fields;
  variable.bases[base] = name;
  return variable;
}

Span common_part(Span a, Span b) { return {std::max(a.start, b.start), std::min(a.end, b.end)}; }

// A pointer may reach all of its mapping.
void cover_mapping(Watched& variable, Mapping& mapping) {
  const long element = variable.element_bytes,
             ahead = variable.bases.begin()->first - mapping.host.start;
  variable.mapping = &mapping;
  variable.lent = variable.span = {mapping.host.start + (ahead % element + element) % element,
                                   mapping.host.end};
  variable.elements = Section(variable.span);
}

// Watches what a table of attached pointers leads to, once for each mapping.
void follow_rows(Device& device, const Watched& table, int levels, const Element& element) {
  std::map<Mapping*, Watched> targets;
  table.for_each_element(table.span, [&](char* slot) {
    char* row;
    memcpy(&row, slot, sizeof row);
    const auto attachment = table.mapping->attachments.find(slot);
    const bool is_attached = attachment != table.mapping->attachments.end();
    Mapping* mapping = is_attached ? device.table.holding(span_of(row, 1)) : nullptr;
    if (is_attached && !mapping) mapping = device.table.made_from(row);
    if (!mapping ||
        mapping->device_of(row) != reinterpret_cast<char*>(attachment->second.words[0])) {
      if (row || is_attached)
        bench().obstacle = "it uses a table of pointers that are not all attached";
      return;
    }
    const auto [target, is_first] = targets.try_emplace(mapping);
    Watched& rows = target->second;
    if (is_first) {
      rows.name = table.name;
      rows.watch = table.watch;
      rows.element_bytes = levels > 1 ? sizeof row : element.bytes;
      rows.axes = {{0, -1, rows.element_bytes}};
      if (levels == 1) rows.fields = element.fields;
    }
    rows.bases.try_emplace(row, table.designator(slot));
  });
  std::vector<Watched*> in_order;
  for (auto& [mapping, rows] : targets) {
    cover_mapping(rows, *mapping);
    in_order.push_back(&rows);
  }
  std::sort(in_order.begin(), in_order.end(), [](const Watched* a, const Watched* b) {
    const std::string &x = a->bases.begin()->second, &y = b->bases.begin()->second;
    return x.size() != y.size() ? x.size() < y.size() : x < y;
  });
  for (Watched* rows : in_order) {
    if (levels > 1) follow_rows(device, *rows, levels - 1, element);
    if (levels == 1) bench().replay.variables.push_back(std::move(*rows));
  }
}

bool holds_attachment(const Watched& variable) {
  if (!variable.mapping) return false;
  const auto next = variable.mapping->attachments.lower_bound(variable.span.start);
  return next != variable.mapping->attachments.end() && next->first < variable.span.end;
}

// The rounding of one would look like a real difference in the other.
bool has_unlike_overlap(const std::vector<Watched>& variables) {
  std::vector<const Watched*> written;
  for (const Watched& variable : variables) {
    if (variable.is_written()) written.push_back(&variable);
  }
  std::sort(written.begin(), written.end(),
            [](const Watched* a, const Watched* b) { return a->span.start < b->span.start; });
  const Watched* furthest = nullptr;
  for (const Watched* next : written) {
    if (furthest && furthest->span.overlaps(next->span) &&
        (furthest->is_compared() || next->is_compared())) {
      const auto is_plain = [](const Watched* variable) {
        return variable->is_compared() && !variable->is_scalar && variable->fields.size() == 1;
      };
      if (!is_plain(furthest) || !is_plain(next) ||
          furthest->fields[0].number != next->fields[0].number ||
          furthest->fields[0].part_bytes != next->fields[0].part_bytes) {
        return true;
      }
    }
    if (!furthest || next->span.end > furthest->span.end) furthest = next;
  }
  return false;
}

char* exchanged_of(const Watched& variable) {
  Mapping* const mapping = variable.mapping;
  if (!mapping || mapping->exchanged.empty()) return nullptr;
  return mapping->exchanged.data() + (variable.span.start - mapping->host.start);
}

// Visits the offset of each element in which two copies of the span differ.
template <class Visit>
void for_each_change(const Watched& variable, const char* a, const char* b, Visit visit) {
  if (memcmp(a, b, variable.span.bytes()) == 0) return;
  variable.for_each_element(variable.span, [&](char* element) {
    const long at = element - variable.span.start;
    if (memcmp(a + at, b + at, variable.element_bytes) != 0) visit(at);
  });
}

void read_before(Construct& construct, Watched& variable) {
  const Span span = variable.span;
  variable.before = bench().buffer(span.bytes());
  if (!variable.mapping) return void(memcpy(variable.before, span.start, span.bytes()));
  variable.unwritten_word = variable.mapping->unwritten_word;
  variable.guard_word = variable.mapping->guard_word;
  char* const on_device = variable.mapping->device_of(span.start);
  copy_unseen(*construct.device, variable.before, on_device, span.bytes());

  char* const exchanged = exchanged_of(variable);
  if (!exchanged || !variable.is_read()) return;
  bool is_stale = false, repairs = false;
  for_each_change(variable, span.start, exchanged, [&](long at) {
    if (memcmp(span.start + at, variable.before + at, variable.element_bytes) == 0) return;
    if (!std::exchange(is_stale, true))
      repairs = suspect(Doubt::stale_device, construct.site, variable.name);
    if (!repairs) return;
    memcpy(variable.before + at, span.start + at, variable.element_bytes);
    memcpy(exchanged + at, span.start + at, variable.element_bytes);
  });
  if (!repairs) return;
  copy_unseen(*construct.device, on_device, variable.before, span.bytes());
  variable.mapping->shadow.clear();
}

char* read_guards(Device& device, const Mapping& mapping) {
  char* const both = bench().buffer(2 * mapping.guard);
  copy_unseen(device, both, mapping.device - mapping.guard, mapping.guard);
  copy_unseen(device, both + mapping.guard, mapping.device + mapping.host.bytes(), mapping.guard);
  return both;
}

void check_guards(Construct& construct, const Watched& variable) {
  const Mapping& mapping = *variable.mapping;
  const char* const now = read_guards(*construct.device, mapping);
  const long at = std::mismatch(now, now + 2 * mapping.guard, variable.guards).first - now;
  if (at == 2 * mapping.guard) return;
  const char* const byte =
      (at < mapping.guard ? mapping.host.start : mapping.host.end) + (at - mapping.guard);
  report_write_outside(bench().replay, variable, byte);
}

// The launcher may hold a scalar in any of three places.
void read_scalar(Construct& construct, Watched& variable) {
  memcpy(variable.after, variable.before, variable.span.bytes());
  for (const VariableState& state : construct.variables) {
    if (state.host != variable.span.start || !state.changed) continue;
    if (state.own_is_current || state.slot_is_current) {
      const char* const own = construct.values.data() + state.offset;
      memcpy(variable.after, state.own_is_current ? own : state.slot, state.bytes);
    } else {
      copy_unseen(*construct.device, variable.after, state.cell, state.bytes);
    }
  }
}

void read_after(Construct& construct, Watched& variable) {
  const Span span = variable.span;
  variable.after = bench().buffer(span.bytes());
  if (variable.is_scalar) {
    read_scalar(construct, variable);
  } else {
    copy_unseen(*construct.device, variable.after, variable.mapping->device_of(span.start),
                span.bytes());
  }
  const bool changed = memcmp(variable.before, variable.after, span.bytes()) != 0;
  char* const exchanged = exchanged_of(variable);
  if (!changed || !exchanged || !suspect(Doubt::stale_host, construct.site, variable.name)) return;
  for_each_change(variable, variable.before, variable.after, [&](long at) {
    memcpy(span.start + at, variable.after + at, variable.element_bytes);
    memcpy(exchanged + at, variable.after + at, variable.element_bytes);
  });
}

// Memory that holds the right values already may be read-only.
void put(Span span, const char* values) {
  for (long at = 0; at < span.bytes(); at += 256) {
    const long bytes = std::min(span.bytes() - at, 256L);
    if (memcmp(span.start + at, values + at, bytes) != 0)
      memcpy(span.start + at, values + at, bytes);
  }
}

void load_inputs() {
  for (const Watched& variable : bench().replay.variables) {
    if (variable.saved && variable.before) put(variable.span, variable.before);
  }
}

void restore_host() {
  for (const Watched& variable : bench().replay.variables) {
    if (variable.saved) put(variable.lent, variable.saved);
  }
}

void run_again(int rounding) {
  restore_host();
  load_inputs();
  fesetround(rounding);
  is_lent = true;
}

}  // namespace

void note_launch(const Launch& launch) {
  if (has_other_threads()) return;
  double points = 1;
  for (const long trips : launch.trips) points *= trips > 0 && trips < many ? trips : 1;
  bench().replay.points += points;
  bench().replay.launches++;
}

}  // namespace accport::runtime

namespace accport {

using namespace runtime;

Comparison::Comparison(Directive& directive, Rounding rounding)
    : construct_(directive.construct()) {
  if (!is_verifying) return;
  const char* const site = construct_.site;
  const long execution = count_execution(site);
  const char* const obstacle = has_other_threads()        ? "several host threads may use its data"
                               : construct_.shares_memory ? "the host was the current device"
                               : !is_affordable(site, execution)
                                   ? "it had used its share of copying (ACCPORT_COMPARE_BYTES)"
                                   : nullptr;
  is_active_ = !obstacle;
  if (obstacle) {
    count_not_compared(site, obstacle);
    return;
  }
  bench().replay = {site, execution, rounding, 0, 0, {}};
  bench().obstacle = nullptr;
  bench().buffers_used = 0;
}

void Comparison::scalar(const char* name, const void* host, Watch watch, Element element) {
  if (!is_active_ || !host) return;
  const Session device(construct_.start());
  const Span span = span_of(host, element.bytes);
  Watched& variable = add_watched(name, watch, element, span.start);
  variable.is_scalar = true;
  variable.elements = Section(variable.lent = variable.span = span);
  if (watch != Watch::copy) variable.mapping = device->table.holding(span);
  if (variable.mapping) {
    quiesce(*construct_.device);
  } else if (watch != Watch::copy) {
    device->settle(span);
  }
  read_before(construct_, variable);
}

void Comparison::array(const char* name, HostData data, const long* lower,
                       std::initializer_list<long> extents, int levels, Watch watch,
                       Element element) {
  if (!is_active_) return;
  const Session device(construct_.start());
  Item item(name, data, Action::implicit);
  locate_on_host(item);
  if (!item.base || element.bytes == 0 || (data.fortran && item.extent == Extent::empty)) return;
  if (watch == Watch::copy) {
    Watched& variable = add_watched(name, watch, element, item.base);
    variable.elements = Section(variable.lent = variable.span = item.section.span());
    return;
  }
  const auto grant =
      std::find_if(construct_.grants.begin(), construct_.grants.end(), [&](auto& given) {
        return given.mapping && given.pointer == given.mapping->device_of(item.base) &&
               (!data.fortran || item.extent != Extent::known ||
                given.mapping->host.overlaps(item.section.span()));
      });
  if (grant == construct_.grants.end()) {
    if (item.extent != Extent::empty)
      bench().obstacle = "it uses a device address, or data that is absent";
    return;
  }
  Watched& variable =
      add_watched(name, watch, levels ? Element{sizeof(void*), {}} : element, item.base);
  bool is_open = item.extent != Extent::known || (data.c && data.c->kind != accport_is_object);
  if (const Descriptor* array = data.fortran) {
    variable.is_fortran = true;
    for (int d = 0; d < array->rank; d++) {
      variable.axes.push_back({lower ? lower[d] : 1, array->dim[d].extent, array->dim[d].sm});
    }
    // Old programs write `a(1)` for `a(*)`.
    is_open |=
        array->rank > 0 && array->dim[array->rank - 1].extent == 1 && item.section.contiguous();
  } else {
    long stride = variable.element_bytes;
    for (auto extent = std::rbegin(extents); extent != std::rend(extents); stride *= *extent++) {
      variable.axes.insert(variable.axes.begin(), {0, *extent, stride});
    }
    if (is_open || extents.size() || long(data.c->bytes) != stride) {
      variable.axes.insert(variable.axes.begin(), {0, -1, stride});
    }
  }
  cover_mapping(variable, *grant->mapping);
  if (!is_open) {
    variable.elements = item.section;
    variable.span = common_part(item.section.span(), grant->mapping->host);
    variable.lent = variable.is_written() ? item.section.span() : variable.span;
  }
  if (!levels) return;
  const Watched table = std::move(variable);
  bench().replay.variables.pop_back();
  follow_rows(*construct_.device, table, levels, element);
}

void Comparison::before_kernels() {
  if (!is_active_) return;
  const Session device(construct_.start());
  std::vector<Watched>& variables = bench().replay.variables;
  if (std::any_of(variables.begin(), variables.end(), holds_attachment)) {
    bench().obstacle = "its data holds attached pointers";
  }
  if (has_unlike_overlap(variables)) bench().obstacle = "it writes unlike variables that overlap";
  if (bench().obstacle) {
    is_active_ = false;
    return count_not_compared(construct_.site, bench().obstacle);
  }
  // In the original's order, iterations that depend on each other would not show.
  backend::reverse_threads(true);
  quiesce(*construct_.device);
  for (Watched& variable : variables) {
    const auto is_sent = [&](const Item& item) {
      return item.always && item.in && item.section.span().overlaps(variable.span);
    };
    const bool has_arrived = variable.is_scalar &&
                             std::any_of(construct_.items.begin(), construct_.items.end(), is_sent);
    if (!variable.mapping || (variable.is_scalar && !has_arrived)) continue;
    read_before(construct_, variable);
    if (variable.is_compared() && variable.mapping->guard)
      variable.guards = read_guards(*construct_.device, *variable.mapping);
  }
}

void Comparison::after_kernels() {
  if (!is_active_) return;
  backend::reverse_threads(false);
  const Session device(construct_.start());
  quiesce(*construct_.device);
  for (Watched& variable : bench().replay.variables) {
    if (variable.guards) check_guards(construct_, variable);
    if (variable.is_compared()) read_after(construct_, variable);
  }
}

void Comparison::lend_to_statements() {
  if (!is_active_) return;
  std::vector<Watched>& variables = bench().replay.variables;
  for (Watched& variable : variables) {
    const Span lent = variable.lent;
    if (!variable.is_written() && memcmp(lent.start, variable.before, lent.bytes()) == 0) continue;
    variable.saved =
        static_cast<char*>(memcpy(bench().buffer(lent.bytes()), lent.start, lent.bytes()));
  }
  load_inputs();
  bench().difference = {};
  feholdexcept(&bench().environment);
  is_lent = true;
}

void end_comparison() {
  if (!std::exchange(is_lent, false)) return;
  const Replay& replay = bench().replay;
  Difference& difference = bench().difference;
  const int rounding = fegetround();
  fesetround(FE_TONEAREST);
  if (difference.variable && is_as_sensitive(difference, bench().usual)) {
    count_not_compared(replay.site, "rounding alone changes its result as much as the device does");
  } else if (difference.variable) {
    if (rounding == FE_UPWARD) return run_again(FE_DOWNWARD);
    report_difference(replay.site, difference.text, difference.details);
  } else if ((difference = judge(replay)).variable) {
    if (!replay.rounding.by_library && !replay.rounding.by_order) {
      report_difference(replay.site, difference.text, difference.details);
    }
    // The region may magnify a legitimate difference in rounding.
    const Span span = difference.variable->span;
    bench().usual =
        static_cast<char*>(memcpy(bench().buffer(span.bytes()), span.start, span.bytes()));
    return run_again(FE_UPWARD);
  } else {
    long cost = 0;
    for (const Watched& variable : replay.variables) {
      if (variable.mapping) cost += std::max(variable.lent.bytes(), least_cost);
    }
    count_compared(replay.site, std::max(cost, least_cost));
  }
  restore_host();
  fesetenv(&bench().environment);
}

void not_compared(Directive& directive, const char* why) {
  if (!is_verifying) return;
  count_execution(directive.construct().site);
  count_not_compared(directive.construct().site, why);
}

}  // namespace accport

int accport_replays(void) { return accport::runtime::is_lent; }
