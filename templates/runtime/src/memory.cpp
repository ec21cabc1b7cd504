#include <algorithm>
#include <cstring>

#include "device.h"
#include "failure.h"
#include "settings.h"
#include "verify.h"

namespace accport::runtime {

namespace {

__thread Device* device_in_session;

constexpr long pinned_budget = 256 << 20;

backend::Limits select_and_measure(int number) {
  backend::select(number);
  return backend::limits(number);
}

// As reals these bytes are NaN, and as pointers they fault.
void poison(char* address, long bytes) {
  if (backend::traits.poisons && address) memset(address, 0xff, bytes);
}

}  // namespace

bool is_in_session() { return device_in_session; }

Session::Session(Device& device) : Session(SelectedDevice{device}) {
  if (outer_ != &device) backend::select(device.number);
}

Session::Session(SelectedDevice selected) : device_(selected.device), outer_(device_in_session) {
  device_.mutex.lock();
  device_in_session = &device_;
}

Session::~Session() {
  if (outer_ && outer_ != &device_) backend::select(outer_->number);
  device_in_session = outer_;
  device_.mutex.unlock();
}

Device::Device(int number)
    : number(number),
      limits(select_and_measure(number)),
      memory_(backend::allocate, backend::release,
              settings().pool_bytes < 0 ? limits.memory / 4 : settings().pool_bytes),
      pinned_(backend::allocate_pinned, backend::release_pinned, pinned_budget),
      free_at_start_(backend::free_memory()) {
  services_.mailbox = reinterpret_cast<detail::Mailbox*>(allocate_pinned(sizeof(detail::Mailbox)));
  *services_.mailbox = {};
  Queue& synchronous = queue(acc_async_sync);
  const long lock_bytes = detail::lock_count * sizeof(unsigned);
  services_.locks = reinterpret_cast<unsigned*>(allocate(lock_bytes, nullptr));
  if (!services_.locks) fail_to_allocate("the runtime", lock_bytes);
  backend::zero(services_.locks, lock_bytes, enqueue(synchronous));
  finish(synchronous);
  services_.checks = is_verifying ? open_checks(*this) : nullptr;
}

void Device::close() {
  finish_all();
  backend::synchronize_device();
  if (is_verifying) {
    note_wait_for_all(*this, acc_async_sync);
    close_checks(*this);
  }
  for (Queue* queue : queues_) {
    backend::destroy_stream(queue->own_stream);
    backend::destroy_event(queue->event);
    delete queue;
  }
  for (const Relay& relay : relays_) {
    if (relay.event) backend::destroy_event(relay.event);
  }
  for (backend::Event timer : timers) {
    if (timer) backend::destroy_event(timer);
  }
  queues_.clear();
  queues_by_id_.clear();
  table = {};
  set_aside.clear();
  memory_.clear();
  pinned_.clear();
  closed = true;
}

// Work on the queue that will use the block need not have finished: the stream keeps the order.
bool Device::is_reusable(const Pool::Block& block, const Queue* user) const {
  const auto has_passed = [&](const Queue* queue) {
    return queue == user || !queue->is_busy() || queue->finished >= block.ticket;
  };
  return block.queue ? has_passed(block.queue)
                     : std::all_of(queues_.begin(), queues_.end(), has_passed);
}

char* Device::take(Pool& pool, long bytes, Queue* user) {
  if (bytes < 0 || bytes > 1L << 60) return nullptr;
  const long size = pool.rounded(bytes);
  const auto reusable = [&](const Pool::Block& block) { return is_reusable(block, user); };
  if (char* address = pool.reuse(size, reusable)) return address;
  if (!pool.is_backlogged(size)) {
    if (char* address = pool.grow(size)) return address;
  }
  finish_all();
  if (char* address = pool.reuse(size, reusable)) return address;
  pool.trim();
  return pool.grow(size);
}

void Device::give_back(Pool& pool, char* address, long bytes, Queue* user) {
  pool.give_back(pool.rounded(bytes), {address, user ? user->issued : clock_, user});
  if (!pool.is_over_budget()) return;
  finish_all();
  pool.trim();
}

char* Device::allocate(long bytes, Queue* user) {
  char* const address = take(memory_, bytes, user);
  if (user && address && backend::traits.poisons) flush(*user);
  poison(address, bytes);
  return address;
}

char* Device::allocate_pinned(long bytes) {
  char* const address = take(pinned_, bytes, nullptr);
  if (!address) fail("out of pinned host memory: %ld bytes are needed for a transfer", bytes);
  poison(address, bytes);
  return address;
}

void Device::release(char* address, long bytes, Queue* user) {
  give_back(memory_, address, bytes, user);
}

void Device::release_pinned(char* address, long bytes, Queue* user) {
  give_back(pinned_, address, bytes, user);
}

void Device::release(const Mapping& mapping) {
  const long padding = mapping.guard + padding_of(mapping.host);
  const long bytes = padding + mapping.host.bytes() + mapping.guard;
  if (mapping.storage == Storage::device) release(mapping.device - padding, bytes, nullptr);
  if (mapping.storage == Storage::pinned) release_pinned(mapping.device - padding, bytes, nullptr);
}

void Device::remove(Mapping& mapping) {
  release(mapping);
  table.erase(mapping);
}

void Device::fail_to_allocate(const char* what, long bytes) {
  fail(
      "out of memory on device %d: %s needs %ld bytes; this program holds %ld, and %ld of %ld are "
      "free",
      number, what, bytes, memory_.used_bytes(), backend::free_memory(), limits.memory);
}

Span Device::program_block_of(const void* address) {
  const Span byte = span_of(address, 1);
  auto block = program_blocks.upper_bound(byte.start);
  if (block == program_blocks.begin()) return {};
  --block;
  const Span span = span_of(block->first, block->second);
  return span.holds(byte) ? span : Span{};
}

bool Device::is_device_address(const void* address) {
  return memory_.owns(address) || backend::is_device_address(address);
}

long Device::free_memory() {
  return backend::free_memory() + memory_.reserved_bytes() - memory_.used_bytes();
}

long Device::scratch_budget() const {
  return std::min(limits.memory / 16, (free_at_start_ - memory_.used_bytes()) / 2);
}

}  // namespace accport::runtime
