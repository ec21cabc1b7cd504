#include "accport/submission.h"

#include <cstdio>
#include <new>

#include "construct.h"
#include "failure.h"
#include "geometry.h"
#include "selection.h"
#include "settings.h"
#include "verify.h"

namespace accport::runtime {

void Device::install_services(const detail::Services* variable) {
  if (!installed_.emplace(variable, true).second) return;
  backend::install(variable, services_);
  if (const char* path = settings().launch_file) {
    FILE* file = fopen(path, "a");
    if (!file) fail("cannot create '%s', which ACCPORT_LAUNCH_FILE names", path);
    fclose(file);
  }
}

long Device::resident_blocks(const void* kernel, int threads) {
  int& blocks = occupancy_[{kernel, threads}];
  if (blocks == 0) blocks = std::max(backend::resident_blocks(kernel, threads), 1);
  return blocks * limits.processors;
}

void Device::reserve_meetings(Queue& queue) {
  if (Queue* const earlier = std::exchange(meeting_queue_, &queue)) order_after(queue, *earlier);
}

namespace {

void launch_and_time(Construct& construct, const backend::KernelCall& call,
                     backend::Stream stream) {
  backend::Event(&timers)[2] = construct.device->timers;
  for (backend::Event& timer : timers) {
    if (!timer) timer = backend::create_event(true);
  }
  backend::record(timers[0], stream);
  backend::launch(call, stream);
  backend::record(timers[1], stream);
  backend::wait_for(timers[1]);
  Usage& usage = construct.usage;
  usage.kernel_seconds += backend::seconds_between(timers[0], timers[1]);
  usage.launches++;
  if (call.geometry.threads() > usage.geometry.threads()) usage.geometry = call.geometry;
}

}  // namespace

}  // namespace accport::runtime

namespace accport::detail {

using namespace runtime;

Submission::Submission(Construct& construct, const void* kernel, const Launch& launch,
                       const Needs& needs)
    : construct_(construct), kernel_(kernel), first_scratch_(construct.scratch.size()) {
  static_assert(sizeof(Session) <= sizeof session_);
  const Session& device = *new (session_) Session(construct.start());
  const double start = construct.usage.calls ? seconds_now() : 0;
  device->install_services(launch.services);
  // Loading a file's kernels is no cost of the region that happens to come first.
  if (construct.usage.calls) construct.usage.seconds -= seconds_now() - start;
  if (is_verifying) note_launch(launch);
  geometry = choose_geometry(*construct.device, kernel, launch, needs);
  Queue& queue = *construct.queue;
  signals_ = backend::traits.polls && queue.is_synchronous() && needs.reductions > 0 &&
             needs.reductions < completion_words && !geometry.defers_totals;
  if (queue.is_synchronous()) {
    device->count_iterations(double(launch.trips[0]) * launch.trips[1] * launch.trips[2]);
  }
  ticket_ = ++queue.signals;
}

Submission::~Submission() {
  // Earlier blocks belong to the launch whose reduction this one finishes.
  for (; construct_.scratch.size() > first_scratch_; construct_.scratch.pop_back()) {
    const Span block = construct_.scratch.back();
    construct_.device->release(block.start, block.bytes(), construct_.queue);
  }
  std::launder(reinterpret_cast<Session*>(session_))->~Session();
}

void* Submission::allocate(long bytes) {
  char* const address = construct_.device->allocate(bytes, construct_.queue);
  if (!address) construct_.device->fail_to_allocate("the kernel's private data", bytes);
  construct_.scratch.push_back(span_of(address, bytes));
  return address;
}

Completion Submission::completion() {
  Queue& queue = *construct_.queue;
  const int word = ++completions_;
  if (word < completion_words) {
    return {queue.counters + word, signals_ ? queue.flags + word : nullptr, ticket_};
  }
  unsigned* const counter = scratch<unsigned>(1);
  backend::zero(counter, sizeof *counter, construct_.device->enqueue(queue));
  return {counter, nullptr, 0};
}

void Submission::submit(const Arguments& arguments) {
  Device& device = *construct_.device;
  Queue& queue = *construct_.queue;
  if (!queue.batch.empty()) device.flush(queue);
  for (const Construct::Grant& grant : construct_.grants) {
    if (!grant.mapping) continue;
    device.use(queue, *grant.mapping);
    if (grant.writable) grant.mapping->shadow.clear();
  }
  construct_.reclaim_variables();
  if (settings().notify_launches) {
    notify_launch(construct_.site, device.number, construct_.queue_id, geometry);
  }
  const backend::KernelCall call = {kernel_, geometry, arguments};
  if (geometry.has_wide_teams) device.reserve_meetings(queue);
  const bool is_timed = construct_.usage.calls;
  if (is_timed || geometry.has_wide_teams || geometry.is_multicore || queue.exposed ||
      is_verifying || !settings().chains) {
    const backend::Stream stream = device.enqueue(queue);
    remember_launch(construct_.site);
    is_timed ? launch_and_time(construct_, call, stream) : backend::launch(call, stream);
  } else {
    device.add_to_chain(queue, construct_.site, call);
    const bool is_first = !std::exchange(construct_.has_launched, true);
    // The host is probably about to wait for this one.
    if (signals_ || (is_first && construct_.has_copied())) device.flush(queue);
  }
  if (signals_) queue.signal = {queue.issued, 1, completions_, ticket_};
}

long stack_bytes() { return settings().stack_bytes; }

// A launcher may run a region's scalar statements, STOP among them.
void stop_on_host(const char* message, const char* name, const char* site, int status,
                  bool is_failure) {
  for (Device* device : open_devices()) Session(*device)->finish_all();
  end_as_told(message, name, site, status, is_failure);
}

}  // namespace accport::detail
