#include <algorithm>
#include <atomic>

#include "device.h"
#include "failure.h"

namespace accport::runtime {

namespace {

// Further async arguments share streams, which is safe: it only adds order.
constexpr unsigned long most_queues = 64;
constexpr long most_chained_threads = 1 << 20;

}  // namespace

Queue* Device::existing_queue(long id) {
  const auto found = queues_by_id_.find(id);
  return found == queues_by_id_.end() ? nullptr : found->second;
}

Queue& Device::queue(long id) {
  if (id == acc_async_sync && !queues_.empty()) return *queues_[0];
  Queue*& queue = queues_by_id_[id];
  if (queue) return *queue;
  if (queues_.size() == most_queues) return *(queue = queues_[1 + id % (most_queues - 1)]);
  Queue* const made = new Queue;
  made->stream = made->own_stream = backend::create_stream(false);
  made->event = backend::create_event(false);
  made->bit = queues_.empty() ? 0 : 1ul << queues_.size();
  const long counter_bytes = completion_words * sizeof *made->counters;
  made->counters = reinterpret_cast<unsigned*>(allocate(counter_bytes, nullptr));
  if (!made->counters) fail_to_allocate("a queue", counter_bytes);
  backend::zero(made->counters, counter_bytes, made->stream);
  backend::synchronize(made->stream);
  made->flags = reinterpret_cast<unsigned long*>(allocate_pinned(completion_words * sizeof(long)));
  std::fill_n(made->flags, completion_words, 0);
  queues_.push_back(made);
  return *(queue = made);
}

Ticket Device::stamp(Queue& queue) {
  if (!queue.is_busy()) queue.finished = clock_;
  return queue.issued = ++clock_;
}

backend::Stream Device::enqueue(Queue& queue) {
  flush(queue);
  stamp(queue);
  return queue.stream;
}

void Device::add_to_chain(Queue& queue, const char* site, const backend::KernelCall& call) {
  if (!queue.batch.empty()) flush(queue);
  stamp(queue);
  queue.chain.add(site, call);
  // A large kernel hides the cost of the launches behind it.
  if (queue.chain.is_full() || call.geometry.threads() > most_chained_threads) flush(queue);
}

void Device::flush(Queue& queue) { launch_waiting(queue, false); }

void Device::flush_all() {
  for (Queue* queue : queues_) flush(*queue);
}

void Device::launch_waiting(Queue& queue, bool with_signal) {
  queue.chain.launch(queue.stream);
  if (queue.batch.empty()) return;
  detail::Completion completion = {queue.counters, nullptr, 0};
  if (with_signal) {
    completion = {queue.counters, queue.flags, ++queue.signals};
    queue.signal = {queue.issued, 0, 1, completion.ticket};
  }
  backend::copy_segments(queue.batch.data(), queue.batch.size(), completion, queue.stream);
  queue.batch.clear();
}

// Watching a flag ends a wait sooner than asking the driver. A kernel that fails never sets it,
// so this gives up after about a millisecond.
bool Device::poll(Queue& queue, Queue::Signal signal) {
  long patience = 1 << 21;
  for (int flag = signal.first; flag < signal.first + signal.count; flag++) {
    while (queue.flags[flag] < signal.value) {
      if (--patience == 0) return false;
    }
  }
  std::atomic_thread_fence(std::memory_order_acquire);
  return true;
}

bool Device::request_signal(Queue& queue) {
  launch_waiting(queue, backend::traits.polls);
  if (backend::traits.polls && queue.signal.ticket != queue.issued && !queue.exposed &&
      backend::store_when_done(queue.flags, queue.signals + 1, queue.stream)) {
    queue.signal = {queue.issued, 0, 1, ++queue.signals};
  }
  return queue.signal.ticket == queue.issued && !queue.exposed;
}

void Device::finish(Queue& queue, bool yield) {
  if (!queue.is_busy() && !queue.exposed) return;
  const bool signals = request_signal(queue);
  const Ticket ticket = clock_;
  const Queue::Signal signal = queue.signal;
  const backend::Stream stream = queue.stream;
  if (yield) mutex.unlock();
  if (!signals || !poll(queue, signal)) backend::synchronize(stream);
  if (yield) mutex.lock();
  retire(queue, ticket);
}

// Only the runtime's own work can tell whether these bytes have arrived, unless the program has
// device addresses. So they stay in the batch, and join whatever the device is given next.
void Device::finish_uploads(long bytes) {
  unfinished_upload_bytes_ += bytes + 1;
  if (is_exposed_ || unfinished_upload_bytes_ > 256 << 10) finish(*queues_[0], true);
}

void Device::catch_up() {
  if (unfinished_upload_bytes_) finish(*queues_[0]);
}

void Device::expose() {
  catch_up();
  flush_all();
  is_exposed_ = true;
}

void Device::finish_all(bool yield) {
  for (unsigned long i = 0; i < queues_.size(); i++) finish(*queues_[i], yield);
}

bool Device::is_finished(Queue& queue) {
  if (!queue.is_busy() && !queue.exposed) return true;
  flush(queue);
  if (!backend::is_idle(queue.stream)) return false;
  finish(queue);
  return true;
}

void Device::retire(Queue& queue, Ticket ticket) {
  read_mailbox();
  mark_finished(queue, ticket);
  forget_finished_regions();
  complete_deliveries();
}

void Device::mark_finished(Queue& queue, Ticket ticket) {
  if (ticket <= queue.finished) return;
  queue.finished = ticket;
  // A dependency names only earlier tickets, so the recursion never changes this list.
  auto passed = queue.dependencies.begin();
  for (; passed != queue.dependencies.end() && passed->at <= ticket; ++passed) {
    mark_finished(*passed->queue, passed->ticket);
  }
  queue.dependencies.erase(queue.dependencies.begin(), passed);
}

void Device::read_mailbox() {
  volatile detail::Mailbox& box = *services_.mailbox;
  if (!box.printed && !box.stopped) return;
  box.printed = 0;
  // The driver prints a kernel's output only when asked to wait.
  for (Queue* queue : queues_) {
    if (backend::is_idle(queue->stream) || queue->is_synchronous())
      backend::synchronize(queue->stream);
  }
  // Fortran's output does not pass through this buffer, and would overtake it.
  fflush(stdout);
  if (!box.stopped) return;
  const detail::Mailbox& word = *services_.mailbox;
  end_as_told(word.message, word.name, word.site, word.status, word.is_failure);
}

void Device::order_after(Queue& later, Queue& earlier) {
  if (&later == &earlier || (!earlier.is_busy() && !earlier.exposed)) return;
  if (later.dependencies.size() >= 1024) finish(later);
  flush(earlier);
  backend::record(earlier.event, earlier.stream);
  backend::make_wait(enqueue(later), earlier.event);
  later.dependencies.push_back({later.issued, &earlier, earlier.issued});
}

void Device::use(Queue& queue, Mapping& mapping) {
  if (queue.is_synchronous()) return finish_users(mapping);
  catch_up();
  mapping.users |= queue.bit;
  mapping.last_use = clock_ + 1;
}

void Device::finish_users(Mapping& mapping) {
  if (!mapping.users) return;
  for (Queue* queue : queues_) {
    if (mapping.users & queue->bit && queue->finished < mapping.last_use) finish(*queue);
  }
  mapping.users = 0;
}

}  // namespace accport::runtime
