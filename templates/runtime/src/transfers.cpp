// Copies between pageable host memory and the device. All go through pinned memory: small and
// strided ones share a launch, middling ones use the copy engine, and large ones are pipelined.
#include <algorithm>
#include <cstring>

#include "device.h"
#include "failure.h"
#include "host_copy.h"

namespace accport::runtime {

namespace {

constexpr long largest_batched = 64 << 10;
constexpr long smallest_bulk = 1 << 20;
// An asynchronous copy up to this size is staged whole, so that the host need not wait for it.
constexpr long largest_staged = 64 << 20;
constexpr long largest_packed = 2 << 20;
constexpr long largest_part = 16 << 20;
constexpr long larger_than_caches = 64 << 20;

// The bus is idle while the host copies the first part, or the last.
long part_bytes(long bytes) {
  long part = smallest_bulk;
  while (part < largest_part && 8 * part <= bytes) part *= 2;
  return part;
}

// Splits a plane into parts that suit one staging block each.
template <class Visit>
void for_each_part(Plane plane, Visit visit) {
  const long rows = plane.run > largest_batched ? 1 : largest_packed / plane.run;
  for (long row = 0; row < plane.rows; row += rows) {
    const long offset = row * plane.pitch;
    visit(Plane{plane.start + offset, plane.run, std::min(rows, plane.rows - row), plane.pitch},
          offset);
  }
}

void complete(const Delivery& delivery) {
  const Plane& plane = delivery.target;
  for (long row = 0; row < plane.rows; row++) {
    char* const target = plane.start + row * plane.pitch;
    const char* const source = delivery.source + row * plane.run;
    if (delivery.only_changes && memcmp(target, source, plane.run) == 0) continue;
    copy_on_host(target, source, plane.run, Reader::host_soon);
  }
}

Span target_of(const backend::Segment& segment) {
  return Plane{segment.target, segment.run, segment.rows, segment.target_pitch}.span();
}

Span source_of(const backend::Segment& segment) {
  return span_of(segment.source, (segment.rows - 1) * segment.source_pitch + segment.run);
}

}  // namespace

// The next of a few buffers that are used in turn, once the device is done with it.
Relay& Device::next_relay(long bytes) {
  Relay& relay = relays_[relay_turns_++ % relay_count];
  if (!relay.event) relay.event = backend::create_event(false);
  backend::wait_for(relay.event);
  if (relay.bytes < bytes) {
    if (relay.buffer) release_pinned(relay.buffer, relay.bytes, nullptr);
    relay.buffer = allocate_pinned(relay.bytes = bytes);
  }
  return relay;
}

void Device::pipeline_to_device(Queue& queue, char* device, Span host) {
  const long part = part_bytes(host.bytes());
  for (long offset = 0; offset < host.bytes(); offset += part) {
    const long bytes = std::min(part, host.bytes() - offset);
    const Relay& relay = next_relay(part);
    copy_on_host(relay.buffer, host.start + offset, bytes, Reader::device);
    backend::copy(device + offset, relay.buffer, bytes, enqueue(queue));
    backend::record(relay.event, queue.stream);
  }
}

void Device::pipeline_to_host(Queue& queue, const char* device, Span host) {
  const long part = part_bytes(host.bytes()), parts = (host.bytes() - 1) / part + 1;
  const auto bytes_of = [&](long i) { return std::min(part, host.bytes() - i * part); };
  const Reader reader = host.bytes() < larger_than_caches ? Reader::host_soon : Reader::host_later;
  const Relay* in_flight[relay_count];
  for (long asked = 0, taken = 0; taken < parts; taken++) {
    for (; asked < std::min(parts, taken + relay_count); asked++) {
      const Relay& relay = *(in_flight[asked % relay_count] = &next_relay(part));
      backend::copy(relay.buffer, device + asked * part, bytes_of(asked), enqueue(queue));
      backend::record(relay.event, queue.stream);
    }
    const Relay& relay = *in_flight[taken % relay_count];
    backend::wait_for(relay.event);
    copy_on_host(host.start + taken * part, relay.buffer, bytes_of(taken), reader);
  }
  finish(queue);
}

// False if the copy is not large. Otherwise the host's side of it is done.
bool Device::copy_in_bulk(Queue& queue, char* device, Span host, bool to_device) {
  const long bytes = host.bytes();
  if (bytes < smallest_bulk || (!queue.is_synchronous() && bytes <= largest_staged)) return false;
  settle(host);
  if (backend::is_pinned(host.start) && backend::is_pinned(host.end - 1)) {
    backend::copy(to_device ? device : host.start, to_device ? host.start : device, bytes,
                  enqueue(queue));
    finish(queue);
  } else if (to_device) {
    pipeline_to_device(queue, device, host);
  } else {
    pipeline_to_host(queue, device, host);
  }
  return true;
}

void Device::add_to_batch(Queue& queue, backend::Segment segment) {
  const Span target = target_of(segment), source = source_of(segment);
  const auto conflicts = [&](const backend::Segment& other) {
    return target_of(other).overlaps(target) || target_of(other).overlaps(source) ||
           source_of(other).overlaps(target);
  };
  if (queue.batch.size() == backend::most_segments ||
      std::any_of(queue.batch.begin(), queue.batch.end(), conflicts)) {
    flush(queue);
  }
  queue.batch.push_back(segment);
  stamp(queue);
}

void Device::upload(Queue& queue, char* target, Plane host) {
  settle(host.span());
  for_each_part(host, [&](Plane part, long offset) {
    if (part.rows == 1 && copy_in_bulk(queue, target + offset, part.span(), true)) return;
    const long bytes = part.run * part.rows;
    char* const staging = allocate_pinned(bytes);
    for (long row = 0; row < part.rows; row++) {
      copy_on_host(staging + row * part.run, part.start + row * part.pitch, part.run,
                   Reader::device);
    }
    if (part.run > largest_batched) {
      backend::copy(target + offset, staging, bytes, enqueue(queue));
    } else {
      add_to_batch(queue, {target + offset, staging, part.run, part.rows, part.pitch, part.run});
    }
    release_pinned(staging, bytes, &queue);
  });
}

void Device::download(Queue& queue, Plane host, const char* source, bool only_changes) {
  for_each_part(host, [&](Plane part, long offset) {
    char* const device = const_cast<char*>(source) + offset;
    if (part.rows == 1 && !only_changes && copy_in_bulk(queue, device, part.span(), false)) return;
    const long bytes = part.run * part.rows;
    char* const staging = allocate_pinned(bytes);
    if (part.run > largest_batched) {
      backend::copy(staging, device, bytes, enqueue(queue));
    } else {
      add_to_batch(queue, {staging, device, part.run, part.rows, part.run, part.pitch});
    }
    deliver(queue, part, staging, only_changes);
    release_pinned(staging, bytes, &queue);
  });
}

void Device::copy_on_device(Queue& queue, char* target, const char* source, long bytes) {
  if (bytes > largest_batched) {
    backend::copy(target, source, bytes, enqueue(queue));
  } else if (bytes > 0) {
    add_to_batch(queue, {target, source, bytes, 1, bytes, bytes});
  }
}

void Device::deliver(Queue& queue, Plane host, const char* source, bool only_changes) {
  deliveries_.push_back({host, source, &queue, queue.issued, only_changes});
  undelivered_bytes_ += host.run * host.rows;
  if (!queue.is_busy()) complete_deliveries();
  if (deliveries_.size() >= 1024 || undelivered_bytes_ > 4 * largest_staged) finish_all();
}

void Device::complete_deliveries() {
  auto kept = deliveries_.begin();
  for (const Delivery& delivery : deliveries_) {
    if (delivery.ticket > delivery.queue->finished) {
      *kept++ = delivery;
    } else {
      complete(delivery);
      undelivered_bytes_ -= delivery.target.run * delivery.target.rows;
    }
  }
  deliveries_.erase(kept, deliveries_.end());
}

void Device::settle(Span host) {
  for (;;) {
    const auto pending = std::find_if(deliveries_.begin(), deliveries_.end(), [&](auto& delivery) {
      return delivery.target.span().overlaps(host);
    });
    if (pending == deliveries_.end()) return;
    finish(*pending->queue);
  }
}

}  // namespace accport::runtime
