// Finding the mapping that stands for a variable, and saying why there is none.
#include <algorithm>
#include <cstring>

#include "construct.h"
#include "failure.h"

namespace accport::runtime {

// The mapping that a construct's clauses give for part of the wanted variable.
Mapping* Construct::named_by(const Construct& construct, const Item& wanted, bool by_name) {
  if (construct.device != device) return nullptr;
  Mapping* found = nullptr;
  for (unsigned long i = 0; i < construct.items.size(); i += 1 + construct.items[i].rows) {
    const Item& item = construct.items[i];
    if (!item.mapping || (by_name && !is_same_variable(item.name, wanted.name))) continue;
    const bool matches = wanted.extent == Extent::known
                             ? item.mapping->host.overlaps(wanted.section.span())
                             // A Fortran section does not say which array it came from.
                             : item.base == wanted.base ||
                                   (by_name && wanted.data.fortran && item.base > wanted.base);
    if (!matches) continue;
    if (found && found != item.mapping) {
      fail(
          "%s is on the device in separate pieces, but a kernel needs it in one; name one "
          "section that covers them",
          describe(wanted).c_str());
    }
    found = item.mapping;
  }
  return found;
}

// A Part may overstate what a region touches, and so reach into a neighbour that is present.
Mapping* Construct::find_part(const Item& wanted) {
  const Span span = wanted.section.span();
  if (Mapping* mapping = device->table.holding(span)) return mapping;
  Item whole = wanted;
  whole.extent = Extent::unknown;
  whole.is_part = false;
  Mapping* const own = find(whole);
  if (own && own->host.overlaps(span)) return own;
  Mapping* const inner = device->table.overlapping(span);
  const Span rest = {inner ? inner->host.end : span.end, span.end};
  if (inner &&
      (!span.holds(inner->host) || (rest.bytes() > 0 && device->table.overlapping(rest)))) {
    fail_partly_present(wanted, *inner);
  }
  return inner;
}

Mapping* Construct::find(const Item& wanted) {
  if (!wanted.base) return nullptr;
  if (wanted.is_part) return find_part(wanted);
  Table& table = device->table;
  const bool known = wanted.extent == Extent::known;
  Mapping* lowest = nullptr;
  if (known) {
    const Span span = wanted.section.span();
    lowest = table.overlapping(span);
    if (!lowest || lowest->host.end >= span.end ||
        !table.overlapping({lowest->host.end, span.end})) {
      return lowest;
    }
  }
  if (Mapping* mapping = named_by(*this, wanted, true)) return mapping;
  if (Mapping* mapping = named_by(*this, wanted, false)) return mapping;
  const std::vector<Construct*>& stack = data_stack();
  for (auto outer = stack.rbegin(); outer != stack.rend(); ++outer) {
    if (Mapping* mapping = named_by(**outer, wanted, false)) return mapping;
  }
  if (known) fail_partly_present(wanted, *lowest);
  if (Mapping* mapping = table.holding(span_of(wanted.base, 1))) return mapping;
  return table.made_from(wanted.base);
}

// A subarray of no elements makes no mapping, but a region may still name its pointer.
bool Construct::was_mapped_empty(const Item& wanted) {
  for (const Construct* outer : data_stack()) {
    for (const Item& item : outer->items) {
      if (item.base == wanted.base && item.extent == Extent::empty) return true;
    }
  }
  return device->empty_bases.count(wanted.base);
}

void Construct::fail_absent(const Item& item) {
  const bool needs_bounds = item.extent == Extent::unknown && item.action != Action::present;
  fail("%s is not present on device %d%s", describe(item).c_str(), device->number,
       needs_bounds ? ", and its size is not known; name it with its bounds in a data clause" : "");
}

void Construct::fail_partly_present(const Item& item, const Mapping& mapping) {
  fail("%s is only partly present on device %d: it overlaps '%s' (%ld bytes at %p), mapped at %s",
       describe(item).c_str(), device->number, mapping.name, mapping.host.bytes(),
       mapping.host.start, mapping.site);
}

// The gaps in a non-contiguous section have device memory, but are not present.
void Construct::check_pieces(const Item& item, const Mapping& mapping) {
  if (mapping.pieces.empty()) return;
  const auto is_present = [&](const char* byte) {
    return std::any_of(mapping.pieces.begin(), mapping.pieces.end(),
                       [&](const Section& piece) { return piece.includes(byte); });
  };
  long bytes = 0;
  for (const Section& piece : mapping.pieces) bytes += piece.bytes();
  const Span span = item.section.span();
  if (item.section.bytes() > bytes || !is_present(span.start) || !is_present(span.end - 1)) {
    fail_partly_present(item, mapping);
  }
}

}  // namespace accport::runtime
