// Follows which device memory was never written, and what the two copies last agreed on.
#include <algorithm>
#include <cstring>

#include "construct.h"
#include "verify.h"

namespace accport::runtime {

namespace {

template <class Visit>
void for_each_run(const Section& section, Visit visit) {
  section.for_each_plane([&](Plane plane) {
    for (long row = 0; row < plane.rows; row++) {
      visit(span_of(plane.start + row * plane.pitch, plane.run));
    }
  });
}

char* exchanged_at(Mapping& mapping, const char* host) {
  return mapping.exchanged.data() + (host - mapping.host.start);
}

// The device's bytes in the span of a transfer.
std::vector<char> values_on_device(Device& device, const Item& item) {
  const Span span = item.section.span();
  std::vector<char> values(span.bytes());
  quiesce(device);
  copy_unseen(device, values.data(), item.mapping->device_of(span.start), span.bytes());
  return values;
}

// What a transfer would change, whichever way it goes.
Runs unlike_the_host(const Item& item, const std::vector<char>& values, long unit) {
  Runs runs;
  for_each_run(item.section, [&](Span run) {
    add_differences(runs, run, run.start, &values[run.start - item.section.span().start], unit);
  });
  return runs;
}

Runs runs_of(const Section& section) {
  Runs runs;
  for_each_run(section, [&](Span run) { append(runs, run); });
  return runs;
}

void suspect_missing_wait(Construct& construct, const char* name) {
  if (construct.queue->is_synchronous()) return;
  construct.finish_copies |= suspect(Doubt::missing_wait, construct.site, name);
}

}  // namespace

long count_unwritten(unsigned word, const char* values, long bytes) {
  long count = 0;
  for (long at = 0; at + 4 <= bytes; at += 4) count += memcmp(values + at, &word, 4) == 0;
  return 4 * count;
}

void quiesce(Device& device) {
  device.flush_all();
  backend::synchronize_device();
}

void start_copy(Device& device, void* target, const void* source, long bytes) {
  backend::copy(target, source, bytes, device.queues()[0]->own_stream);
}

void finish_copies(Device& device) { backend::synchronize(device.queues()[0]->own_stream); }

void copy_unseen(Device& device, void* target, const void* source, long bytes) {
  start_copy(device, target, source, bytes);
  finish_copies(device);
}

void add_differences(Runs& runs, Span span, const char* a, const char* b, long unit) {
  const long stretch = 64 * unit;
  for (long first = 0; first < span.bytes(); first += stretch) {
    const long end = std::min(first + stretch, span.bytes());
    if (memcmp(a + first, b + first, end - first) == 0) continue;
    for (long at = first; at < end; at += unit) {
      const long bytes = std::min(unit, end - at);
      if (memcmp(a + at, b + at, bytes) != 0) append(runs, span_of(span.start + at, bytes));
    }
  }
}

void note_new_mapping(Device& device, Mapping& mapping, bool is_filled) {
  mapping.exchanged.assign(mapping.host.start, mapping.host.end);
  static std::atomic<unsigned> serial;
  const unsigned number = ++serial & 0xffff;
  const bool repairs = !is_filled && is_repaired(Doubt::unfilled, mapping.site, mapping.name);
  mapping.unwritten_word = is_filled || repairs ? 0 : unwritten_mark | number;
  mapping.guard_word = guard_mark | number;
  const auto fill = [&](char* target, long bytes, unsigned word) {
    const std::vector<unsigned> words(bytes / 4 + 1, word);
    copy_unseen(device, target, words.data(), bytes);
  };
  quiesce(device);
  fill(mapping.device - guard_bytes, guard_bytes, mapping.guard_word);
  fill(mapping.device + mapping.host.bytes(), guard_bytes, mapping.guard_word);
  if (mapping.unwritten_word) fill(mapping.device, mapping.host.bytes(), mapping.unwritten_word);
  if (repairs) copy_unseen(device, mapping.device, mapping.host.start, mapping.host.bytes());
  forget_uses(device, mapping.host);
}

void note_upload(Construct& construct, const Item& item, bool is_new) {
  Device& device = *construct.device;
  device.settle(item.section.span());
  if (could_race(construct)) {
    const Runs changed = is_new
                             ? runs_of(item.section)
                             : unlike_the_host(item, values_on_device(device, item), sizeof(float));
    check_races(construct, {item.name, runs_of(item.section), changed, false}, nullptr);
  }
  if (item.mapping->exchanged.empty()) return;
  for_each_run(item.section, [&](Span run) {
    memcpy(exchanged_at(*item.mapping, run.start), run.start, run.bytes());
    note_current(run);
  });
}

void note_delivery(Construct& construct, const char* name, Span host) {
  suspect_missing_wait(construct, name);
  note_current(host);
  if (!construct.queue->is_synchronous())
    note_outdated(Doubt::missing_wait, construct, name, {host});
}

void note_download(Construct& construct, const Item& item) {
  Mapping& mapping = *item.mapping;
  suspect_missing_wait(construct, item.name);
  if (could_race(construct)) {
    check_races(construct, {item.name, runs_of(item.section), {}, false}, nullptr);
  }
  if (mapping.exchanged.empty()) return;
  const std::vector<char> values = values_on_device(*construct.device, item);
  long unwritten = 0;
  for_each_run(item.section, [&](Span run) {
    const char* const source = &values[run.start - item.section.span().start];
    if (mapping.unwritten_word) {
      unwritten += count_unwritten(mapping.unwritten_word, source, run.bytes());
    }
    memcpy(exchanged_at(mapping, run.start), source, run.bytes());
    note_current(run);
  });
  if (watches_host(Doubt::missing_wait) && !construct.queue->is_synchronous() &&
      mapping.attachments.empty()) {
    // A read is seen by its first byte, which may be alike in two values that differ.
    note_outdated(Doubt::missing_wait, construct, item.name,
                  unlike_the_host(item, values, sizeof(double)));
  }
  if (!unwritten) return;
  suspect(Doubt::unfilled, mapping.site, mapping.name);
  report_warning(construct.site, "copyout", item.name,
                 formatted("'%s' is copied to the host, but %ld of its %ld bytes were never "
                           "written on the device",
                           item.name, unwritten, item.section.bytes()));
}

}  // namespace accport::runtime
