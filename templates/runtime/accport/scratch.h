// Private arrays whose size is known only at run time.
#pragma once

#include "accport/stop.h"
#include "accport/teams.h"
#include "accport/views.h"

namespace accport {

// An array for each thread. A kernel uses either own() or own_block().
template <class T>
struct ThreadScratch {
  T* data;
  long elements;

  ACCPORT_DEVICE long count() const { return elements; }

  // Interleaved, so that adjacent threads touch adjacent words.
  ACCPORT_DEVICE Sequence<T> own() const {
    return {data + detail::thread_in_grid(), detail::threads_in_grid()};
  }

  ACCPORT_DEVICE T* own_block() const { return data + detail::thread_in_grid() * elements; }
};

// An array for each team.
template <class T>
struct TeamScratch {
  T* data;  // null if it is in shared memory
  long elements;
  bool is_cached = false;
  unsigned shared_offset = 0;

  ACCPORT_DEVICE long count() const { return elements; }
  ACCPORT_DEVICE T* own() const {
    if (data) return data + detail::team_in_grid() * elements;
    return reinterpret_cast<T*>(detail::shared_memory() + shared_offset) + threadIdx.y * elements;
  }
};

// Shared memory for a block's Tally.
template <class T>
struct TallyRoom {
  unsigned elements, shared_offset = 0;
};

// Room for the automatic arrays of routines. Passed by value, so a return pops what was pushed.
struct Stack {
  char* top;
  long free_bytes;

  ACCPORT_DEVICE void start() { top += detail::thread_in_grid() * free_bytes; }

  template <class T>
  ACCPORT_BOTH T* push(long count, const char* name, const char* site) {
    if (count > free_bytes / long(sizeof(T))) {
      detail::halt("does not fit on the device thread's stack; raise ACCPORT_STACK_BYTES", name,
                   site, 1, true);
    }
    const long bytes = count < 0 ? 0 : (count * sizeof(T) + 15) / 16 * 16;
    T* const array = reinterpret_cast<T*>(top);
    top += bytes;
    free_bytes -= bytes;
    return array;
  }
};

}  // namespace accport
