// The runtime's own threads. A few persistent ones share out copies and multicore kernels.
#pragma once

#include <semaphore.h>

namespace accport::runtime {

// Starts a thread that takes none of the program's signals. False if the system has no more.
bool start_thread(void* (*run)(void*), void* context);
void wait_on(sem_t& semaphore);
// Gives up after less than a second.
void wait_on(sem_t& semaphore, long nanoseconds);

// Calls `job(context, i)` for i from 0 to count - 1, on up to `count` threads, and waits for them.
void run_on_workers(int count, void (*job)(void*, int), void* context);

template <class Job>
void run_on_workers(int count, Job job) {
  run_on_workers(count, [](void* context, int i) { (*static_cast<Job*>(context))(i); }, &job);
}

}  // namespace accport::runtime
