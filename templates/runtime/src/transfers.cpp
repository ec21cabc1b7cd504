// Copies between pageable host memory and the device. All go through pinned memory: small and
// strided ones share a launch, middling ones use the copy engine, and large ones are pipelined.
#include <algorithm>
#include <atomic>
#include <cstring>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "device.h"
#include "failure.h"
#include "settings.h"
#include "workers.h"

namespace accport::runtime {

namespace {

constexpr long largest_batched = 64 << 10;
constexpr long smallest_bulk = 1 << 20;
// An asynchronous copy up to this size is staged whole, so that the host need not wait for it.
constexpr long largest_staged = 64 << 20;
constexpr long lane_bytes = 2 << 20;
constexpr long larger_than_caches = 64 << 20;

int threads_for(long bytes) { return std::clamp(bytes >> 18, 1L, settings().copy_threads); }

void copy_on_host(char* target, const char* source, long bytes) {
  if (bytes < smallest_bulk) {
    memcpy(target, source, bytes);
    return;
  }
  const int threads = threads_for(bytes);
  run_on_workers(threads, [&](int i) {
    const long start = bytes * i / threads, end = bytes * (i + 1) / threads;
    memcpy(target + start, source + start, end - start);
  });
}

// For data too large to stay in the caches: writes lines without first reading them.
void copy_past_caches(char* target, const char* source, long bytes) {
  long done = 0;
#ifdef __SSE2__
  constexpr long line = 64, word = sizeof(__m128i);
  done = std::min<long>(bytes, -reinterpret_cast<unsigned long>(target) % line);
  memcpy(target, source, done);
  const auto load = [&](long i) {
    return _mm_loadu_si128(reinterpret_cast<const __m128i*>(source + i));
  };
  for (; done + line <= bytes; done += line) {
    const __m128i a = load(done), b = load(done + word), c = load(done + 2 * word),
                  d = load(done + 3 * word);
    __m128i* const words = reinterpret_cast<__m128i*>(target + done);
    _mm_stream_si128(words, a);
    _mm_stream_si128(words + 1, b);
    _mm_stream_si128(words + 2, c);
    _mm_stream_si128(words + 3, d);
  }
  _mm_sfence();
#endif
  memcpy(target + done, source + done, bytes - done);
}

// Splits a plane into parts that suit one staging block each.
template <class Visit>
void for_each_part(Plane plane, Visit visit) {
  const long rows = plane.run > largest_batched ? 1 : lane_bytes / plane.run;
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
    copy_on_host(target, source, plane.run);
  }
}

// Hands out the chunks of one transfer to the threads that copy it.
struct Chunks {
  long total, size;
  std::atomic<long> next;

  bool take(long& offset, long& bytes) {
    offset = next.fetch_add(size);
    bytes = std::min(size, total - offset);
    return bytes > 0;
  }
};

void pipeline_to_device(Lane& lane, char* device, const char* host, Chunks& chunks) {
  long offset, bytes;
  for (int turn = 0; chunks.take(offset, bytes); turn++) {
    const int side = turn % 2;
    if (turn >= 2) backend::wait_for(lane.events[side]);
    memcpy(lane.buffers[side], host + offset, bytes);
    backend::copy(device + offset, lane.buffers[side], bytes, lane.stream);
    backend::record(lane.events[side], lane.stream);
  }
  backend::synchronize(lane.stream);
}

void pipeline_to_host(Lane& lane, const char* device, char* host, Chunks& chunks) {
  long offset[2], bytes[2] = {};
  int side = 0;
  do {
    if (chunks.take(offset[side], bytes[side])) {
      backend::copy(lane.buffers[side], device + offset[side], bytes[side], lane.stream);
      backend::record(lane.events[side], lane.stream);
    }
    side = !side;
    if (bytes[side] > 0) {
      backend::wait_for(lane.events[side]);
      if (chunks.total >= larger_than_caches) {
        copy_past_caches(host + offset[side], lane.buffers[side], bytes[side]);
      } else {
        memcpy(host + offset[side], lane.buffers[side], bytes[side]);
      }
    }
  } while (bytes[!side] > 0);
}

Span target_of(const backend::Segment& segment) {
  return Plane{segment.target, segment.run, segment.rows, segment.target_pitch}.span();
}

Span source_of(const backend::Segment& segment) {
  return span_of(segment.source, (segment.rows - 1) * segment.source_pitch + segment.run);
}

}  // namespace

Lane& Device::lane(int index) {
  if (index >= int(lanes_.size())) lanes_.resize(index + 1);
  Lane& lane = lanes_[index];
  if (!lane.stream) {
    lane.stream = backend::create_stream(true);
    lane.buffers[0] = allocate_pinned(2 * lane_bytes);
    lane.buffers[1] = lane.buffers[0] + lane_bytes;
    for (backend::Event& event : lane.events) event = backend::create_event(false);
  }
  return lane;
}

// Does the whole copy at once if it is large, and says whether it did.
bool Device::copy_in_bulk(Queue& queue, char* device, Span host, bool to_device) {
  const long bytes = host.bytes();
  if (bytes < smallest_bulk || (!queue.is_synchronous() && bytes <= largest_staged)) return false;
  settle(host);
  if (backend::is_pinned(host.start) && backend::is_pinned(host.end - 1)) {
    backend::copy(to_device ? device : host.start, to_device ? host.start : device, bytes,
                  enqueue(queue));
    finish(queue);
    return true;
  }
  // The event also waits for what libraries have put on the default stream.
  backend::record(queue.event, enqueue(queue));
  finish(queue);
  const int threads = threads_for(bytes);
  for (int i = 0; i < threads; i++) lane(i);
  Chunks chunks{bytes, std::clamp(bytes / threads / 2 & -4096L, 256L << 10, lane_bytes), {0}};
  const char* const site = current_site;
  run_on_workers(threads, [&](int i) {
    current_site = site;
    backend::select(number);
    if (to_device) {
      pipeline_to_device(lanes_[i], device, host.start, chunks);
    } else {
      pipeline_to_host(lanes_[i], device, host.start, chunks);
    }
  });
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
      copy_on_host(staging + row * part.run, part.start + row * part.pitch, part.run);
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
