#include "construct.h"

#include <pthread.h>

#include "failure.h"
#include "selection.h"
#include "settings.h"
#include "verify.h"

namespace accport::runtime {

namespace {

struct ThreadState {
  std::vector<Construct*> spare, data_stack;
};

// Not a thread_local object, which would be gone before the program's exit handlers run.
ThreadState& thread_state() {
  static __thread ThreadState* state;
  if (!state) {
    static const pthread_key_t key = [] {
      pthread_key_t made;
      pthread_key_create(&made, [](void*) {
        for (Construct* construct : state->spare) delete construct;
        delete std::exchange(state, nullptr);
      });
      return made;
    }();
    pthread_setspecific(key, state = new ThreadState);
  }
  return *state;
}

}  // namespace

std::vector<Construct*>& Construct::data_stack() { return thread_state().data_stack; }

Construct* Construct::acquire(const char* site) {
  current_site = site;
  std::vector<Construct*>& spare = thread_state().spare;
  if (spare.empty()) spare.push_back(new Construct);
  Construct& construct = *spare.back();
  spare.pop_back();
  construct.site = site;
  construct.queue_id = acc_async_sync;
  construct.finalize = construct.if_present = construct.finish_copies = false;
  construct.has_launched = false;
  construct.shares_memory = is_host_current();
  construct.device = nullptr;
  construct.queue = nullptr;
  construct.usage = {};
  construct.bytes_in = construct.bytes_out = 0;
  return &construct;
}

void Construct::recycle() {
  if (usage.calls) {
    usage.seconds += seconds_now();
    add_to_report(site, usage);
  }
  waits.clear();
  items.clear();
  streamed.clear();
  attached.clear();
  grants.clear();
  variables.clear();
  values.clear();
  thread_state().spare.push_back(this);
}

Item& Construct::add(const char* name, HostData data, Action action) {
  locate_on_host(items.emplace_back(name, data, action));
  return items.back();
}

SelectedDevice Construct::start() {
  current_site = site;
  if (device) return {*device};
  device = &current_device();
  if (settings().time) usage = {1, 0, 0, 0, -seconds_now(), 0, 0, {}};
  if (shares_memory) queue_id = acc_async_sync;
  {
    const Session session(*device);
    queue = &device->queue(queue_id);
    if (!queue->is_synchronous()) device->begin_asynchronous();
  }
  run_waits();
  return {*device};
}

void Construct::run_waits() {
  for (const Wait& wait : waits) {
    Device* const other = device_if_open(wait.device);
    if (!other) continue;
    const Session session(*other);
    const auto wait_for = [&](Queue& earlier) {
      if (other == device && !queue->is_synchronous()) {
        other->order_after(*queue, earlier);
      } else {
        other->finish(earlier, true);
      }
    };
    if (is_verifying) {
      const long later = other == device ? queue_id : long(acc_async_sync);
      wait.all ? note_wait_for_all(*other, later) : note_wait(*other, later, wait.queue);
    }
    if (wait.all) {
      for (unsigned long i = 0; i < other->queues().size(); i++) wait_for(*other->queues()[i]);
    } else if (Queue* earlier = other->existing_queue(wait.queue)) {
      wait_for(*earlier);
    }
    if (other != device) backend::select(device->number);
  }
}

void Construct::complete() {
  if (queue->is_synchronous() || (finish_copies && bytes_out)) {
    device->finish(*queue, true);
  } else {
    device->end_asynchronous(*queue);
  }
}

void Construct::complete_transfers() {
  if (queue->is_synchronous() && bytes_out == 0 && queue->is_busy()) {
    device->finish_uploads(bytes_in);
  } else {
    complete();
  }
  bytes_in = bytes_out = 0;
}

char* Construct::allocate_temporary(long bytes, const char* what) {
  char* const address = device->allocate(bytes, queue);
  if (!address) device->fail_to_allocate(what, bytes);
  temporaries.push_back(span_of(address, bytes));
  return address;
}

void Construct::count_transfer(bool to_device, const char* name, long bytes) {
  (to_device ? bytes_in : bytes_out) += bytes;
  (to_device ? usage.bytes_in : usage.bytes_out) += bytes;
  if (settings().notify_transfers) {
    notify_transfer(site, device->number, queue_id, to_device, name, bytes);
  }
}

}  // namespace accport::runtime
