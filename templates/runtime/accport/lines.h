// Staging for threads that each sweep along their own line of an array, where adjacent steps are
// adjacent in memory and adjacent threads are far apart.
//
// A sweep goes in slices. A warp moves each thread's slice between the array and shared memory with
// all its lanes, so that every load and store is of adjacent elements.
#pragma once

#include "accport/launch.h"

namespace accport {

namespace detail {

constexpr int line_threads = 32;
// For the elements just before and after a slice. An odd row length spreads lanes over the banks.
constexpr int spare_slots = 5;

ACCPORT_BOTH constexpr int line_steps(int bytes_per_step) {
  return line_threads * (32 + spare_slots) * bytes_per_step <= most_shared_bytes ? 32 : 16;
}

// A thread's `count` elements, `stride` bytes apart in their array, and its `slots` for them.
template <class T>
struct Slice {
  T* elements;
  long stride;
  std::remove_const_t<T>* slots;
  int count;
};

template <class T>
ACCPORT_DEVICE T* bytes_on(T* element, long bytes) {
  using Byte = std::conditional_t<std::is_const_v<T>, const char, char>;
  return reinterpret_cast<T*>(reinterpret_cast<Byte*>(element) + bytes);
}

// The lanes of a warp that have reached a sweep together. On other targets each thread is alone.
class Helpers {
 public:
  // Also completes the loads that they have started.
  ACCPORT_DEVICE void meet() const {
#ifdef ACCPORT_CUDA_CODE
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.wait_all;" ::: "memory");
#endif
    __syncwarp(mask_);
#endif
  }

  // Between them, they call `move(element, slot)` for all their slices, which have one length.
  template <class T, class Move>
  ACCPORT_DEVICE void move_all(const Slice<T>& own, int pitch, Move move) const {
    for (int at = move_together(own, pitch, move); at < own.count; at++) {
      move(bytes_on(own.elements, at * own.stride), own.slots + at);
    }
  }

 private:
#ifdef ACCPORT_CUDA_CODE
  // Gives how much of each slice is done. The last few elements are left to their own threads, and
  // so is everything unless the lines are evenly spaced.
  template <class T, class Move>
  ACCPORT_DEVICE int move_together(const Slice<T>& own, int pitch, Move move) const {
    const int lane = thread_in_block(), low = __ffs(mask_) - 1, helpers = __popc(mask_);
    if (own.count < spare_slots || helpers == 1) return 0;
    const long start = reinterpret_cast<long>(own.elements);
    const long origin = __shfl_sync(mask_, start, low);
    const long spacing = __shfl_sync(mask_, start, __ffs(mask_ & (mask_ - 1)) - 1) - origin;
    const int rank = lane - low;
    if (!__all_sync(mask_, rank < helpers && start == origin + rank * spacing)) return 0;
    int done = 0;
    ACCPORT_NO_UNROLL
    for (; own.count - done >= spare_slots; done += helpers) {
      if (done + rank >= own.count) continue;
      T* element = bytes_on(own.elements, (done + rank) * own.stride - rank * spacing);
      auto* slot = own.slots + done + rank - rank * pitch;
      ACCPORT_UNROLL_A_LITTLE
      for (int row = 0; row < helpers; row++) {
        move(bytes_on(element, row * spacing), slot + row * pitch);
      }
    }
    return done;
  }

  unsigned mask_ = __activemask();
#else
  template <class T, class Move>
  ACCPORT_DEVICE int move_together(const Slice<T>&, int, Move) const {
    return 0;
  }
#endif
};

template <class T>
ACCPORT_DEVICE void start_load(T* slot, const T* element) {
#if defined(ACCPORT_CUDA_CODE) && __CUDA_ARCH__ >= 800
  constexpr int word = alignof(T) < 8 ? 4 : 8;
  const unsigned target = __cvta_generic_to_shared(slot);
  ACCPORT_UNROLL
  for (int at = 0; at < int(sizeof(T)); at += word) {
    asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"(target + at),
                 "l"(bytes_on(element, at)), "n"(word)
                 : "memory");
  }
#else
  *slot = *element;
#endif
}

}  // namespace detail

// What a sweep does with a line. `out` stores each element before it reads it.
enum class Flow { in, out, both };

