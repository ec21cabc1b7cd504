// What data clauses do on the way in and out.
#include <algorithm>

#include "construct.h"
#include "failure.h"
#include "verify.h"

namespace accport::runtime {

namespace {

constexpr long largest_streamed = 256 << 10;

bool creates(const Item& item) {
  return item.extent == Extent::known &&
         (item.action == Action::map || item.action == Action::implicit);
}

bool takes_count(const Item& item) { return item.mapping && item.action != Action::attach; }

// With the host current its own memory is the only home of the data, whatever the clause.
void make_copy(Item& item) {
  if (item.action == Action::present || item.action == Action::no_create) item.action = Action::map;
  if (item.action == Action::map) item.in = item.out = true;
  item.zero = false;
}

}  // namespace

void Construct::map_items(Lifetime lifetime) {
  absent_.clear();
  for (Item& item : items) {
    if (shares_memory) make_copy(item);
    if (!creates(item)) continue;
    const Span span = item.section.span();
    Mapping* const mapping = device->table.overlapping(span);
    if (!mapping) {
      item.passes_through =
          item.action == Action::implicit && device->is_device_address(span.start);
      if (!item.passes_through) absent_.push_back(&item);
    } else if (item.action == Action::implicit) {
      item.mapping = find(item);
    } else {
      if (!mapping->host.holds(span)) fail_partly_present(item, *mapping);
      check_pieces(item, *mapping);
      item.mapping = mapping;
      if (item.always && item.in && !item.holds_rows) upload(item);
    }
  }
  create_mappings(lifetime);
  for (Item& item : items) {
    if (!creates(item)) find_unmapped(item, lifetime);
    if (takes_count(item)) {
      ++(lifetime == Lifetime::dynamic ? item.mapping->dynamic : item.mapping->structured);
    }
  }
  for (const Item& item : items) attach(item, lifetime);
}

// Items whose spans overlap share a mapping.
void Construct::create_mappings(Lifetime lifetime) {
  if (is_verifying) {
    for (const Item* item : absent_) check_host_bounds(*item);
  }
  std::sort(absent_.begin(), absent_.end(), [](const Item* a, const Item* b) {
    return std::pair(a->section.span().start, a) < std::pair(b->section.span().start, b);
  });
  for (unsigned long first = 0, end; first < absent_.size(); first = end) {
    Span span = absent_[first]->section.span();
    for (end = first + 1; end < absent_.size(); end++) {
      const Item &next = *absent_[end], &previous = *absent_[end - 1];
      const Span more = next.section.span();
      // Rows cut from one allocation stay together, unless exit data may take them one by one.
      const bool adjoins = more.start == span.end && lifetime != Lifetime::dynamic && next.is_row &&
                           previous.is_row && next.data.c == previous.data.c;
      if (more.start >= span.end && !adjoins) break;
      span.end = std::max(span.end, more.end);
    }
    create_mapping(span, first, end, lifetime);
  }
}

void Construct::create_mapping(Span span, unsigned long first, unsigned long end,
                               Lifetime lifetime) {
  const Item& leader = *absent_[first];
  const auto begin_items = absent_.begin() + first, end_items = absent_.begin() + end;
  const bool pinned = lifetime == Lifetime::compute && end == first + 1 && !leader.zero &&
                      leader.section.contiguous() && span.bytes() <= largest_streamed &&
                      std::count(streamed.begin(), streamed.end(), leader.base);
  const long guard = is_verifying ? guard_bytes : 0, ahead = guard + padding_of(span);
  const long bytes = ahead + span.bytes() + guard;
  char* const block =
      pinned ? device->allocate_pinned(bytes)
             : device->allocate(bytes, lifetime == Lifetime::compute ? queue : nullptr);
  if (!block) device->fail_to_allocate(describe(leader).c_str(), bytes);
  Mapping& mapping = device->table.insert(span, leader.base, block + ahead,
                                          pinned ? Storage::pinned : Storage::device);
  mapping.name = leader.name;
  mapping.site = site;
  mapping.guard = guard;
  if (is_verifying) {
    note_new_mapping(*device, mapping, leader.in && leader.section.bytes() == span.bytes());
  }
  const bool has_gaps =
      std::any_of(begin_items, end_items, [](Item* item) { return !item->section.contiguous(); });
  if (std::any_of(begin_items, end_items, [](Item* item) { return item->zero; })) {
    device->use(*queue, mapping);
    bytes_in += span.bytes();
    backend::zero(mapping.device, span.bytes(), device->enqueue(*queue));
  }
  const Item* uploaded = nullptr;
  for (auto next = begin_items; next != end_items; ++next) {
    Item& item = **next;
    item.mapping = &mapping;
    if (has_gaps) mapping.pieces.push_back(item.section);
    const bool repeats = uploaded && uploaded->section.contiguous() &&
                         uploaded->section.span().holds(item.section.span());
    if ((item.in || item.holds_rows) && !repeats) upload(*(uploaded = &item), true);
  }
}

// Finds the mapping for an item that cannot make one.
void Construct::find_unmapped(Item& item, Lifetime lifetime) {
  if (item.action == Action::none) return;
  if (lifetime == Lifetime::dynamic && item.action == Action::map && item.is_bare_pointer()) {
    device->entered_pointers[item.pointer]++;
    if (!device->table.holding(span_of(item.pointer, sizeof(void*)))) return;
    item.action = Action::attach;
  }
  if (!item.base) return;
  if (item.extent == Extent::empty) {
    if (item.data.c && item.action != Action::implicit) {
      item.mapping = device->table.holding(span_of(item.base, 1));
    }
    if (lifetime != Lifetime::dynamic || !item.data.c) return;
    if (!item.mapping) device->empty_bases[item.base]++;
    item.action = Action::attach;
    return;
  }
  const bool exact = item.extent == Extent::known && item.action != Action::attach;
  item.mapping = exact ? device->table.overlapping(item.section.span()) : find(item);
  if (item.mapping && exact && !item.mapping->host.holds(item.section.span())) {
    fail_partly_present(item, *item.mapping);
  }
  if (item.mapping || item.action == Action::attach) return;
  item.passes_through = item.action == Action::no_create || device->is_device_address(item.base);
  if (item.passes_through || item.action == Action::map) return;
  if (item.extent == Extent::known || !was_mapped_empty(item)) fail_absent(item);
}

void Construct::note_if_unused(Mapping& mapping) {
  if (!mapping.is_unused() || mapping.ending) return;
  mapping.ending = true;
  ending_.push_back(&mapping);
}

// Copies come before detaching, because they skip attached pointers.
void Construct::end_unused_mappings() {
  const Item* downloaded = nullptr;
  for (const Item& item : items) {
    if (!item.out || item.holds_rows || item.extent != Extent::known) continue;
    if (!item.mapping || !(item.mapping->ending || item.always)) continue;
    const bool repeats = downloaded && downloaded->section.contiguous() &&
                         downloaded->section.span().holds(item.section.span());
    if (!repeats) download(*(downloaded = &item));
  }
  for (char* slot : attached) detach_slot(slot);
  for (Mapping* mapping : ending_) device->remove(*mapping);
  ending_.clear();
}

void Construct::unmap_items() {
  for (Item& item : items) {
    if (!takes_count(item)) continue;
    item.mapping->structured--;
    note_if_unused(*item.mapping);
  }
  end_unused_mappings();
}

// A pointer or assumed-size array with no bounds stands for as much as is present.
void Construct::widen_to_mapping(Item& item) {
  item.mapping = find(item);
  if (!item.mapping) return;
  const Span host = item.mapping->host;
  item.section = Section(host.holds(span_of(item.base, 1)) ? Span{item.base, host.end} : host);
  item.extent = Extent::known;
}

void Construct::find_for_exit(Item& item) {
  const auto count_down = [&](std::map<const char*, long>& counts, const char* address) {
    const auto entered = counts.find(address);
    if (entered == counts.end()) return false;
    if (finalize || --entered->second == 0) counts.erase(entered);
    return true;
  };
  // If enter data named the pointer itself, so does this.
  if (item.is_bare_pointer() && count_down(device->entered_pointers, item.pointer)) return;
  if (item.extent != Extent::known) count_down(device->empty_bases, item.base);
  if (item.extent == Extent::unknown) return widen_to_mapping(item);
  if (item.extent == Extent::empty) return;
  item.mapping = device->table.overlapping(item.section.span());
  if (!item.mapping || !item.out) return;
  if (!item.mapping->host.holds(item.section.span())) fail_partly_present(item, *item.mapping);
  check_pieces(item, *item.mapping);
}

void Construct::exit_items() {
  for (Item& item : items) {
    detach(item);
    if (item.action == Action::detach) continue;
    find_for_exit(item);
    if (!item.mapping) continue;
    // Deleting a whole variable deletes each piece of it that is present.
    for (Mapping* mapping = item.mapping; mapping;) {
      const bool drops_all = finalize || (item.always && item.action == Action::release);
      mapping->dynamic = drops_all ? 0 : std::max(mapping->dynamic - 1, 0L);
      note_if_unused(*mapping);
      const Span rest = {mapping->host.end, item.section.span().end};
      mapping = rest.bytes() > 0 ? device->table.overlapping(rest) : nullptr;
    }
  }
  end_unused_mappings();
}

void Construct::update_items() {
  for (Item& item : items) {
    if (item.extent == Extent::empty) continue;
    if (item.is_bare_pointer() && device->entered_pointers.count(item.pointer)) continue;
    if (item.extent == Extent::unknown) {
      widen_to_mapping(item);
    } else if ((item.mapping = device->table.overlapping(item.section.span()))) {
      if (!item.mapping->host.holds(item.section.span())) fail_partly_present(item, *item.mapping);
      check_pieces(item, *item.mapping);
    }
    if (!item.mapping && !if_present) fail_absent(item);
    if (!item.mapping || item.holds_rows) continue;
    if (item.action == Action::update_host) {
      download(item);
    } else {
      upload(item);
    }
  }
}

}  // namespace accport::runtime
