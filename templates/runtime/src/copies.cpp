// Moving mapped data, around the attached pointers in it.
#include <algorithm>
#include <cstring>

#include "construct.h"
#include "host_copy.h"
#include "verify.h"

namespace accport::runtime {

namespace {

constexpr long largest_shadowed = 4096;

bool can_shadow(const Mapping& mapping) {
  return mapping.host.bytes() <= largest_shadowed && !mapping.escaped &&
         mapping.attachments.empty();
}

template <class Visit>
void for_each_gap(const Mapping& mapping, Span run, Visit visit) {
  auto next = mapping.attachments.lower_bound(run.start);
  if (next != mapping.attachments.begin()) --next;
  for (; next != mapping.attachments.end() && next->first < run.end; ++next) {
    if (next->first > run.start) visit(plane_of({run.start, next->first}));
    run.start = std::max(run.start, next->first + sizeof(long) * next->second.words.size());
  }
  if (run.start < run.end) visit(plane_of(run));
}

template <class Visit>
void for_each_unattached(const Item& item, Visit visit) {
  item.section.for_each_plane([&](Plane plane) {
    if (item.mapping->attachments.empty()) return visit(plane);
    for (long row = 0; row < plane.rows; row++) {
      for_each_gap(*item.mapping, span_of(plane.start + row * plane.pitch, plane.run), visit);
    }
  });
}

void update_shadow(Mapping& mapping, const Section& section) {
  const Span span = section.span();
  if (!can_shadow(mapping) || !section.contiguous()) {
    mapping.shadow.clear();
  } else if (span.holds(mapping.host)) {
    mapping.shadow.assign(span.start, span.end);
  } else if (!mapping.shadow.empty()) {
    memcpy(mapping.shadow.data() + (span.start - mapping.host.start), span.start, span.bytes());
  }
}

}  // namespace

void Construct::upload(const Item& item, bool is_new) {
  Mapping& mapping = *item.mapping;
  count_transfer(true, item.name, item.section.bytes());
  device->use(*queue, mapping);
  if (is_verifying) note_upload(*this, item, is_new);
  if (is_new && mapping.storage == Storage::pinned) {
    device->settle(mapping.host);
    copy_on_host(mapping.device, mapping.host.start, mapping.host.bytes(), Reader::device);
  } else {
    for_each_unattached(
        item, [&](Plane plane) { device->upload(*queue, mapping.device_of(plane.start), plane); });
  }
  update_shadow(mapping, item.section);
}

void Construct::download(const Item& item) {
  Mapping& mapping = *item.mapping;
  count_transfer(false, item.name, item.section.bytes());
  device->use(*queue, mapping);
  if (is_verifying) note_download(*this, item);
  // The host can read pinned memory itself, if nothing will write it again.
  const bool direct = mapping.storage == Storage::pinned && mapping.ending;
  for_each_unattached(item, [&](Plane plane) {
    const char* const source = mapping.device_of(plane.start);
    if (direct && plane.rows == 1) {
      device->deliver(*queue, plane, source, shares_memory);
    } else {
      device->download(*queue, plane, source, shares_memory);
    }
  });
}

void Construct::read_device(void* result, Mapping& mapping, Span host) {
  if (mapping.shadow.empty()) {
    device->finish_users(mapping);
    Span source = host, target = span_of(result, host.bytes());
    std::vector<char> shadow = std::move(mapping.shadow);
    if (can_shadow(mapping)) {
      shadow.resize(mapping.host.bytes());
      source = mapping.host;
      target = span_of(shadow.data(), shadow.size());
    }
    device->download(*queue, plane_of(target), mapping.device_of(source.start));
    device->finish(*queue);
    mapping.shadow = std::move(shadow);
    if (mapping.shadow.empty()) return;
  }
  memcpy(result, mapping.shadow.data() + (host.start - mapping.host.start), host.bytes());
}

}  // namespace accport::runtime
