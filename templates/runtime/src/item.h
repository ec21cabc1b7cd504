// One piece of host data in a clause, in terms that do not depend on the language.
#pragma once

#include <string>
#include <vector>

#include "accport/host_data.h"
#include "section.h"
#include "table.h"

namespace accport::runtime {

enum class Action {
  map,  // copy, copyin, copyout and create
  implicit,
  present,
  no_create,
  attach,
  detach,
  release,
  update_host,
  update_device,
  none,
};

// How much is known about the bytes that an item stands for.
enum class Extent { known, unknown, empty };

struct Item {
  Item(const char* name, HostData data, Action action) : name(name), data(data), action(action) {}

  const char* name;
  HostData data;  // valid only during the call that collected it
  Action action;
  bool in = false, out = false, zero = false;
  bool always = false;  // copied or released whatever the reference counts

  Extent extent = Extent::empty;
  Section section;
  char* base = nullptr;     // the address that the source's subscripts start from
  char* pointer = nullptr;  // the C pointer that holds `base`
  bool holds_rows = false;  // its elements are pointers, and their targets are further items
  long rows = 0;            // how many such items follow a clause's own
  bool is_row = false;
  bool is_part = false;  // `section` came from a Part
  const long* lower = nullptr;

  Mapping* mapping = nullptr;
  bool passes_through = false;  // kernels get the address as it is

  bool is_bare_pointer() const { return data.c && data.c->kind == accport_is_pointer && !is_part; }
};

// Fills in where the data lies, leaving out the targets of pointers inside it.
void locate_on_host(Item& item);

// Narrows an item of unknown extent.
void restrict_to(Item& item, Part part);

// Adds an item for each target of the pointers that `items[index]` holds, and so on down.
void add_rows(std::vector<Item>& items, unsigned long index);

// Fails unless the stride is a whole number of elements.
long stride_in_elements(const Item& item, const Descriptor& array, int dimension);

// Stands for the device address of data that has no bytes: not null, and not readable.
inline char* nowhere() { return reinterpret_cast<char*>(4096); }

// A clause's text may add subscripts to the name.
bool is_same_variable(const char* clause, const char* name);

// The name, bounds and size, for a message.
std::string describe(const Item& item);

}  // namespace accport::runtime
