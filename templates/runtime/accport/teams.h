// Teams of threads: how they share loops, wait for each other and pass values.
//
// In a teams() launch a team is part of a warp, or a block, or a column of blocks that all run at
// the same time.
#pragma once

#include "accport/loops.h"
#include "accport/stop.h"

namespace accport {

namespace detail {

ACCPORT_DEVICE unsigned team_in_grid() { return blockIdx.x * blockDim.y + threadIdx.y; }
ACCPORT_DEVICE unsigned lane_in_team() { return blockIdx.y * blockDim.x + threadIdx.x; }
ACCPORT_DEVICE unsigned team_size() { return gridDim.y * blockDim.x; }
ACCPORT_DEVICE bool team_fits_warp() { return blockDim.x <= warp_size(); }
ACCPORT_DEVICE bool team_spans_blocks() { return !multicore && gridDim.y > 1; }
ACCPORT_DEVICE Lanes team_lanes() { return {threadIdx.y * blockDim.x, blockDim.x}; }

// Where the blocks of wide teams meet. Only one such kernel runs on a device at a time.
struct Meetings {
  unsigned arrivals[most_meeting_blocks / 2];  // for each team
  unsigned long words[most_meeting_blocks];    // for each block
};
#ifdef ACCPORT_CPU
inline Meetings meetings;
#else
[[maybe_unused]] static __device__ Meetings meetings;
#endif

// Keeps nvcc from computing addresses ahead of the loops around a meeting, and holding registers.
ACCPORT_DEVICE unsigned read_here(unsigned value) {
#ifdef ACCPORT_CUDA_CODE
  asm volatile("" : "+r"(value));
#endif
  return value;
}

// One thread of each block calls. Together they add 2^31, so the counter needs no resetting.
static ACCPORT_DEVICE_CALL void wait_for_other_blocks() {
  constexpr unsigned turn = 1u << 31;
  unsigned* const arrivals = meetings.arrivals + read_here(blockIdx.x);
  const unsigned share = read_here(blockIdx.y) ? 1 : turn - (read_here(gridDim.y) - 1);
  __threadfence();
  const unsigned before = atomicAdd(arrivals, share);
  while (((load_fresh(arrivals) ^ before) & turn) == 0 && !is_stopping()) let_other_blocks_run();
  __threadfence();
}

}  // namespace detail

// This team's share of a loop; all its threads get the same iterations.
template <class... Bounds>
ACCPORT_DEVICE auto across_teams(Bounds... bounds) {
  return detail::share(detail::space_of(bounds...), detail::team_in_grid(), gridDim.x * blockDim.y);
}

// This thread's share of a loop that its team runs.
template <class... Bounds>
ACCPORT_DEVICE auto across_lanes(Bounds... bounds) {
  return detail::share(detail::space_of(bounds...), detail::lane_in_team(), detail::team_size());
}

ACCPORT_DEVICE bool is_leader() { return detail::lane_in_team() == 0; }
ACCPORT_DEVICE bool is_first_team() { return detail::team_in_grid() == 0; }

// Waits for the team's threads, and makes their writes visible to each other.
ACCPORT_DEVICE void team_barrier() {
  if (detail::team_fits_warp()) return detail::lanes_barrier(detail::team_lanes());
  __syncthreads();
  if (!detail::team_spans_blocks()) return;
  if (threadIdx.x == 0) detail::wait_for_other_blocks();
  __syncthreads();
}

namespace detail {

// The value that the first thread of the caller's block passes.
template <class T>
ACCPORT_DEVICE T from_first_thread(T value) {
  __shared__ unsigned char bytes[sizeof(T)];
  if (threadIdx.x == 0) __builtin_memcpy(bytes, &value, sizeof(T));
  __syncthreads();
  __builtin_memcpy(static_cast<void*>(&value), bytes, sizeof(T));
  __syncthreads();
  return value;
}

// The same for another block of a wide team. All the team's threads must call.
template <class T>
ACCPORT_DEVICE T from_block(T value, unsigned block) {
  unsigned long words[(sizeof(T) + 7) / 8] = {};
  unsigned long* const of_team = meetings.words + read_here(blockIdx.x) * gridDim.y;
  __builtin_memcpy(words, &value, sizeof(T));
  for (unsigned long& word : words) {
    if (threadIdx.x == 0) of_team[read_here(blockIdx.y)] = word;
    team_barrier();
    word = load_fresh(of_team + read_here(block));
    team_barrier();
  }
  __builtin_memcpy(static_cast<void*>(&value), words, sizeof(T));
  return value;
}

}  // namespace detail

// The value that the team's leader passes.
template <class T>
ACCPORT_DEVICE T from_leader(T value) {
  using namespace detail;
  if (team_fits_warp()) return value_from(team_lanes(), value, 0);
  return team_spans_blocks() ? from_block(value, 0) : from_first_thread(value);
}

}  // namespace accport
