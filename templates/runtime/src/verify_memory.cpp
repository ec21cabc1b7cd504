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

}  // namespace

long count_unwritten(unsigned word, const char* values, long bytes) {
  long count = 0;
  for (long at = 0; at + 4 <= bytes; at += 4) count += memcmp(values + at, &word, 4) == 0;
  return 4 * count;
}

void quiesce(Device& device) {
  for (Queue* queue : device.queues()) device.flush(*queue);
  backend::synchronize_device();
}

void copy_unseen(Device& device, void* target, const void* source, long bytes) {
  const backend::Stream stream = device.queues()[0]->own_stream;
  backend::copy(target, source, bytes, stream);
  backend::synchronize(stream);
}

void note_new_mapping(Device& device, Mapping& mapping, bool is_filled) {
  mapping.exchanged.assign(mapping.host.start, mapping.host.end);
  static std::atomic<unsigned> serial;
  const unsigned number = ++serial & 0xffff;
  mapping.unwritten_word = unwritten_mark | number;
  mapping.guard_word = guard_mark | number;
  const auto fill = [&](char* target, long bytes, unsigned word) {
    const std::vector<unsigned> words(bytes / 4 + 1, word);
    copy_unseen(device, target, words.data(), bytes);
  };
  quiesce(device);
  fill(mapping.device - guard_bytes, guard_bytes, mapping.guard_word);
  fill(mapping.device + mapping.host.bytes(), guard_bytes, mapping.guard_word);
  if (!is_filled) fill(mapping.device, mapping.host.bytes(), mapping.unwritten_word);
}

void note_upload(const Item& item) {
  if (item.mapping->exchanged.empty()) return;
  for_each_run(item.section, [&](Span run) {
    memcpy(exchanged_at(*item.mapping, run.start), run.start, run.bytes());
  });
}

void note_delivery(Construct& construct, const char* name) {
  if (construct.queue->is_synchronous()) return;
  construct.finish_copies |= suspect(Doubt::missing_wait, construct.site, name);
}

void note_download(Construct& construct, const Item& item) {
  Mapping& mapping = *item.mapping;
  note_delivery(construct, item.name);
  if (mapping.exchanged.empty()) return;
  const Span span = item.section.span();
  std::vector<char> values(span.bytes());
  quiesce(*construct.device);
  copy_unseen(*construct.device, values.data(), mapping.device_of(span.start), span.bytes());
  long unwritten = 0;
  for_each_run(item.section, [&](Span run) {
    const char* const source = values.data() + (run.start - span.start);
    unwritten += count_unwritten(mapping.unwritten_word, source, run.bytes());
    memcpy(exchanged_at(mapping, run.start), source, run.bytes());
  });
  if (!unwritten) return;
  report_warning(construct.site, item.name,
                 formatted("'%s' is copied to the host, but %ld of its %ld bytes were never "
                           "written on the device",
                           item.name, unwritten, item.section.bytes()));
}

}  // namespace accport::runtime
