// Finds where the variables of a region lie, following their attached pointers, and names elements.
#include <algorithm>
#include <cstring>

#include "accport/attached.h"
#include "construct.h"
#include "verify_watched.h"

namespace accport::runtime {

namespace {

const Layout* layout_of(Replay& replay, const Element& element);

void lay_flat(Replay& replay, Layout& layout, const Element& element, const std::string& path,
              long offset) {
  for (const Field& field : element.fields) {
    const Element* const inner = field.inner.size() ? field.inner.begin() : nullptr;
    Layout::Part part = {path + field.name, offset + field.offset, field.bytes,
                         field.holds,       field.part_bytes,      nullptr};
    if (field.holds == Holds::records) {
      const long count = inner->bytes ? field.bytes / inner->bytes : 0;
      for (long i = 0; i < count; i++) {
        const std::string which = count > 1 ? formatted(" (element %ld of %ld)", i + 1, count) : "";
        lay_flat(replay, layout, *inner, part.name + which, part.offset + i * inner->bytes);
      }
    } else if (field.holds == Holds::pointer || field.holds == Holds::component) {
      if (inner) part.target = layout_of(replay, *inner);
      layout.links.push_back(part);
    } else {
      layout.numbers.push_back(part);
    }
  }
}

const Layout* layout_of(Replay& replay, const Element& element) {
  Layout& layout = replay.layouts.emplace_back();
  layout.bytes = element.bytes;
  lay_flat(replay, layout, element, "", 0);
  return &layout;
}

Watched& add_watched(Replay& replay, const char* name, Watch watch, const Layout* layout) {
  Watched& variable = replay.variables.emplace_back();
  variable.name = name;
  variable.watch = watch;
  variable.layout = layout;
  variable.element_bytes = layout->bytes;
  return variable;
}

Span common_part(Span a, Span b) { return {std::max(a.start, b.start), std::min(a.end, b.end)}; }

// A pointer may reach all of its block.
void cover_block(Watched& variable, Span block) {
  const long element = variable.element_bytes, ahead = variable.bases.begin()->first - block.start;
  variable.lent = variable.span = {block.start + (ahead % element + element) % element, block.end};
  variable.elements = Section(variable.span);
}

void cover_section(Watched& variable, Span block, const Section& section) {
  variable.elements = section;
  variable.span = common_part(section.span(), block);
  variable.lent = variable.is_written() && variable.mapping ? section.span() : variable.span;
}

// The device memory at an address, if the host can use it and the region has no other name for it.
Span reachable_block(Construct& construct, const char* address) {
  if (!backend::traits.poisons) return {};
  const Mapping* const mapping = construct.device->table.holding_device_address(address);
  if (!mapping) return construct.device->program_block_of(address);
  const auto is_named = [&](const Construct::Grant& grant) { return grant.mapping == mapping; };
  const bool has_name = std::any_of(construct.grants.begin(), construct.grants.end(), is_named);
  return has_name ? Span{} : span_of(mapping->device, mapping->host.bytes());
}

// The mapping that the device's copy of a link leads to, if the host's leads to the same data.
Mapping* target_of(Device& device, const Attachment& attachment, char* host) {
  char* const address = reinterpret_cast<char*>(attachment.words[0] & ~detail::attached_mark);
  const auto fits = [&](Mapping* mapping) {
    return mapping && mapping->device_of(host) == address;
  };
  Mapping* mapping = device.table.holding(span_of(host, 1));
  if (!fits(mapping)) mapping = device.table.made_from(host);
  return fits(mapping) ? mapping : nullptr;
}

void cover_component(Watched& target, const Attachment& attachment, char* host) {
  target.is_fortran = true;
  Section section(span_of(host, target.element_bytes));
  for (auto word = attachment.words.begin() + 1; word != attachment.words.end(); word += 3) {
    target.axes.push_back({long(word[0]), long(word[1]), long(word[2]) * target.element_bytes});
    section.repeat(target.axes.back().extent, target.axes.back().stride);
  }
  cover_section(target, target.mapping->host, section);
}

// Watches what one field of each element leads to: each component, and each mapping of C rows.
void follow_link(Replay& replay, Device& device, const Watched& holder, const Layout::Part& link) {
  const bool is_c = link.holds == Holds::pointer;
  const char* const name = replay.names.emplace_back(holder.name + link.name).c_str();
  std::map<Mapping*, Watched*> rows;
  const auto follow = [&](char* slot, long index) {
    char* host;
    memcpy(&host, slot, sizeof host);
    const auto attachment = holder.mapping->attachments.find(slot);
    if (attachment == holder.mapping->attachments.end()) {
      // Device code stops at a component that is not attached.
      if (host && is_c) replay.give_up("it uses pointers that are not all attached");
      return;
    }
    const unsigned long address = attachment->second.words[0] & ~detail::attached_mark;
    if (reinterpret_cast<char*>(address) == nowhere()) return;
    Mapping* const mapping = target_of(device, attachment->second, host);
    if (!mapping) return replay.give_up("it uses a pointer that has changed since it was attached");
    Watched*& target = rows[mapping];
    if (!target || !is_c) target = &add_watched(replay, name, holder.watch, link.target);
    const std::string which = index < 0 ? "" : formatted("[%ld]", index);
    target->bases.try_emplace(host, holder.designator(slot) + link.name + which);
    if (std::exchange(target->mapping, mapping)) return;
    if (!is_c) return cover_component(*target, attachment->second, host);
    target->axes = {{0, -1, target->element_bytes}};
    cover_block(*target, mapping->host);
  };
  const long count = is_c ? link.bytes / sizeof(void*) : 1;
  holder.for_each_element(holder.span, [&](char* element) {
    for (long i = 0; i < count; i++) {
      follow(element + link.offset + i * sizeof(void*), count > 1 ? i : -1);
    }
  });
}

void find_pointers(Watched& variable) {
  if (!variable.layout->links.empty()) {
    variable.for_each_element(variable.span, [&](char* element) {
      for (const Layout::Part& link : variable.layout->links) {
        append(variable.pointers, span_of(element + link.offset, link.bytes));
      }
    });
  }
  if (!variable.mapping) return;
  const auto& attachments = variable.mapping->attachments;
  for (auto next = attachments.lower_bound(variable.span.start);
       next != attachments.end() && next->first < variable.span.end; ++next) {
    const Span slot = span_of(next->first, next->second.words.size() * sizeof(long));
    append(variable.pointers, common_part(slot, variable.span));
  }
}

// Goes on from the latest variable to all that it leads to.
void follow_links(Replay& replay, Device& device) {
  for (unsigned long next = replay.variables.size() - 1; next < replay.variables.size(); next++) {
    Watched& holder = replay.variables[next];
    find_pointers(holder);
    for (const Layout::Part& link : holder.layout->links) {
      if (!link.target || !link.target->bytes) continue;
      if (!holder.mapping) return replay.give_up("it uses pointers that are not all attached");
      follow_link(replay, device, holder, link);
    }
  }
}

}  // namespace

void watch_private(Replay& replay, const Item& item) {
  const Span span = item.extent == Extent::unknown ? host_block_of(item.base) : item.section.span();
  if (!span.start) return replay.give_up("it writes private data of unknown size");
  Watched& variable = add_watched(replay, item.name, Watch::copy, layout_of(replay, {1, {}}));
  variable.elements = Section(variable.lent = variable.span = span);
}

Watched& watch_scalar(Replay& replay, Device& device, const char* name, const void* host,
                      Watch watch, const Element& element) {
  const Span span = span_of(host, element.bytes);
  Watched& variable = add_watched(replay, name, watch, layout_of(replay, element));
  variable.bases[span.start] = name;
  variable.is_scalar = true;
  variable.elements = Section(variable.lent = variable.span = span);
  if (watch != Watch::copy) variable.mapping = device.table.holding(span);
  return variable;
}

void watch_array(Replay& replay, Construct& construct, const char* name, HostData data,
                 const long* lower, std::initializer_list<long> extents, Watch watch,
                 const Element& element) {
  Item item(name, data, Action::implicit);
  locate_on_host(item);
  if (!item.base || element.bytes == 0 || (data.fortran && item.extent == Extent::empty)) return;
  if (watch == Watch::copy) return watch_private(replay, item);
  const auto grant =
      std::find_if(construct.grants.begin(), construct.grants.end(), [&](auto& given) {
        return given.mapping && given.pointer == given.mapping->device_of(item.base) &&
               (!data.fortran || item.extent != Extent::known ||
                given.mapping->host.overlaps(item.section.span()));
      });
  Mapping* const mapping = grant == construct.grants.end() ? nullptr : grant->mapping;
  const Span block = mapping ? mapping->host : reachable_block(construct, item.base);
  if (!block.start) {
    if (item.extent != Extent::empty)
      replay.give_up("it uses a device address, or data that is absent");
    return;
  }
  Watched& variable = add_watched(replay, name, watch, layout_of(replay, element));
  variable.bases[item.base] = name;
  variable.mapping = mapping;
  variable.is_in_place = !mapping;
  bool is_open = item.extent != Extent::known || (data.c && data.c->kind != accport_is_object);
  if (const Descriptor* array = data.fortran) {
    variable.is_fortran = true;
    for (int d = 0; d < array->rank; d++) {
      variable.axes.push_back({lower ? lower[d] : 1, array->dim[d].extent, array->dim[d].sm});
    }
    // Old programs write `a(1)` for `a(*)`.
    is_open |=
        array->rank > 0 && array->dim[array->rank - 1].extent == 1 && item.section.contiguous();
  } else {
    long stride = variable.element_bytes;
    for (auto extent = std::rbegin(extents); extent != std::rend(extents); stride *= *extent++) {
      variable.axes.insert(variable.axes.begin(), {0, *extent, stride});
    }
    if (is_open || extents.size() || long(data.c->bytes) != stride) {
      variable.axes.insert(variable.axes.begin(), {0, -1, stride});
    }
  }
  if (is_open) {
    cover_block(variable, block);
  } else {
    cover_section(variable, block, item.section);
  }
  follow_links(replay, *construct.device);
}

bool has_unlike_overlap(const Replay& replay) {
  std::vector<const Watched*> written;
  for (const Watched& variable : replay.variables) {
    const bool holds_numbers = variable.watch == Watch::copy || !variable.layout->numbers.empty();
    if (variable.is_written() && holds_numbers) written.push_back(&variable);
  }
  std::sort(written.begin(), written.end(),
            [](const Watched* a, const Watched* b) { return a->span.start < b->span.start; });
  const auto are_alike = [](const Watched& a, const Watched& b) {
    const auto &these = a.layout->numbers, &those = b.layout->numbers;
    const auto is_same = [](const Layout::Part& x, const Layout::Part& y) {
      return x.holds == y.holds && x.part_bytes == y.part_bytes && x.offset == y.offset;
    };
    return a.is_compared() && b.is_compared() && !a.is_scalar && !b.is_scalar &&
           (a.watch == Watch::unordered) == (b.watch == Watch::unordered) &&
           std::equal(these.begin(), these.end(), those.begin(), those.end(), is_same);
  };
  const Watched* furthest = nullptr;
  for (const Watched* next : written) {
    if (furthest && furthest->span.overlaps(next->span) &&
        (furthest->is_compared() || next->is_compared()) && !are_alike(*furthest, *next)) {
      return true;
    }
    if (!furthest || next->span.end > furthest->span.end) furthest = next;
  }
  return false;
}

std::string Watched::full_name() const {
  if (!mapping_name || is_same_variable(mapping_name, name)) return formatted("'%s'", name);
  return formatted("'%s' (the '%s' of %s)", name, mapping_name, mapping_site);
}

std::string Watched::part_on_device() const {
  return formatted("only %s to %s is on the device", designator(span.start).c_str(),
                   designator(span.end - element_bytes).c_str());
}

std::string Watched::designator(const char* address) const {
  auto row = bases.upper_bound(const_cast<char*>(address));
  if (row != bases.begin()) --row;
  long offset = address - row->first;
  std::vector<unsigned long> order;
  for (unsigned long d = 0; d < axes.size(); d++) {
    if (axes[d].stride < 0) offset -= (axes[d].extent - 1) * axes[d].stride;
    if (axes[d].stride && (axes[d].extent != 1 || d + 1 == axes.size())) order.push_back(d);
  }
  std::stable_sort(order.begin(), order.end(), [&](unsigned long a, unsigned long b) {
    return labs(axes[a].stride) > labs(axes[b].stride);
  });
  std::vector<long> steps(axes.size());
  for (const unsigned long d : order) {
    const long stride = labs(axes[d].stride),
               step = (offset - (offset < 0) * (stride - 1)) / stride;
    offset -= step * stride;
    steps[d] = axes[d].stride < 0 ? axes[d].extent - 1 - step : step;
  }
  std::string text = row->second;
  for (unsigned long d = 0; d < axes.size(); d++) {
    text += !is_fortran ? "[" : d ? ", " : "(";
    text += std::to_string(axes[d].lower + steps[d]);
    text += !is_fortran ? "]" : d + 1 == axes.size() ? ")" : "";
  }
  for (const Layout::Part& field : layout->numbers) {
    const long inside = offset - field.offset;
    if (inside < 0 || inside >= field.bytes) continue;
    const long number_bytes = field.part_bytes * (field.holds == Holds::complex ? 2 : 1);
    text += field.name;
    if (field.bytes > number_bytes) {
      text +=
          formatted(" (element %ld of %ld)", inside / number_bytes + 1, field.bytes / number_bytes);
    }
    if (field.holds == Holds::complex) {
      text = (inside % number_bytes ? "the imaginary part of " : "the real part of ") + text;
    }
  }
  return text;
}

}  // namespace accport::runtime
