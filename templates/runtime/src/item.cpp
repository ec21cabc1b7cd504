#include "item.h"

#include <cstring>

#include "failure.h"

namespace accport::runtime {

namespace {

char* pointer_at(const char* address) {
  char* value;
  memcpy(&value, address, sizeof value);
  return value;
}

void set_section(Item& item, const Section& section) {
  item.section = section;
  item.extent = section.empty() ? Extent::empty : Extent::known;
}

// Takes the subscripts from `first` up to the next that goes through a pointer, and returns that.
int take_subscripts(Item& item, char* address, int first) {
  const Data& slice = *item.data.c;
  const accport_dimension* dimensions = slice.dimensions;
  item.pointer = dimensions[first].through_pointer ? address : nullptr;
  item.base = item.pointer ? pointer_at(address) : address;
  int end = first + 1;
  while (end < slice.rank && !dimensions[end].through_pointer) end++;
  item.holds_rows = end < slice.rank;
  item.extent = Extent::empty;
  if (!item.base) return end;
  char* start = item.base;
  for (int d = first; d < end; d++)
    start += dimensions[d].start * long(dimensions[d].element_bytes);
  Section section(span_of(start, dimensions[end - 1].element_bytes));
  for (int d = end - 1; d >= first; d--) {
    section.repeat(dimensions[d].length, dimensions[d].element_bytes);
  }
  set_section(item, section);
  return end;
}

void add_rows_from(std::vector<Item>& items, Item table, int dimension) {
  if (!table.holds_rows || table.extent != Extent::known) return;
  table.section.for_each_plane([&](Plane plane) {
    for (long row = 0; row < plane.rows; row++) {
      for (long offset = 0; offset < plane.run; offset += sizeof(char*)) {
        Item item = table;
        item.is_row = true;
        const int next = take_subscripts(item, plane.start + row * plane.pitch + offset, dimension);
        items.push_back(item);
        add_rows_from(items, item, next);
      }
    }
  });
}

std::string fortran_bounds(const Item& item) {
  const Descriptor& array = *item.data.fortran;
  std::string text;
  for (int d = 0; d < array.rank; d++) {
    const long extent = array.dim[d].extent;
    text += d ? ", " : item.lower ? "bounds (" : "shape (";
    if (item.lower) text += std::to_string(item.lower[d]) + ":";
    text += d == array.rank - 1 && is_assumed_size(array)
                ? "*"
                : std::to_string(item.lower ? item.lower[d] + extent - 1 : extent);
  }
  return text.empty() ? text : text + "), ";
}

std::string c_bounds(const Data& slice) {
  std::string text;
  for (int d = 0; d < slice.rank; d++) {
    text += "[" + std::to_string(slice.dimensions[d].start) + ":" +
            std::to_string(slice.dimensions[d].length) + "]";
  }
  return text.empty() ? text : text + ", ";
}

}  // namespace

void locate_on_host(Item& item) {
  if (const Descriptor* array = item.data.fortran) {
    item.base = static_cast<char*>(array->base_addr);
    if (!item.base) return;
    const bool open = is_assumed_size(*array);
    set_section(item, section_of(*array, array->rank - open));
    if (open && item.extent == Extent::known) item.extent = Extent::unknown;
  } else if (const Data* data = item.data.c) {
    char* const address = span_of(data->address, 0).start;
    if (!address) return;
    if (data->kind == accport_is_slice) {
      take_subscripts(item, address, 0);
    } else if (data->kind == accport_is_pointer) {
      item.pointer = address;
      item.base = pointer_at(address);
      if (item.base) item.extent = Extent::unknown;
    } else {
      item.base = address;
      set_section(item, Section(span_of(address, data->bytes)));
    }
  }
}

void restrict_to(Item& item, Part part) {
  const Descriptor* array = item.data.fortran;
  if (!item.base || (item.extent == Extent::empty && !array)) return;
  const long stride = array ? array->dim[array->rank - 1].sm : item.data.c->bytes;
  Section section = array ? section_of(*array, array->rank - 1) : Section(span_of(item.base, stride));
  section.shift(part.first * stride);
  section.repeat(part.last - part.first + 1, stride);
  set_section(item, section);
  item.is_part = true;
}

void add_rows(std::vector<Item>& items, unsigned long index) {
  if (!items[index].holds_rows) return;
  const Data& slice = *items[index].data.c;
  int dimension = 1;
  while (!slice.dimensions[dimension].through_pointer) dimension++;
  add_rows_from(items, items[index], dimension);
  items[index].rows = items.size() - index - 1;
}

long stride_in_elements(const Item& item, const Descriptor& array, int dimension) {
  const long bytes = array.dim[dimension].sm, element = array.elem_len;
  if (element == 0 || array.dim[dimension].extent == 0) return 0;
  if (bytes % element != 0 && array.dim[dimension].extent != 1) {
    fail("%s has elements of %ld bytes that lie %ld bytes apart, which device code cannot address",
         describe(item).c_str(), element, bytes);
  }
  return bytes / element;
}

bool is_same_variable(const char* clause, const char* name) {
  const unsigned long length = strlen(name);
  return strncmp(clause, name, length) == 0 && strchr("([", clause[length]);
}

std::string describe(const Item& item) {
  const std::string bounds = item.data.fortran ? fortran_bounds(item)
                             : item.data.c     ? c_bounds(*item.data.c)
                                               : "";
  char place[96];
  if (item.extent == Extent::known) {
    snprintf(place, sizeof place, "%ld bytes at %p", item.section.bytes(),
             item.section.span().start);
  } else {
    snprintf(place, sizeof place, "at %p", item.base);
  }
  return std::string(item.is_row ? "a row of '" : "'") + item.name + "' (" + bounds + place + ")";
}

}  // namespace accport::runtime

namespace accport {

bool unit_stride(HostData data) {
  const Descriptor* array = data.fortran;
  if (!array || !array->base_addr || array->rank == 0) return true;
  for (int d = 0; d < array->rank; d++) {
    if (detail::extent_of(data, d) == 0) return true;
  }
  return array->dim[0].extent == 1 || array->dim[0].sm == long(array->elem_len);
}

long detail::extent_of(HostData data, int dimension) {
  const Descriptor* array = data.fortran;
  if (!array || !array->base_addr || dimension >= array->rank) return 0;
  const long extent = array->dim[dimension].extent;
  return extent > 0 || (extent == -1 && dimension == array->rank - 1) ? extent : 0;
}

}  // namespace accport
