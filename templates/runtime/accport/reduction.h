// Reductions over a team and over the grid. All combine values in a fixed order.
#pragma once

#include "accport/operators.h"
#include "accport/plan.h"
#include "accport/teams.h"
#include "accport/views.h"

namespace accport {

namespace detail {

// The first of `lanes` gets the total. `lane` is the caller's place among them.
template <class Op, class T>
ACCPORT_DEVICE T lanes_total(Lanes lanes, unsigned lane, T value) {
  if (lanes.count == warp_size()) {
    // The same sums for the first lane, in far fewer instructions.
    ACCPORT_UNROLL
    for (unsigned distance = 1; distance < warp_size(); distance *= 2) {
      value = Op::apply(value, value_from({lanes.first, warp_size()}, value, lane ^ distance));
    }
    return value;
  }
  for (unsigned distance = 1; distance < lanes.count; distance *= 2) {
    const bool paired = lane + distance < lanes.count;
    const T other = value_from(lanes, value, paired ? lane + distance : lane);
    if (paired) value = Op::apply(value, other);
  }
  return value;
}

// The block's first thread gets the total.
template <class Op, class T>
ACCPORT_DEVICE T block_total(T value) {
  __shared__ T warp_totals[block_threads / 32];
  const unsigned thread = thread_in_block(), threads = threads_in_block();
  const unsigned lane = thread % warp_size(), first = thread - lane;
  value = lanes_total<Op>({first, accport::min(warp_size(), threads - first)}, lane, value);
  if (lane == 0) warp_totals[thread / warp_size()] = value;
  __syncthreads();
  if (thread == 0) {
    for (unsigned warp = 1; warp * warp_size() < threads; warp++) {
      value = Op::apply(value, warp_totals[warp]);
    }
  }
  __syncthreads();
  return value;
}

// Every thread gets the total.
template <class Op, class T>
ACCPORT_DEVICE_CALL T large_team_total(T value) {
  // Each block of a wide team goes round again, with the totals of them all.
  ACCPORT_NO_UNROLL
  for (bool is_whole = !team_spans_blocks();; is_whole = true) {
    value = block_total<Op>(value);
    if (is_whole) return from_first_thread(value);
    value = from_block(value, threadIdx.x < gridDim.y ? threadIdx.x : 0);
    if (threadIdx.x >= gridDim.y) value = Op::template identity<T>();
  }
}

// True in the block that gets here last, which then sees what the others wrote before.
// Leaves the counter at 0 for the next launch.
ACCPORT_DEVICE bool is_last_block(unsigned* counter) {
  __shared__ bool last;
  if (thread_in_block() == 0) {
    __threadfence();
    last = atomicInc(counter, blocks_in_grid() - 1) == blocks_in_grid() - 1;
    if (last) __threadfence();
  }
  __syncthreads();
  return last;
}

// Tells a polling host that the kernel has done all its work.
ACCPORT_DEVICE void signal(const Completion& completion) {
  if (!completion.flag) return;
  __threadfence_system();
  *completion.flag = completion.ticket;
}

}  // namespace detail

// The total of the values that a team's threads pass. Each of them gets it.
template <class Op, class T>
ACCPORT_DEVICE T team_total(T value) {
  using namespace detail;
  if (team_fits_warp()) {
    return value_from(team_lanes(), lanes_total<Op>(team_lanes(), threadIdx.x, value), 0);
  }
  return large_team_total<Op>(value);
}

// A scalar reduction over the whole grid.
template <class Op, class T>
struct Reduction {
  T* result;
  T* block_totals;  // null if there is one block
  detail::Completion completion;
  T earlier;  // the variable's value before the kernel, if the host knew it
  bool knows_earlier;

  ACCPORT_DEVICE T identity() const { return Op::template identity<T>(); }

  // Every thread calls this once, after all its other work.
  ACCPORT_DEVICE void combine(T value) const {
    using namespace detail;
    const unsigned thread = thread_in_block(), blocks = blocks_in_grid();
    value = block_total<Op>(value);
    if (block_totals) {
      if (thread == 0) block_totals[block_in_grid()] = value;
      if (!completion.counter || !is_last_block(completion.counter)) return;
      value = identity();
      for (unsigned block = thread; block < blocks; block += threads_in_block()) {
        value = Op::apply(value, load_fresh(block_totals + block));
      }
      value = block_total<Op>(value);
    }
    if (thread == 0) {
      *result = Op::apply(knows_earlier ? earlier : *result, value);
      signal(completion);
    }
  }
};

// A reduction of an array over the whole grid. Each thread calls own() or combine(), once.
template <class Op, class T>
struct ArrayReduction {
  T* copies;
  long elements;

  ACCPORT_DEVICE T identity() const { return Op::template identity<T>(); }
  ACCPORT_DEVICE long count() const { return elements; }

  // This thread's copy, filled with the identity.
  ACCPORT_DEVICE Sequence<T> own() const {
    const Sequence<T> copy = storage();
    for (long i = 0; i < elements; i++) copy[i] = identity();
    return copy;
  }

  // Hands in a copy that the thread kept in a local array.
  ACCPORT_DEVICE void combine(const T* local) const {
    const Sequence<T> copy = storage();
    for (long i = 0; i < elements; i++) copy[i] = local[i];
  }

 private:
  ACCPORT_DEVICE Sequence<T> storage() const {
    return {copies + detail::thread_in_grid(), detail::threads_in_grid()};
  }
};

namespace detail {
namespace {
template <class Op, class T>
__global__ void __launch_bounds__(block_threads)
    finish_reduction(const T* block_totals, long blocks, Reduction<Op, T> reduction) {
  T total = reduction.identity();
  for (long block : along_x(0, blocks - 1)) total = Op::apply(total, block_totals[block]);
  reduction.combine(total);
}

template <class Op, class T>
__global__ void __launch_bounds__(block_threads)
    finish_array_reduction(T* result, const T* copies, long elements, long threads) {
  for (long i : across_teams(0, elements - 1)) {
    T total = Op::template identity<T>();
    for (long thread : across_lanes(0, threads - 1)) {
      total = Op::apply(total, copies[i * threads + thread]);
    }
    total = team_total<Op>(total);
    if (is_leader()) result[i] = Op::apply(result[i], total);
  }
}
}  // namespace
}  // namespace detail

}  // namespace accport
