// A few persistent threads that share out large copies.
#pragma once

namespace accport::runtime {

// Calls `job(context, i)` for i from 0 to count - 1, each on its own thread, and waits for them.
void run_on_workers(int count, void (*job)(void*, int), void* context);

template <class Job>
void run_on_workers(int count, Job job) {
  run_on_workers(count, [](void* context, int i) { (*static_cast<Job*>(context))(i); }, &job);
}

}  // namespace accport::runtime
