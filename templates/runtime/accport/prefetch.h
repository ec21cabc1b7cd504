// Asking early for the elements that a later iteration of a sequential loop will load.
#pragma once

#include "accport/platform.h"

namespace accport {

namespace detail {

#if defined(ACCPORT_CUDA) && defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
// The prefetch instruction stops at the second-level cache. A copy that nobody reads fills the
// first.
ACCPORT_DEVICE void fetch_line(const void* address) {
  __shared__ int unread[block_threads];
  const unsigned target = __cvta_generic_to_shared(unread + thread_in_block());
  const unsigned long word = reinterpret_cast<unsigned long>(address) & ~3ul;
  asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(target), "l"(word));
}
// No copy may outlast its block.
ACCPORT_DEVICE void finish_fetches() { asm volatile("cp.async.wait_all;"); }
#else
ACCPORT_DEVICE void fetch_line([[maybe_unused]] const void* address) {
#if defined(ACCPORT_CUDA) && defined(__CUDA_ARCH__)
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
#endif
}
ACCPORT_DEVICE void finish_fetches() {}
#endif

}  // namespace detail

// Whether the loop will reach `index + distance`, and the kernel has too few threads to hide the
// latency of memory. Every iteration must ask.
ACCPORT_DEVICE bool looks_ahead(long index, long distance, long last) {
  constexpr long few_threads = 1 << 16;
  if (multicore || detail::threads_in_grid() > few_threads) return false;
  const bool is_reached = distance > 0 ? index + distance <= last : index + distance >= last;
  if (!is_reached) detail::finish_fetches();
  return is_reached;
}

template <class... Elements>
ACCPORT_DEVICE void prefetch(const Elements&... elements) {
  (detail::fetch_line(&elements), ...);
}

}  // namespace accport
