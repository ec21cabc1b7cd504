// The OpenACC routines that test and wait for queues.
#include <sched.h>

#include <algorithm>

#include "construct.h"
#include "failure.h"
#include "selection.h"
#include "verify.h"

namespace accport::runtime {

namespace {

constexpr long every_queue = -(1L << 40);

void wait_for_queues(const char* routine, long queue, long async, long device) {
  Directive directive(routine);
  directive.async(async);
  if (queue == every_queue) {
    directive.wait_device(device);
  } else {
    directive.wait(queue, device);
  }
  directive.run_waits();
}

bool test_queues(const char* routine, long queue, long number) {
  current_site = routine;
  Device* const device = device_if_open(number);
  if (!device) return true;
  if (is_verifying) pause_host_watch();
  bool finished = true;
  {
    const Session session(*device);
    if (queue == every_queue) {
      for (Queue* each : device->queues()) finished &= device->is_finished(*each);
    } else if (Queue* named = device->existing_queue(queue_id(queue))) {
      finished = device->is_finished(*named);
    }
  }
  reselect();
  if (is_verifying) {
    if (finished && queue == every_queue) note_wait_for_all(*device, acc_async_sync);
    if (finished && queue != every_queue) note_wait(*device, acc_async_sync, queue_id(queue));
    resume_host_watch();
  }
  return finished;
}

int wait_for_any(const char* routine, int count, const int* queues, long device) {
  const auto is_skipped = [](int queue) { return queue == acc_async_sync; };
  if (count <= 0 || std::all_of(queues, queues + count, is_skipped)) return -1;
  for (;; sched_yield()) {
    for (int i = 0; i < count; i++) {
      if (!is_skipped(queues[i]) && test_queues(routine, queues[i], device)) return i;
    }
  }
}

// Gives the queue another stream if `replacement` points to one.
void* expose_stream(const char* routine, int async, void* const* replacement) {
  current_site = routine;
  if (is_host_current()) return nullptr;
  const Session device(current_device());
  Queue& queue = device->queue(queue_id(async));
  if (replacement) {
    device->finish(queue);
    queue.stream = *replacement;
  }
  device->expose();
  queue.exposed = true;
  return queue.stream;
}

}  // namespace

}  // namespace accport::runtime

using namespace accport::runtime;
using accport::any_device;

int acc_async_test(int queue) { return test_queues(__func__, queue, any_device); }
int acc_async_test_device(int queue, int device) { return test_queues(__func__, queue, device); }
int acc_async_test_all(void) { return test_queues(__func__, every_queue, any_device); }
int acc_async_test_all_device(int device) { return test_queues(__func__, every_queue, device); }

void acc_wait(int queue) { wait_for_queues(__func__, queue, acc_async_sync, any_device); }
void acc_wait_device(int queue, int device) {
  wait_for_queues(__func__, queue, acc_async_sync, device);
}
void acc_wait_async(int queue, int async) { wait_for_queues(__func__, queue, async, any_device); }
void acc_wait_device_async(int queue, int async, int device) {
  wait_for_queues(__func__, queue, async, device);
}
void acc_wait_all(void) { wait_for_queues(__func__, every_queue, acc_async_sync, any_device); }
void acc_wait_all_device(int device) {
  wait_for_queues(__func__, every_queue, acc_async_sync, device);
}
void acc_wait_all_async(int async) { wait_for_queues(__func__, every_queue, async, any_device); }
void acc_wait_all_device_async(int async, int device) {
  wait_for_queues(__func__, every_queue, async, device);
}
void acc_async_wait(int queue) { acc_wait(queue); }
void acc_async_wait_all(void) { acc_wait_all(); }

int acc_wait_any(int count, int queues[]) {
  return wait_for_any(__func__, count, queues, any_device);
}
int acc_wait_any_device(int count, int queues[], int device) {
  return wait_for_any(__func__, count, queues, device);
}

void* acc_get_cuda_stream(int async) { return expose_stream(__func__, async, nullptr); }
void* acc_get_hip_stream(int async) { return expose_stream(__func__, async, nullptr); }
int acc_set_cuda_stream(int async, void* stream) {
  expose_stream(__func__, async, &stream);
  return 0;
}
int acc_set_hip_stream(int async, void* stream) { return acc_set_cuda_stream(async, stream); }
