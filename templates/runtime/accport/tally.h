// Atomic additions that a block gathers in shared memory, as in a histogram.
#pragma once

#include "accport/atomic.h"
#include "accport/launch.h"

namespace accport {

// Stands between a kernel and a variable to which it only adds. All threads of a block must make
// it and finish it. Elements that it has no room for are added to at once.
template <class T>
class Tally {
 public:
  ACCPORT_DEVICE Tally(void* variable, TallyRoom<T> room)
      : variable_(static_cast<Sum*>(variable)),
        sums_(reinterpret_cast<Sum*>(detail::shared_memory() + room.shared_offset)),
        count_(room.elements) {
    for (unsigned k = detail::thread_in_block(); k < count_; k += detail::threads_in_block()) {
      sums_[k] = nothing;
    }
    __syncthreads();
  }

  // Terms for the same element as the last one stay in a register.
  ACCPORT_DEVICE void add(T& element, detail::Same<T> term) {
    const unsigned long position = (Address(&element) - Address(variable_)) / sizeof(T);
    if (position >= count_) return void(atomic_add(element, term));
    if (position != held_position_) {
      put_down();
      held_position_ = position;
    }
    held_ += Sum(term);
  }

  ACCPORT_DEVICE void finish() {
    put_down();
    __syncthreads();
    for (unsigned k = detail::thread_in_block(); k < count_; k += detail::threads_in_block()) {
      if (is_something(sums_[k])) atomic_add(variable_[k], sums_[k]);
    }
  }

 private:
  using Address = unsigned long;
  // Part of a sum of integers may overflow where the whole does not.
  using Sum = typename std::conditional_t<std::is_integral_v<T>, std::make_unsigned<T>,
                                          std::common_type<T>>::type;
  // For reals this is -0, whose addition changes no bit.
  static constexpr Sum nothing = -Sum(0);

  ACCPORT_DEVICE static bool is_something(Sum sum) {
    const Sum pair[] = {sum, nothing};
    detail::WordOf<sizeof(T)> bits[2];
    __builtin_memcpy(bits, pair, sizeof bits);
    return bits[0] != bits[1];
  }

  ACCPORT_DEVICE void put_down() {
    if (!is_something(held_)) return;
    if (multicore) {
      sums_[held_position_] += held_;
    } else {
      atomic_add(sums_[held_position_], held_);
    }
    held_ = nothing;
  }

  Sum *variable_, *sums_;
  unsigned count_, held_position_ = 0;
  Sum held_ = nothing;
};

// Room for all of an array, if it is small and none of the `others` is another name for it.
template <class T, class... Others>
TallyRoom<T> tally_room(Directive& region, const void* array, const Others*... others) {
  const long count = region.elements_behind(static_cast<const T*>(array));
  const bool fits = count <= detail::most_tally_bytes / long(sizeof(T));
  return {fits && (region.disjoint(array, others) && ...) ? unsigned(count) : 0};
}

}  // namespace accport
