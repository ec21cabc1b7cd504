// Lets the host go on while brief kernels run, since waiting for one costs more than launching it.
// The program's clocks wait instead (clocks.cpp).
#include "clocks.h"
#include "device.h"
#include "trace.h"

namespace accport::runtime {

namespace {

constexpr double brief_seconds = 100e-6;
// A longer region starts at once, so that it overlaps with the host's work.
constexpr double held_seconds = 30e-6;
// A clock that cannot wait, such as a cycle counter, misses at most about the sum of these.
constexpr double most_unsignalled_seconds = 300e-6, most_seconds_ahead = 700e-6;
// Fetching a signal for a clock costs about what this many regions save by going without.
constexpr unsigned regions_with_signals = 32;

}  // namespace

void Device::finish_unless_brief(const char* site) {
  Queue& queue = *queues_[0];
  if (!queue.is_busy() || is_exposed_ || !clocks_can_wait()) return finish(queue, true);
  const auto known = brief_regions_.find(site);
  if (known == brief_regions_.end() || unawaited_iterations_ > known->second.iterations) {
    return finish_and_time(site);
  }
  const double seconds = known->second.seconds;
  unsignalled_seconds_ += seconds;
  unawaited_iterations_ = 0;
  wait_at_next_clock(*this);
  if (++debt.regions > regions_with_signals && unsignalled_seconds_ < most_unsignalled_seconds &&
      has_helper()) {
    debt.lacks_signal = true;
    if (seconds > held_seconds) flush(queue);
    return finish_uploads(0);
  }
  if (!signal_debt()) return finish(queue, true);
  finish_uploads(0);
  limit_lead();
}

void Device::finish_and_time(const char* site) {
  Queue& queue = *queues_[0];
  const double iterations = unawaited_iterations_;
  if (!backend::traits.runs_at_launch) flush(queue);
  if (!ahead_.empty()) poll(queue, ahead_.back().signal);
  const double start = seconds_now();
  finish(queue, true);
  const double seconds = seconds_now() - start;
  if (seconds < brief_seconds) brief_regions_[site] = {iterations, seconds};
}

bool Device::signal_debt() {
  Queue& queue = *queues_[0];
  // Clocks watch only the first flag.
  if (queue.signal.first != 0) queue.signal = {};
  if (!request_signal(queue)) return false;
  ahead_.push_back({queue.signal, std::exchange(unsignalled_seconds_, 0)});
  debt.flag = queue.flags;
  debt.value = queue.signal.value;
  debt.lacks_signal = false;
  return true;
}

void Device::limit_lead() {
  Queue& queue = *queues_[0];
  for (;;) {
    double seconds = 0;
    for (const Ahead& stretch : ahead_) seconds += stretch.seconds;
    if (seconds <= most_seconds_ahead) return;
    const Queue::Signal oldest = ahead_.front().signal;
    if (!poll(queue, oldest)) break;
    retire(queue, oldest.ticket);
  }
  // Some region was not brief after all.
  brief_regions_.clear();
  finish(queue, true);
}

void Device::forget_finished_regions() {
  const Queue& queue = *queues_[0];
  while (!ahead_.empty() && ahead_.front().signal.ticket <= queue.finished) ahead_.pop_front();
  if (queue.is_busy()) return;
  unawaited_iterations_ = unsignalled_seconds_ = unfinished_upload_bytes_ = 0;
  debt.lacks_signal = false;
}

}  // namespace accport::runtime
