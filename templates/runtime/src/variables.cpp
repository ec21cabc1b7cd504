// Scalars that a region writes.
#include <algorithm>
#include <cstring>

#include "construct.h"
#include "verify.h"

namespace accport::runtime {

namespace {

// One variable of a construct, while its device is held.
class OpenVariable {
 public:
  OpenVariable(Construct& construct, int index)
      : construct_(construct),
        device_(construct.start()),
        queue_(*construct.queue),
        state_(construct.variables[index]),
        own_(span_of(construct.values.data() + state_.offset, state_.bytes)) {
    if (!state_.resolved) resolve();
  }

  const char* value() {
    if (state_.own_is_current) return own_.start;
    if (state_.slot_is_current) {
      device_->finish(queue_);
      memcpy(own_.start, state_.slot, state_.bytes);
    } else if (state_.home) {
      construct_.read_device(own_.start, *state_.home, host());
    } else {
      device_->download(queue_, plane_of(own_), state_.cell);
      device_->finish(queue_);
    }
    state_.own_is_current = true;
    return own_.start;
  }

  void set(const void* value) {
    memcpy(own_.start, value, state_.bytes);
    state_.own_is_current = state_.changed = true;
    state_.cell_is_current = state_.slot_is_current = false;
  }

  bool peek(void* value) const {
    if (state_.own_is_current) memcpy(value, own_.start, state_.bytes);
    return state_.own_is_current;
  }

  char* lend_cell() {
    if (state_.lent) return state_.lent;
    fill_cell();
    return state_.lent = state_.cell;
  }

  char* lend_slot() {
    if (state_.lent) return state_.lent;
    if (state_.home || (!state_.own_is_current && !state_.slot_is_current)) return lend_cell();
    if (!state_.slot_is_current) {
      // A kernel may still be writing the old slot.
      release_slot();
      state_.slot = device_->allocate_pinned(state_.bytes);
      memcpy(state_.slot, own_.start, state_.bytes);
      state_.slot_is_current = true;
    }
    return state_.lent = state_.slot;
  }

  void take_home() {
    if (state_.changed && state_.home) {
      fill_cell();
    } else if (state_.changed && state_.host) {
      copy_to_host();
    }
    release_slot();
  }

 private:
  Span host() const { return span_of(state_.host, state_.bytes); }

  void resolve() {
    state_.resolved = true;
    state_.home = state_.host ? device_->table.holding(host()) : nullptr;
    state_.cell = state_.home ? state_.home->device_of(state_.host) : nullptr;
    state_.cell_is_current = state_.home;
    state_.own_is_current = !state_.home;
    if (state_.home || !state_.host) return;
    device_->settle(host());
    memcpy(own_.start, state_.host, state_.bytes);
  }

  void fill_cell() {
    if (!state_.cell) state_.cell = construct_.allocate_temporary(state_.bytes, state_.name);
    if (state_.home) device_->use(queue_, *state_.home);
    if (state_.cell_is_current) return;
    if (state_.home) state_.home->shadow.clear();
    if (state_.own_is_current) {
      device_->upload(queue_, state_.cell, plane_of(own_));
    } else {
      device_->copy_on_device(queue_, state_.cell, state_.slot, state_.bytes);
    }
    state_.cell_is_current = true;
  }

  void copy_to_host() {
    if (state_.own_is_current) {
      memcpy(state_.host, own_.start, state_.bytes);
      return;
    }
    construct_.count_transfer(false, state_.name, state_.bytes);
    if (is_verifying) note_delivery(construct_, state_.name, host());
    if (state_.slot_is_current) {
      device_->deliver(queue_, plane_of(host()), state_.slot);
    } else {
      device_->download(queue_, plane_of(host()), state_.cell);
    }
  }

  void release_slot() {
    if (state_.slot) device_->release_pinned(state_.slot, state_.bytes, &queue_);
  }

  Construct& construct_;
  Session device_;
  Queue& queue_;
  VariableState& state_;
  Span own_;
};

}  // namespace

// A Scalar already does what a copy clause on it would, with fewer transfers.
void Construct::adopt_variables() {
  for (VariableState& variable : variables) {
    if (!variable.changed) variable.resolved = false;
    const Span host = span_of(variable.host, variable.bytes);
    if (!variable.host || device->table.overlapping(host)) continue;
    Item* only = nullptr;
    int overlapping = 0;
    for (Item& item : items) {
      if (item.extent != Extent::known || !item.section.span().overlaps(host)) continue;
      only = &item;
      overlapping++;
    }
    if (overlapping == 1 && only->out && !only->zero && !only->pointer && !only->data.whole &&
        host.holds(only->section.span())) {
      only->action = Action::none;
    }
  }
}

// After a launch, only what the kernel was given is current.
void Construct::reclaim_variables() {
  for (VariableState& variable : variables) {
    if (!variable.lent) continue;
    variable.changed = true;
    variable.own_is_current = false;
    variable.cell_is_current = variable.lent == variable.cell;
    variable.slot_is_current = variable.lent == variable.slot;
    variable.lent = nullptr;
    if (variable.home) variable.home->shadow.clear();
  }
}

void Construct::return_variables() {
  for (unsigned long i = 0; i < variables.size(); i++) {
    if (variables[i].resolved) OpenVariable(*this, i).take_home();
  }
}

}  // namespace accport::runtime

namespace accport::detail {

using runtime::OpenVariable;

Variable::Variable(Directive& directive, const char* name, void* host, long bytes)
    : construct_(directive.construct()), index_(construct_.variables.size()) {
  construct_.variables.push_back({name, static_cast<char*>(host), bytes, construct_.values.size()});
  construct_.values.resize(construct_.values.size() + bytes);
}

void Variable::get(void* value) const {
  memcpy(value, OpenVariable(construct_, index_).value(), construct_.variables[index_].bytes);
}

void Variable::set(const void* value) const { OpenVariable(construct_, index_).set(value); }
void* Variable::device() const { return OpenVariable(construct_, index_).lend_cell(); }
void* Variable::result() const { return OpenVariable(construct_, index_).lend_slot(); }
bool Variable::peek(void* value) const { return OpenVariable(construct_, index_).peek(value); }

}  // namespace accport::detail
