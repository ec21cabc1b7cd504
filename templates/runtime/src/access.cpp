// What a launcher gets for its kernels: addresses, shapes, values and private copies.
#include <algorithm>
#include <cstring>

#include "construct.h"
#include "failure.h"
#include "verify.h"

namespace accport {

using namespace runtime;

namespace {

Item located(const char* name, HostData data) {
  Item item(name, data, Action::implicit);
  locate_on_host(item);
  return item;
}

// The directive's own clause for the same variable, if it has exactly one.
const Item* only_clause(const Construct& construct, const Item& wanted) {
  const Item* found = nullptr;
  for (const Item& item : construct.items) {
    if (item.is_row || item.base != wanted.base || strcmp(item.name, wanted.name) != 0) continue;
    if (found) return nullptr;
    found = &item;
  }
  return found;
}

// True if a clause has excused the variable from being present.
bool is_excused(const Construct& construct, const Item& wanted, Extent extent) {
  return std::any_of(construct.items.begin(), construct.items.end(), [&](const Item& item) {
    const bool related = item.base == wanted.base || is_same_variable(item.name, wanted.name);
    return related && (extent == Extent::empty ? item.extent == extent : item.passes_through);
  });
}

bool is_under_no_create(const Construct& construct, const Item& wanted) {
  const std::vector<Construct*>& stack = Construct::data_stack();
  return is_excused(construct, wanted, Extent::known) ||
         std::any_of(stack.begin(), stack.end(),
                     [&](Construct* outer) { return is_excused(*outer, wanted, Extent::known); });
}

// The device bytes that a kernel may touch through the variable.
Span reach_of(const Item& wanted, const Item* clause, const Mapping& mapping) {
  if (!mapping.attachments.empty()) return {};
  const bool is_exact =
      clause && (clause->is_part || (clause->extent == Extent::known && !clause->data.fortran));
  const Span host = is_exact                         ? clause->section.span()
                    : wanted.extent == Extent::known ? wanted.section.span()
                                                     : mapping.host;
  return span_of(mapping.device_of(host.start), host.bytes());
}

// The same for a pointer that the launcher holds. Empty if it is not known.
Span reach_from(const Construct& construct, const void* pointer) {
  Span all = {};
  for (const Construct::Grant& grant : construct.grants) {
    if (grant.pointer != pointer) continue;
    if (!grant.reach.start) return {};
    all.start = all.start ? std::min(all.start, grant.reach.start) : grant.reach.start;
    all.end = std::max(all.end, grant.reach.end);
  }
  if (!all.start) all = construct.device->program_block_of(pointer);
  if (all.start) return all;
  const Mapping* mapping = construct.device->table.holding_device_address(pointer);
  return mapping ? span_of(mapping->device, mapping->host.bytes()) : Span{};
}

void pack(const Descriptor& array, int dimension, const char* source, char*& target) {
  if (dimension < 0) {
    target = std::copy_n(source, array.elem_len, target);
    return;
  }
  for (long i = 0; i < array.dim[dimension].extent; i++) {
    pack(array, dimension - 1, source + i * array.dim[dimension].sm, target);
  }
}

bool is_in_element_order(const Descriptor& array) {
  long stride = array.elem_len;
  for (int d = 0; d < array.rank; d++) {
    if (array.dim[d].extent != 1 && array.dim[d].sm != stride) return false;
    stride *= array.dim[d].extent;
  }
  return true;
}

}  // namespace

void* Directive::base_of(HostData data) { return located("", data).base; }

// Such memory may be managed, and so read by the host as soon as the region ends.
void* Directive::program_address(HostData data) {
  Session(construct_->start())->expose();
  return base_of(data);
}

void* Directive::address_of(const char* name, HostData data, const long* lower, long element_bytes,
                            bool may_be_longer, bool writable) {
  Construct& construct = *construct_;
  const Session device(construct.start());
  Item wanted = located(name, data);
  wanted.lower = lower;
  if (!wanted.base) return nullptr;
  const long excess = data.fortran ? long(data.fortran->elem_len) - element_bytes : 0;
  if (element_bytes > 1 && (excess < 0 || (excess > 0 && !may_be_longer))) {
    fail(
        "%s has elements of %lu bytes, but was translated for %ld; translate it with the "
        "compiler's default-kind flags",
        describe(wanted).c_str(), data.fortran->elem_len, element_bytes);
  }
  const Item* const clause = only_clause(construct, wanted);
  Mapping* mapping =
      clause && (wanted.extent != Extent::known || clause->is_part) ? clause->mapping : nullptr;
  if (!mapping && !(data.fortran && wanted.extent == Extent::empty))
    mapping = construct.find(wanted);
  if (mapping) {
    char* const pointer = mapping->device_of(wanted.base);
    device->use(*construct.queue, *mapping);
    construct.grants.push_back({pointer, reach_of(wanted, clause, *mapping), mapping, writable});
    return pointer;
  }
  if (is_under_no_create(construct, wanted)) return wanted.base;
  if (device->is_device_address(wanted.base)) return program_address(data);
  if (wanted.extent == Extent::empty || is_excused(construct, wanted, Extent::empty) ||
      construct.was_mapped_empty(wanted)) {
    return nowhere();
  }
  construct.fail_absent(wanted);
}

void Directive::measure(const char* name, HostData data, int rank, bool unit, long* extents,
                        long* strides) {
  const Descriptor* const array = data.fortran;
  const bool exists = array && array->base_addr;
  const Item item = exists ? located(name, data) : Item(name, data, Action::none);
  if (exists && array->rank != rank) {
    fail("%s was translated as an array of rank %d", describe(item).c_str(), rank);
  }
  if (unit && !unit_stride(data)) {
    fail("%s is not contiguous in its first dimension, as this region needs",
         describe(item).c_str());
  }
  for (int d = 0; d < rank; d++) {
    extents[d] = detail::extent_of(data, d);
    strides[d] = unit && d == 0 ? 1 : exists ? stride_in_elements(item, *array, d) : 0;
  }
}

void* Directive::allocate(long count, long element_bytes, const void* host) {
  const Session device(construct_->start());
  long bytes;
  if (__builtin_mul_overflow(std::max(count, 0L), element_bytes, &bytes)) bytes = __LONG_MAX__;
  char* const address = construct_->allocate_temporary(bytes, "a temporary");
  if (host && bytes) {
    construct_->count_transfer(true, "(private)", bytes);
    device->upload(*construct_->queue, address, plane_of(span_of(host, bytes)));
  }
  construct_->grants.push_back({address, span_of(address, bytes), nullptr, true});
  return address;
}

void* Directive::private_copy(HostData data) {
  const Item item = located("firstprivate data", data);
  if (item.extent == Extent::empty) return item.base ? nowhere() : nullptr;
  if (item.extent == Extent::unknown || item.holds_rows) {
    fail("cannot make a private copy of %s: it is not one block of known size",
         describe(item).c_str());
  }
  const Span span = item.section.span();
  if (data.fortran && !is_in_element_order(*data.fortran)) {
    Session(construct_->start())->settle(span);
    std::vector<char> packed(item.section.bytes());
    char* next = packed.data();
    pack(*data.fortran, data.fortran->rank - 1, item.base, next);
    return allocate(packed.size(), 1, packed.data());
  }
  char* const pointer =
      static_cast<char*>(allocate(span.bytes(), 1, span.start)) - (span.start - item.base);
  construct_->grants.back().pointer = pointer;
  return pointer;
}

void Directive::read(void* result, const void* host, long bytes) {
  const Session device(construct_->start());
  const Span span = span_of(host, bytes);
  if (Mapping* mapping = device->table.holding(span)) {
    construct_->read_device(result, *mapping, span);
  } else {
    device->settle(span);
    memcpy(result, host, bytes);
  }
}

void Directive::return_pointer(void* variable, const void* pointer) {
  const Session device(construct_->start());
  const Mapping* mapping = device->table.holding_device_address(pointer);
  for (const Construct::Grant& grant : construct_->grants) {
    if (grant.pointer == pointer) mapping = grant.mapping;
  }
  const char* host = static_cast<const char*>(pointer);
  if (mapping) host = mapping->host.start + (host - mapping->device);
  if (pointer != nowhere()) memcpy(variable, &host, sizeof host);
}

long Directive::bytes_behind(const void* pointer) {
  const Session device(construct_->start());
  return reach_from(*construct_, pointer).bytes();
}

bool Directive::disjoint(const void* first, const void* second) {
  if (!first || !second || first == nowhere() || second == nowhere()) return true;
  const Session device(construct_->start());
  const Span a = reach_from(*construct_, first), b = reach_from(*construct_, second);
  return a.start && b.start && !a.overlaps(b);
}

}  // namespace accport

namespace {

void* use_device(accport::HostData data, bool wanted, bool if_present, const char* name,
                 const char* site) {
  using namespace accport;
  Directive directive(site);
  Construct& construct = directive.construct();
  Item item = located(name, data);
  if (!wanted || construct.shares_memory || !item.base) return item.base;
  const Session device(construct.start());
  device->expose();
  if (is_verifying) note_probe(site);
  if (Mapping* mapping = construct.find(item)) {
    mapping->escape();
    return mapping->device_of(item.base);
  }
  item.action = Action::present;
  if (if_present || item.extent == Extent::empty || device->is_device_address(item.base)) {
    return item.base;
  }
  construct.fail_absent(item);
}

}  // namespace

void* accport_address(void* object) { return object; }

void* accport_use_device(const accport_data* data, int wanted, int if_present, const char* name,
                         const char* site) {
  return use_device(data, wanted, if_present, name, site);
}

void* accport_use_device_fortran(accport_descriptor* data, int wanted, int if_present,
                                 const char* name, const char* site) {
  return use_device(data, wanted, if_present, name, site);
}
