// Asking early for the elements that a sequential loop will load. None of this changes a result,
// and it does something only on CUDA.
#pragma once

#include "accport/platform.h"

namespace accport {

namespace detail {

#ifdef ACCPORT_CUDA_CODE
// Only the test keeps this alive. Were it volatile, no value could stay in a register across it.
ACCPORT_DEVICE void fetch_far(const void* address) {
  int zero;
  asm("prefetch.global.L2 [%1]; mov.s32 %0, 0;" : "=r"(zero) : "l"(address));
  if (zero) __trap();
}
#else
ACCPORT_DEVICE void fetch_far(const void*) {}
#endif

#if defined(ACCPORT_CUDA) && defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
// The prefetch instruction stops at the second-level cache. A copy that nobody reads fills the
// first.
template <int Count>
ACCPORT_DEVICE void fetch_near(const void* address, int number) {
  __shared__ int unread[Count][block_threads];
  const unsigned target = __cvta_generic_to_shared(&unread[number][thread_in_block()]);
  const unsigned long word = reinterpret_cast<unsigned long>(address) & ~3ul;
  asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(target), "l"(word));
}
ACCPORT_DEVICE void finish_fetches() { asm volatile("cp.async.wait_all;"); }
#else
template <int Count>
ACCPORT_DEVICE void fetch_near(const void* address, int) {
  fetch_far(address);
}
ACCPORT_DEVICE void finish_fetches() {}
#endif

}  // namespace detail

// Whether the loop will reach `index + distance`, and the kernel has too few threads to hide the
// latency of memory, but too many elements for them to be in the cache already.
ACCPORT_DEVICE bool looks_ahead(long index, long distance, long first, long last) {
  constexpr long few_threads = 1 << 16, many_elements = 1 << 20;
  const long threads = detail::threads_in_grid(), length = distance > 0 ? last - first : first - last;
  const bool is_reached = distance > 0 ? index + distance <= last : index + distance >= last;
  return !multicore & (threads <= few_threads) & (threads * length >= many_elements) & is_reached;
}

template <class... Elements>
ACCPORT_DEVICE void prefetch(const Elements&... elements) {
  (detail::fetch_far(&elements), ...);
}

// The same for the very next iteration's, which are brought closer.
template <class... Elements>
ACCPORT_DEVICE void prefetch_next(const Elements&... elements) {
  int number = 0;
  detail::finish_fetches();
  (detail::fetch_near<sizeof...(Elements)>(&elements, number++), ...);
}

// Follows the last prefetch_next(), which must not outlast its block.
ACCPORT_DEVICE void finish_prefetches() { detail::finish_fetches(); }

}  // namespace accport
