// The variables that declare directives have named.
#include <algorithm>
#include <cstddef>
#include <cstring>
#include <map>
#include <string>

#include "construct.h"
#include "failure.h"
#include "selection.h"

namespace accport {

using namespace runtime;

namespace {

// Keeps its own copy of what describes the variable.
struct Global {
  bool is_c;
  Descriptor descriptor;
  Data data;
  std::vector<accport_dimension> dimensions;
  long lower[15];

  HostData host_data() const { return is_c ? HostData(&data) : HostData(&descriptor); }
};

std::mutex globals_mutex;

std::map<std::string, Global, std::less<>>& globals() {
  static auto& once = *new std::map<std::string, Global, std::less<>>;
  return once;
}

void remember(const char* key, HostData data, const long* lower) {
  const std::lock_guard lock(globals_mutex);
  Global& global = globals()[key];
  global.is_c = data.c;
  global.descriptor = {};
  if (data.c) {
    global.data = *data.c;
    global.dimensions.assign(data.c->dimensions, data.c->dimensions + data.c->rank);
    global.data.dimensions = global.dimensions.data();
  } else if (const Descriptor* array = data.fortran) {
    memcpy(&global.descriptor, array, offsetof(Descriptor, dim) + array->rank * sizeof *array->dim);
    for (int d = 0; d < array->rank; d++) global.lower[d] = lower ? lower[d] : 1;
  }
}

Mapping* mapping_of(Device& device, HostData data) {
  Item item("", data, Action::none);
  locate_on_host(item);
  return item.extent == Extent::known ? device.table.holding(item.section.span()) : nullptr;
}

// False if a data construct still holds the mapping.
bool lets_go(Mapping* mapping) {
  if (!mapping || mapping->storage == Storage::program) return false;
  mapping->permanent = false;
  mapping->dynamic = 0;
  return mapping->is_unused();
}

void drop_set_aside(Device& device) {
  for (const Mapping& mapping : device.set_aside) device.release(mapping);
  device.set_aside.clear();
}

std::vector<Span> spans_of(const Construct& construct) {
  std::vector<Span> spans;
  for (const Item& item : construct.items) {
    if (item.extent == Extent::known) spans.push_back(item.section.span());
  }
  return spans;
}

bool is_same(Span a, Span b) { return a.holds(b) && b.holds(a); }

// The statement between watch() and follow() may be a call that has more of them.
thread_local std::vector<std::vector<Span>> watched;

void move_copies(Device& device, const std::vector<Span>& before, const std::vector<Span>& after,
                 bool may_return) {
  std::vector<Mapping>& aside = device.set_aside;
  for (Span old : before) {
    if (std::any_of(after.begin(), after.end(), [&](Span now) { return is_same(old, now); })) {
      continue;
    }
    Mapping* const mapping = device.table.holding(old);
    if (!lets_go(mapping)) continue;
    may_return ? aside.push_back(*mapping) : device.release(*mapping);
    device.table.erase(*mapping);
  }
  for (Span now : after) {
    if (device.table.overlapping(now)) continue;
    const auto kept = std::find_if(aside.rbegin(), aside.rend(),
                                   [&](const Mapping& old) { return is_same(old.host, now); });
    if (kept == aside.rend()) {
      drop_set_aside(device);
    } else {
      device.table.insert(now, kept->base, kept->device, kept->storage) = *kept;
      aside.erase(std::next(kept).base());
    }
  }
}

}  // namespace

void Directive::watch() {
  watched.push_back(spans_of(*construct_));
  for (Device* device : open_devices()) {
    const Session session(*device);
    for (Span span : watched.back()) device->settle(span);
  }
  reselect();
}

void Directive::follow() {
  for (Device* device : open_devices()) {
    const Session session(*device);
    move_copies(*device, watched.back(), spans_of(*construct_), !construct_->finalize);
  }
  watched.pop_back();
  reselect();
  enter_data();
}

void Directive::declare(const char* key, HostData data, const long* lower) {
  remember(key, data, lower);
  if (construct_->shares_memory) return;
  const Session device(construct_->start());
  // Linked data has no clause here, and comes and goes with the program's data directives.
  if (construct_->items.empty()) return;
  if (Mapping* mapping = mapping_of(*construct_->device, data)) mapping->permanent = true;
}

void Directive::undeclare(const char* key, HostData data) {
  for (Device* device : open_devices()) {
    const Session session(*device);
    Mapping* const mapping = mapping_of(*device, data);
    // The host memory is about to be freed.
    if (mapping) device->settle(mapping->host);
    if (lets_go(mapping)) device->remove(*mapping);
    drop_set_aside(*device);
  }
  reselect();
  const std::lock_guard lock(globals_mutex);
  globals().erase(key);
}

Registered Directive::registered(const char* key) {
  // Opening the device runs the hooks that declare.
  construct_->start();
  std::unique_lock lock(globals_mutex);
  const auto found = globals().find(key);
  if (found == globals().end()) {
    lock.unlock();
    fail("'%s' is used by device code, but is not allocated or has no declare directive", key);
  }
  const Global& global = found->second;
  void* const address =
      global.is_c ? const_cast<void*>(global.data.address) : global.descriptor.base_addr;
  return {global.host_data(), global.lower, address};
}

}  // namespace accport
