// Clauses and verbs.
#include "accport/directive.h"

#include <cstdio>

#include "construct.h"
#include "failure.h"
#include "selection.h"
#include "settings.h"
#include "verify.h"

namespace accport {

using namespace runtime;

namespace {

enum Direction { neither = 0, inward = 1, outward = 2, both_ways = 3 };

void add_clause(Construct& construct, const char* name, HostData data, Action action,
                Direction direction = neither, Fill fill = Fill::none) {
  Item& item = construct.add(name, data, action);
  item.in = direction & inward;
  item.out = direction & outward;
  item.zero = fill == Fill::zero;
  add_rows(construct.items, construct.items.size() - 1);
}

// Under ACCPORT_TIME, charges the step to transfers if it moves anything.
template <class Step>
void move_data(Construct& construct, Step step) {
  Usage& usage = construct.usage;
  if (!usage.calls) return step();
  construct.device->finish(*construct.queue);
  const long before = usage.bytes_in + usage.bytes_out;
  const double start = seconds_now();
  step();
  construct.device->finish(*construct.queue);
  if (usage.bytes_in + usage.bytes_out > before) usage.transfer_seconds += seconds_now() - start;
}

// A directive that only moves data has nothing to do while the host is current.
template <class Step>
void run_data_directive(Construct& construct, Step step) {
  if (construct.shares_memory) return;
  const Session session(construct.start());
  move_data(construct, step);
  construct.complete_transfers();
}

void release_data(Construct& construct) {
  move_data(construct, [&] {
    construct.return_variables();
    construct.unmap_items();
  });
  for (Span block : construct.temporaries) {
    construct.device->release(block.start, block.bytes(), construct.queue);
  }
  construct.temporaries.clear();
}

// The device on which this thread has left a region running.
__thread Device* left_running;

}  // namespace

Directive::Directive(const char* site) {
  if (is_verifying) pause_host_watch();
  construct_ = Construct::acquire(site);
}

Directive::~Directive() {
  if (construct_) construct_->recycle();
  if (has_own_device_) restore_device(outer_device_);
  if (is_verifying) resume_host_watch();
}

void Directive::use_device(long number) {
  current_site = construct_->site;
  outer_device_ = override_device(number);
  has_own_device_ = true;
}

void Directive::async() { async(acc_async_noval); }
void Directive::async(long queue) { construct_->queue_id = queue_id(queue); }
void Directive::wait() { wait_device(any_device); }
void Directive::wait(long queue) { wait(queue, any_device); }
void Directive::wait(long queue, long device) {
  construct_->waits.push_back({false, queue_id(queue), device});
}
void Directive::wait_device(long device) { construct_->waits.push_back({true, 0, device}); }
void Directive::finalize() { construct_->finalize = true; }
void Directive::if_present() { construct_->if_present = true; }
void Directive::finish_copies() { construct_->finish_copies = true; }

void Directive::copy(const char* name, HostData data, Fill fill) {
  add_clause(*construct_, name, data, Action::map, both_ways, fill);
}
void Directive::copyin(const char* name, HostData data, Fill fill) {
  add_clause(*construct_, name, data, Action::map, inward, fill);
}
void Directive::copyout(const char* name, HostData data, Fill fill) {
  add_clause(*construct_, name, data, Action::map, outward, fill);
}
void Directive::create(const char* name, HostData data, Fill fill) {
  add_clause(*construct_, name, data, Action::map, neither, fill);
}
void Directive::present(const char* name, HostData data) {
  add_clause(*construct_, name, data, Action::present);
}
void Directive::no_create(const char* name, HostData data) {
  add_clause(*construct_, name, data, Action::no_create);
}
void Directive::attach(const char* name, HostData data) {
  add_clause(*construct_, name, data, Action::attach);
}
void Directive::detach(const char* name, HostData data) {
  add_clause(*construct_, name, data, Action::detach);
}
void Directive::release(const char* name, HostData data) {
  add_clause(*construct_, name, data, Action::release);
}
void Directive::always() {
  auto& items = construct_->items;
  for (auto item = items.rbegin(); item != items.rend(); ++item) {
    item->always = true;
    if (!item->is_row) break;
  }
}
void Directive::update_host(const char* name, HostData data) {
  add_clause(*construct_, name, data, Action::update_host);
}
void Directive::update_device(const char* name, HostData data) {
  add_clause(*construct_, name, data, Action::update_device);
}
void Directive::implicit(const char* name, HostData data, Use use) {
  add_clause(*construct_, name, data, Action::implicit, use == Use::write ? both_ways : inward);
}
void Directive::implicit(const char* name, HostData data, Use use, Part part) {
  const unsigned long index = construct_->items.size();
  implicit(name, data, use);
  restrict_to(construct_->items[index], part);
}
void Directive::streamed(HostData data) {
  construct_->streamed.push_back(static_cast<char*>(base_of(data)));
}

void Directive::enter() {
  Construct& construct = *construct_;
  const Session session(construct.start());
  construct.adopt_variables();
  move_data(construct, [&] { construct.map_items(Lifetime::compute); });
}

void Directive::leave() {
  const Session device(construct_->start());
  release_data(*construct_);
  construct_->complete();
}

void Directive::leave_running_if_brief() {
  const Session device(construct_->start());
  release_data(*construct_);
  if (construct_->has_copied()) return construct_->complete();
  device->finish_unless_brief(construct_->site);
}

void Directive::leave_running() {
  const Session device(construct_->start());
  release_data(*construct_);
  if (construct_->has_copied()) return construct_->complete();
  device->finish_uploads(0);
  left_running = construct_->device;
}

void Directive::begin_data() {
  run_data_directive(*construct_, [&] { construct_->map_items(Lifetime::data); });
  if (construct_->usage.calls) construct_->usage.seconds += seconds_now();
  Construct::data_stack().push_back(std::exchange(construct_, nullptr));
}

void Directive::skip_data() {
  construct_->items.clear();
  construct_->usage = {};
  Construct::data_stack().push_back(std::exchange(construct_, nullptr));
}

void end_data() {
  if (is_verifying) pause_host_watch();
  std::vector<Construct*>& stack = Construct::data_stack();
  if (stack.empty()) fail("a data construct ends, but this thread has begun none");
  Construct& construct = *stack.back();
  stack.pop_back();
  if (construct.usage.calls) construct.usage.seconds -= seconds_now();
  if (construct.device && !construct.device->closed) {
    backend::select(construct.device->number);
    run_data_directive(construct, [&] { construct.unmap_items(); });
    reselect();
  }
  if (Device* const device = std::exchange(left_running, nullptr); device && !device->closed) {
    Session(*device)->finish_unless_brief(construct.site);
  }
  construct.recycle();
  if (is_verifying) resume_host_watch();
}

void Directive::enter_data() {
  run_data_directive(*construct_, [&] { construct_->map_items(Lifetime::dynamic); });
}

void Directive::exit_data() {
  run_data_directive(*construct_, [&] { construct_->exit_items(); });
}

void Directive::update() {
  run_data_directive(*construct_, [&] { construct_->update_items(); });
}

void Directive::run_waits() {
  if (construct_->waits.empty()) wait();
  if (construct_->shares_memory) return;
  construct_->start();
}

void Directive::note_overlap() {
  const char* const why = "its arrays overlap";
  if (!is_first_note(construct_->site, why)) return;
  fprintf(stderr, "accport: %s: note: a loop runs on one thread: %s\n", construct_->site, why);
}

}  // namespace accport

void accport_end_data(void) { accport::end_data(); }
