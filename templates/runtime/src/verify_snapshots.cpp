// Reads what the device holds before and after a region, and looks for data mistakes in it.
#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "construct.h"
#include "failure.h"
#include "verify_watched.h"

namespace accport::runtime {

namespace {

// Copies from the device are several times faster into pinned memory.
constexpr long most_pinned_buffers = 1L << 30, least_buffer_block = 8 << 20;

// Blocks are kept, since fresh pages are slow.
struct Buffers {
  struct Block {
    char* start;
    long bytes, used;
    bool is_pinned;
  };

  std::vector<Block> blocks;
  long pinned_bytes = 0;
};

Buffers& buffers() {
  static auto& once = *new Buffers;
  return once;
}

char* exchanged_of(const Watched& variable) {
  Mapping* const mapping = variable.mapping;
  if (!mapping || mapping->exchanged.empty() || !variable.pointers.empty()) return nullptr;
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

char* start_reading(Device& device, const Watched& variable) {
  if (!variable.mapping) return copy_of(variable.span);
  char* const values = take_buffer(variable.span.bytes());
  start_copy(device, values, variable.mapping->device_of(variable.span.start),
             variable.span.bytes());
  return values;
}

void start_reading_guards(Device& device, const Mapping& mapping, char* both) {
  start_copy(device, both, mapping.device - guard_bytes, guard_bytes);
  start_copy(device, both + guard_bytes, mapping.device + mapping.host.bytes(), guard_bytes);
}

void use_host_pointers(const Watched& variable, char* values) {
  for (const Span slot : variable.pointers) {
    memcpy(values + (slot.start - variable.span.start), slot.start, slot.bytes());
  }
}

// Looks for elements that the host has changed since the two copies last agreed.
void check_device_copy(Construct& construct, Watched& variable) {
  char* const exchanged = exchanged_of(variable);
  if (!exchanged || !variable.is_read()) return;
  const Span span = variable.span;
  const long bytes = variable.element_bytes;
  bool is_stale = false, repairs = false, has_said = false;
  for_each_change(variable, span.start, exchanged, [&](long at) {
    char* const own = variable.before + at;
    if (memcmp(span.start + at, own, bytes) == 0) return;
    if (!std::exchange(is_stale, true)) {
      repairs = suspect(Doubt::stale_device, construct.site, variable.name);
      has_said = has_warned(construct.site, "stale", variable.mapping_name);
    }
    if (repairs) {
      memcpy(own, span.start + at, bytes);
      memcpy(exchanged + at, own, bytes);
      return;
    }
    // Where the device has changed it too, nobody knows which is the newer.
    const bool is_older =
        memcmp(own, exchanged + at, bytes) == 0 ||
        (variable.unwritten_word && count_unwritten(variable.unwritten_word, own, bytes));
    if (has_said || !is_older) return;
    if (!variable.newer) variable.newer = copy_of(span_of(variable.before, span.bytes()));
    memcpy(variable.newer + at, span.start + at, bytes);
  });
  if (!repairs) return;
  copy_unseen(*construct.device, variable.mapping->device_of(span.start), variable.before,
              span.bytes());
  variable.mapping->shadow.clear();
}

// The region has changed these runs on the device alone.
void check_host_copy(Construct& construct, const Watched& variable) {
  char* const exchanged = exchanged_of(variable);
  const Span span = variable.span;
  if (!exchanged || memcmp(variable.before, variable.after, span.bytes()) == 0) return;
  const bool repairs = suspect(Doubt::stale_host, construct.site, variable.name);
  if (!repairs && !watches_host(Doubt::stale_host)) return;
  Runs changed, outdated;
  for_each_change(variable, variable.before, variable.after, [&](long at) {
    const Span element = span_of(span.start + at, variable.element_bytes);
    append(changed, element);
    if (repairs) {
      memcpy(element.start, variable.after + at, element.bytes());
      memcpy(exchanged + at, variable.after + at, element.bytes());
    } else if (memcmp(element.start, variable.after + at, element.bytes()) != 0) {
      append(outdated, element);
    }
  });
  for (const Span run : changed) note_current(run);
  note_outdated(Doubt::stale_host, construct, variable.name, outdated);
}

void check_guards(const Replay& replay, const Watched& variable) {
  const char *const old = variable.guards, *const now = old + 2 * guard_bytes;
  if (memcmp(old, now, 2 * guard_bytes) == 0) return;
  const long at = std::mismatch(now, now + 2 * guard_bytes, old).first - now;
  const Span host = variable.mapping->host;
  report_write_outside(replay, variable,
                       (at < guard_bytes ? host.start : host.end) + (at - guard_bytes));
}

// The launcher may hold a scalar in any of three places.
char* read_scalar(Construct& construct, const Watched& variable) {
  char* const value = copy_of(span_of(variable.before, variable.span.bytes()));
  for (const VariableState& state : construct.variables) {
    if (state.host != variable.span.start || !state.changed) continue;
    if (state.own_is_current || state.slot_is_current) {
      const char* const own = construct.values.data() + state.offset;
      memcpy(value, state.own_is_current ? own : state.slot, state.bytes);
    } else {
      start_copy(*construct.device, value, state.cell, state.bytes);
    }
  }
  return value;
}

Footprint footprint_of(const Replay& replay, const Watched& variable) {
  Footprint footprint = {variable.name, {}, {}, replay.terms.has_atomics};
  const Span span = variable.span;
  if (variable.is_scalar && variable.is_read()) footprint.touched = {span};
  for (long at = 0; variable.touched && !variable.is_scalar && at < span.bytes();) {
    const auto next = [&](char flag) -> long {
      const void* const found = memchr(variable.touched + at, flag, span.bytes() - at);
      return at = found ? static_cast<const char*>(found) - variable.touched : span.bytes();
    };
    const long first = next(1);
    if (next(0) > first) footprint.touched.push_back({span.start + first, span.start + at});
  }
  if (variable.after) {
    // Two queues may each write their own member of one record.
    const auto& numbers = variable.layout->numbers;
    const long unit = numbers.size() == 1 ? numbers[0].part_bytes : 1;
    add_differences(footprint.changed, span, variable.before, variable.after, unit);
  }
  return footprint;
}

}  // namespace

char* take_buffer(long bytes) {
  bytes = (bytes + 64) & -64L;
  Buffers& all = buffers();
  auto block = std::find_if(all.blocks.begin(), all.blocks.end(),
                            [&](auto& next) { return next.bytes - next.used >= bytes; });
  if (block == all.blocks.end()) {
    const long size = std::max(bytes, least_buffer_block);
    void* start =
        all.pinned_bytes + size <= most_pinned_buffers ? backend::allocate_pinned(size) : nullptr;
    const bool is_pinned = start;
    all.pinned_bytes += is_pinned * size;
    if (!start) start = malloc(size);
    if (!start) fail("out of host memory: comparing this region needs %ld more bytes", size);
    block = all.blocks.insert(block, {static_cast<char*>(start), size, 0, is_pinned});
  }
  return block->start + std::exchange(block->used, block->used + bytes);
}

char* copy_of(Span span) {
  return static_cast<char*>(memcpy(take_buffer(span.bytes()), span.start, span.bytes()));
}

// Sizes that keep growing would leave behind blocks that nothing fits in.
void free_buffers() {
  Buffers& all = buffers();
  long spare = 0;
  auto kept = all.blocks.begin();
  for (Buffers::Block block : all.blocks) {
    if (block.used == 0) spare += block.bytes;
    if (block.used > 0 || spare <= most_pinned_buffers) {
      block.used = 0;
      *kept++ = block;
    } else if (block.is_pinned) {
      backend::release_pinned(block.start);
      all.pinned_bytes -= block.bytes;
    } else {
      free(block.start);
    }
  }
  all.blocks.erase(kept, all.blocks.end());
}

void read_before(Construct& construct, const std::vector<Watched*>& variables) {
  Device& device = *construct.device;
  bool copies = false;
  for (Watched* variable : variables) {
    const Mapping* const mapping = variable->mapping;
    variable->before = start_reading(device, *variable);
    if (!mapping) continue;
    copies = true;
    variable->unwritten_word = mapping->unwritten_word;
    variable->guard_word = mapping->guard_word;
    variable->mapping_site = mapping->site;
    variable->mapping_name = mapping->name;
    if (variable->is_scalar || !variable->is_written() || !mapping->guard) continue;
    start_reading_guards(device, *mapping, variable->guards = take_buffer(4 * guard_bytes));
  }
  if (copies) finish_copies(device);
  for (Watched* variable : variables) {
    use_host_pointers(*variable, variable->before);
    check_device_copy(construct, *variable);
  }
}

void read_after(Construct& construct, Replay& replay) {
  Device& device = *construct.device;
  const bool races = could_race(construct);
  for (Watched& variable : replay.variables) {
    if (variable.guards) {
      start_reading_guards(device, *variable.mapping, variable.guards + 2 * guard_bytes);
    }
    if (variable.is_compared() || (races && variable.watch == Watch::temporary)) {
      variable.after =
          variable.is_scalar ? read_scalar(construct, variable) : start_reading(device, variable);
    }
  }
  finish_copies(device);
  for (Watched& variable : replay.variables) {
    if (variable.guards) check_guards(replay, variable);
    if (variable.after) use_host_pointers(variable, variable.after);
    if (variable.is_compared()) check_host_copy(construct, variable);
    if (races && variable.mapping)
      check_races(construct, footprint_of(replay, variable), &variable);
  }
}

}  // namespace accport::runtime