// At step `i` a sweep touches elements from `i + Lowest` to `i + Highest`, and stores to
// `i + Stored`. `locate(i)` gives an element in the array.
template <Flow Way, int Lowest, int Highest, int Stored, class Locate>
class Line {
  using Element = std::remove_reference_t<decltype(std::declval<Locate>()(0))>;
  using T = std::remove_const_t<Element>;
  static_assert(Highest - Lowest < detail::spare_slots);

 public:
  ACCPORT_DEVICE explicit Line(Locate locate) : locate_(locate) {}

  ACCPORT_DEVICE T& operator[](long index) const { return slots_[int(index - first_)]; }

  ACCPORT_DEVICE void take_room(char*& room, int pitch) {
    slots_ = reinterpret_cast<T*>(room) + detail::thread_in_block() * pitch;
    pitch_ = pitch;
    room += detail::line_threads * pitch * sizeof(T);
  }

  // These two serve the steps from `low` to `high`.
  ACCPORT_DEVICE void load(const detail::Helpers& helpers, long low, long high) {
    long first = first_ = low + Lowest, last = high + Highest;
    if (Way == Flow::out && Lowest == Highest) return;
    if (Way == Flow::out && Stored == Highest) last = low + Stored - 1;
    if (Way == Flow::out && Stored == Lowest) first = high + Stored + 1;
    helpers.move_all(slice(first, last), pitch_,
                  [](Element* element, T* slot) { detail::start_load<T>(slot, element); });
  }
  ACCPORT_DEVICE void store(const detail::Helpers& helpers, long low, long high) const {
    if constexpr (Way != Flow::in) {
      helpers.move_all(slice(low + Stored, high + Stored), pitch_,
                    [](Element* element, T* slot) { *element = *slot; });
    }
  }

 private:
  ACCPORT_DEVICE detail::Slice<Element> slice(long first, long last) const {
    // A verifying build tests each subscript here. In any other, nothing is left of this loop.
    for (long index = first; index <= last; index++) (void)&locate_(index);
    Element* const start = &locate_(first);
    const long stride = last > first ? (&locate_(first + 1) - start) * long(sizeof(T)) : 0;
    return {start, stride, &(*this)[first], int(last - first + 1)};
  }

  Locate locate_;
  T* slots_ = nullptr;
  long first_ = 0;
  int pitch_ = 0;
};

template <Flow Way, int Lowest = 0, int Highest = 0, int Stored = 0, class Locate>
ACCPORT_DEVICE auto staged_line(Locate locate) {
  return Line<Way, Lowest, Highest, Stored, Locate>(locate);
}

// Calls `body(step)` for each of the steps, which go up or down by one and are the same for all
// threads. `Bytes` is the most that one step of any of the kernel's sweeps has in its lines.
template <int Bytes, class Body, class... Lines>
ACCPORT_DEVICE void along_lines(Range steps, Body body, Lines&... lines) {
  constexpr int most = detail::line_steps(Bytes);
  const detail::Helpers helpers = {};
  char* room = detail::shared_memory();
  (lines.take_room(room, most + detail::spare_slots), ...);
  for (long trip = 0; trip < steps.count; trip += most) {
    const int count = accport::min(steps.count - trip, long(most));
    const long first = steps.at(trip), last = steps.at(trip + count - 1);
    const long low = accport::min(first, last), high = accport::max(first, last);
    helpers.meet();
    (lines.load(helpers, low, high), ...);
    helpers.meet();
    ACCPORT_UNROLL_A_LITTLE
    for (int k = 0; k < count; k++) body(first + k * steps.step);
    helpers.meet();
    (lines.store(helpers, low, high), ...);
  }
  helpers.meet();
}

// Whether a nest with these trip counts gains from staging. Wavefronts of 64 are not provided for.
inline bool lines_pay([[maybe_unused]] long steps, [[maybe_unused]] long x,
                      [[maybe_unused]] long y = 1, [[maybe_unused]] long z = 1) {
#if defined(ACCPORT_HIP) || defined(ACCPORT_MULTICORE)
  return false;
#elif defined(ACCPORT_CPU)
  return double(steps) * x * y * z >= 1 << 10;
#else
  return steps >= 32 && x >= 16 && double(steps) * x * y * z >= 1 << 20;
#endif
}

// A launch for along_lines().
inline Launch with_lines(Launch launch, int bytes) {
  using namespace detail;
  launch.shared_bytes = line_threads * (line_steps(bytes) + spare_slots) * bytes;
  return launch.threads(line_threads);
}

}  // namespace accport
