// Lets the host go on while brief kernels run, since waiting for one costs more than launching it.
// The program's clocks wait instead (clocks.cpp).
#include "clocks.h"
#include "device.h"
#include "trace.h"

namespace accport::runtime {

namespace {

// A clock that cannot wait, such as a cycle counter, misses at most about the product of these.
constexpr double brief_seconds = 100e-6;
constexpr unsigned long most_ahead = 8;

}  // namespace

void Device::finish_unless_brief(const char* site) {
  Queue& queue = *queues_[0];
  if (!queue.is_busy() || is_exposed_ || !clocks_can_wait()) return finish(queue, true);
  const double iterations = unawaited_iterations_;
  const auto known = brief_iterations_.find(site);
  if (known == brief_iterations_.end() || iterations > known->second) {
    if (!ahead_.empty()) poll(queue, ahead_.back());
    const double start = seconds_now();
    finish(queue, true);
    if (seconds_now() - start < brief_seconds) brief_iterations_[site] = iterations;
    return;
  }
  if (!request_signal(queue)) return finish(queue, true);
  ahead_.push_back(queue.signal);
  unawaited_iterations_ = 0;
  wait_at_next_clock(*this, queue.flags + queue.signal.first + queue.signal.count - 1,
                     queue.signal.value);
  finish_uploads(0);
  if (ahead_.size() <= most_ahead) return;
  if (poll(queue, ahead_.front())) return retire(queue, ahead_.front().ticket);
  // Some region was not brief after all.
  brief_iterations_.clear();
  finish(queue, true);
}

}  // namespace accport::runtime
