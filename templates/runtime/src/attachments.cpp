// Making the pointers and components inside mapped data refer to device memory.
#include <algorithm>
#include <cstring>

#include "accport/attached.h"
#include "construct.h"
#include "failure.h"

namespace accport::runtime {

namespace {

using Word = unsigned long;

Word word_at(const char* address) {
  Word word;
  memcpy(&word, address, sizeof word);
  return word;
}

// Compilers lay descriptors out differently, but all keep the address first, and soon after it
// each lower bound with an extent or an upper bound.
bool has_bounds_of(const HostData& data, const char* slot, const char* limit) {
  const int rank = data.whole->rank;
  limit = std::min(limit, slot + sizeof(Word) * (5 + 3 * rank));
  const char* next = slot + 3 * sizeof(Word);
  for (int d = 0; d < rank; d++) {
    const Word lower = data.whole_lower ? data.whole_lower[d] : 1;
    const Word extent = data.whole->dim[d].extent;
    for (;; next += sizeof(Word)) {
      if (next + 2 * sizeof(Word) > limit) return false;
      const Word after = word_at(next + sizeof(Word));
      if (word_at(next) == lower && (after == extent || after == lower + extent - 1)) break;
    }
    next += 2 * sizeof(Word);
  }
  return true;
}

// Visits the descriptors in the parent that describe the member. Pointer components can share one
// target; those that also share its bounds are alike in every way.
template <class Visit>
void for_each_slot(Table& table, const Item& item, Visit visit) {
  const HostData& data = item.data;
  if (!data.whole || !data.whole->base_addr || !data.parent || !data.parent->base_addr) return;
  const Span parent = span_of(data.parent->base_addr, data.parent->elem_len);
  const Mapping* const holder = table.overlapping(parent);
  if (!holder) return;
  const Word address = reinterpret_cast<Word>(data.whole->base_addr);
  // Spares a search of large inline arrays at every launch.
  if (parent.bytes() > 16384) {
    for (auto known = holder->attachments.lower_bound(parent.start);
         known != holder->attachments.end() && known->first < parent.end; ++known) {
      if (word_at(known->first) == address && has_bounds_of(data, known->first, parent.end)) {
        return visit(known->first);
      }
    }
  }
  const auto next_from = [&](char* slot) {
    while (slot + sizeof(Word) <= parent.end && word_at(slot) != address) slot += sizeof(Word);
    return slot + sizeof(Word) <= parent.end ? slot : parent.end;
  };
  char* const first = next_from(parent.start);
  bool found = false;
  for (char *slot = first, *next; slot < parent.end; slot = next) {
    next = next_from(slot + sizeof(Word));
    if ((slot == first && next == parent.end) || has_bounds_of(data, slot, next)) {
      visit(slot);
      found = true;
    }
  }
  if (!found) {
    fail("cannot attach %s: its descriptor was not found in the variable that holds it",
         describe(item).c_str());
  }
}

}  // namespace

void Construct::attach(const Item& item, Lifetime lifetime) {
  if (item.action == Action::none) return;
  if (item.pointer && item.mapping) {
    const Word address = reinterpret_cast<Word>(item.mapping->device_of(item.base));
    if (attach_slot(item.pointer, &address, 1, lifetime)) item.mapping->escape();
  }
  const Descriptor* const whole = item.data.whole;
  if (!whole || (!item.mapping && item.extent != Extent::empty)) return;
  // An empty section says nothing about a component that has elements.
  if (!item.mapping && !section_of(*whole, whole->rank).empty()) return;
  for_each_slot(device->table, item, [&](char* slot) {
    Word words[1 + 3 * 15];
    const char* const address =
        item.mapping ? item.mapping->device_of(whole->base_addr) : nowhere();
    words[0] = reinterpret_cast<Word>(address) | detail::attached_mark;
    for (int d = 0; d < whole->rank; d++) {
      const detail::AttachedDimension dimension = {
          item.data.whole_lower ? item.data.whole_lower[d] : 1, std::max(whole->dim[d].extent, 0L),
          stride_in_elements(item, *whole, d)};
      memcpy(words + 1 + 3 * d, &dimension, sizeof dimension);
    }
    if (attach_slot(slot, words, 1 + 3 * whole->rank, lifetime) && item.mapping) {
      item.mapping->escape();
    }
  });
}

// False if the slot is not present.
bool Construct::attach_slot(char* slot, const Word* words, int count, Lifetime lifetime) {
  const long bytes = count * sizeof(Word);
  Mapping* const holder = device->table.holding(span_of(slot, bytes));
  if (!holder) return false;
  if (lifetime != Lifetime::dynamic) attached.push_back(slot);
  Attachment& attachment = holder->attachments[slot];
  if (std::equal(words, words + count, attachment.words.begin(), attachment.words.end())) {
    attachment.count++;
    return true;
  }
  attachment = {1, {words, words + count}};
  holder->shadow.clear();
  device->use(*queue, *holder);
  device->upload(*queue, holder->device_of(slot), plane_of(span_of(words, bytes)));
  return true;
}

// The slots are detached later, together with those of a structured exit.
void Construct::detach(const Item& item) {
  if (item.pointer) attached.push_back(item.pointer);
  for_each_slot(device->table, item, [&](char* slot) { attached.push_back(slot); });
}

void Construct::detach_slot(char* slot) {
  Mapping* const holder = device->table.holding(span_of(slot, sizeof(Word)));
  if (!holder || holder->ending) return;
  const auto attachment = holder->attachments.find(slot);
  if (attachment == holder->attachments.end()) return;
  if (!finalize && --attachment->second.count > 0) return;
  const Span bytes = span_of(slot, attachment->second.words.size() * sizeof(Word));
  holder->attachments.erase(attachment);
  device->use(*queue, *holder);
  device->upload(*queue, holder->device_of(slot), plane_of(bytes));
}

}  // namespace accport::runtime
