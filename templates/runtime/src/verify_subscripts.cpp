// Gives checked subscripts their table of device memory, and reports what they have found.
#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <mutex>

#include "construct.h"
#include "verify_watched.h"

namespace accport::runtime {

namespace {

using detail::BadSubscript;

struct DeviceChecks {
  detail::Checks* checks;
  detail::CheckLog* log;
  int reported;
};

struct Checker {
  std::recursive_mutex mutex;
  std::map<const Device*, DeviceChecks> devices;
  std::atomic<bool> host_has_printed{false};

  // While a region is compared.
  const Replay* replay = nullptr;
  Span block = {};                       // the table, and then the flags
  std::map<const Mapping*, long> flags;  // where each mapping's start in the block
};

Checker& checker() {
  static auto& once = *new Checker;
  return once;
}

std::string outside_bounds(const BadSubscript& bad) {
  if (bad.kind == BadSubscript::Kind::c_bounds) {
    return formatted("subscript %ld of '%s' is out of bounds: the last is %ld", bad.subscripts[0],
                     bad.name, bad.extents[0] - 1);
  }
  std::string element, bounds;
  for (int d = 0; d < bad.rank; d++) {
    const char* const comma = d ? ", " : "";
    element += comma + std::to_string(bad.subscripts[d]);
    bounds += comma + std::to_string(bad.lowers[d]) + ":" +
              (bad.extents[d] < 0 ? "*" : std::to_string(bad.lowers[d] + bad.extents[d] - 1));
  }
  return formatted("%s(%s) is out of bounds: '%s' has the bounds (%s)", bad.name, element.c_str(),
                   bad.name, bounds.c_str());
}

std::string outside_data(const BadSubscript& bad) {
  const Watched* owner = nullptr;
  for (const Watched& variable : checker().replay->variables) {
    if (!variable.mapping || variable.mapping->device != bad.reach_start) continue;
    if (!owner || strcmp(variable.name, bad.name) == 0) owner = &variable;
  }
  const char* const host = owner->mapping->host.start + (bad.address - bad.reach_start);
  return formatted("%s is out of bounds: %s", owner->designator(host).c_str(),
                   owner->part_on_device().c_str());
}

void report_bad(const BadSubscript& bad) {
  using Kind = BadSubscript::Kind;
  const bool is_address = bad.kind == Kind::near_data || bad.kind == Kind::far_from_data;
  report_mistake(bad.site, "subscript", bad.name,
                 is_address ? outside_data(bad) : outside_bounds(bad));
  if (bad.kind == Kind::far_from_data) report_difference(bad.site, outside_data(bad), {});
}

// A Fortran array that is whole on the device is safe within its bounds.
bool could_leave_its_data(const Watched& variable) {
  if (!variable.mapping || variable.is_scalar) return false;
  if (!variable.is_fortran || !variable.span.holds(variable.elements.span())) return true;
  return !variable.axes.empty() && labs(variable.axes.back().extent) == 1;
}

// The subscripts of a private subarray start outside it, perhaps in other data.
bool has_private_arrays(const Construct& construct, const Replay& replay) {
  const auto is_temporary = [](const Construct::Grant& grant) { return !grant.mapping; };
  const auto is_own = [](const Watched& variable) {
    return variable.watch == Watch::copy && !variable.is_scalar;
  };
  return std::any_of(construct.grants.begin(), construct.grants.end(), is_temporary) ||
         std::any_of(replay.variables.begin(), replay.variables.end(), is_own);
}

void set_table(Device& device, const detail::Checks::Table& table) {
  const std::lock_guard lock(checker().mutex);
  detail::host_checks = checker().devices[&device].checks;
  copy_unseen(device, &detail::host_checks->table, &table, sizeof table);
}

detail::CheckLog& log_of(const Device& device) {
  const std::lock_guard lock(checker().mutex);
  return *checker().devices[&device].log;
}

}  // namespace

detail::Checks* open_checks(Device& device) {
  detail::Checks first = {};
  first.log = reinterpret_cast<detail::CheckLog*>(device.allocate_pinned(sizeof *first.log));
  *first.log = {};
  auto* const checks = reinterpret_cast<detail::Checks*>(device.allocate(sizeof first, nullptr));
  if (!checks) device.fail_to_allocate("the runtime", sizeof first);
  copy_unseen(device, checks, &first, sizeof first);
  const std::lock_guard lock(checker().mutex);
  // Made now, this runs before the driver's own handler takes the log away.
  atexit(detail::report_bad_subscripts);
  checker().devices[&device] = {checks, first.log, 0};
  return detail::host_checks = checks;
}

void close_checks(Device& device) {
  detail::report_bad_subscripts();
  const std::lock_guard lock(checker().mutex);
  auto& devices = checker().devices;
  devices.erase(&device);
  detail::host_checks = devices.empty() ? nullptr : devices.begin()->second.checks;
}

void begin_checks(Construct& construct, Replay& replay) {
  Device& device = *construct.device;
  checker().host_has_printed = false;
  log_of(device).has_printed = 0;
  const bool races = could_race(construct);
  const auto& variables = replay.variables;
  if (!races && std::none_of(variables.begin(), variables.end(), could_leave_its_data)) return;

  std::vector<detail::Reach> reaches, shifted;
  std::map<const Mapping*, long>& flags = checker().flags;
  flags.clear();
  for (const Watched& variable : variables) {
    const Mapping* const mapping = variable.mapping;
    if (!mapping) continue;
    const Span span = span_of(mapping->device, mapping->host.bytes());
    char* const base = variable.bases.begin()->first;
    const detail::Reach reach = {span.start, span.end, mapping->device_of(base), nullptr};
    if (flags.emplace(mapping, 0).second) reaches.push_back(reach);
    if (!mapping->host.holds(span_of(base, 1))) shifted.push_back(reach);
  }
  if (reaches.empty()) return;
  const long table_bytes = (reaches.size() + shifted.size()) * sizeof(detail::Reach);
  long bytes = table_bytes;
  for (auto& [mapping, start] : flags) {
    start = std::exchange(bytes, bytes + races * mapping->host.bytes());
  }
  char* const block = device.allocate(bytes, nullptr);
  if (!block) device.fail_to_allocate("checking subscripts", bytes);
  checker().block = span_of(block, bytes);
  checker().replay = &replay;

  std::map<const char*, long> by_address;
  for (const auto& [mapping, start] : flags) by_address[mapping->device] = start;
  for (auto& reach : reaches) reach.touched = races ? block + by_address[reach.start] : nullptr;
  std::sort(reaches.begin(), reaches.end(), [](auto& a, auto& b) { return a.start < b.start; });
  const int count = reaches.size();
  reaches.insert(reaches.end(), shifted.begin(), shifted.end());
  if (races) backend::zero(block, bytes, device.queues()[0]->own_stream);
  copy_unseen(device, block, reaches.data(), table_bytes);
  set_table(device, {reinterpret_cast<detail::Reach*>(block), count, int(shifted.size()),
                     replay.runs_statements() && !has_private_arrays(construct, replay)});
}

bool end_checks(Construct& construct, Replay& replay) {
  Device& device = *construct.device;
  detail::report_bad_subscripts();
  if (std::exchange(checker().replay, nullptr)) {
    const Span block = checker().block;
    if (could_race(construct)) {
      char* const copy = take_buffer(block.bytes());
      start_copy(device, copy, block.start, block.bytes());
      for (Watched& variable : replay.variables) {
        if (!variable.mapping) continue;
        variable.touched = copy + checker().flags[variable.mapping] +
                           (variable.span.start - variable.mapping->host.start);
      }
    }
    set_table(device, {});
    device.release(block.start, block.bytes(), nullptr);
  }
  return checker().host_has_printed || log_of(device).has_printed;
}

}  // namespace accport::runtime

namespace accport::detail {

Checks* host_checks;

void report_bad_subscripts() {
  const std::lock_guard lock(runtime::checker().mutex);
  for (auto& [device, own] : runtime::checker().devices) {
    while (own.reported < most_bad_subscripts &&
           __atomic_load_n(&own.log->bad[own.reported].is_written, __ATOMIC_ACQUIRE)) {
      runtime::report_bad(own.log->bad[own.reported++]);
    }
  }
}

void note_printing() { runtime::checker().host_has_printed = true; }

}  // namespace accport::detail
