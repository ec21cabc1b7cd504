// Subscripts that tell the runtime when they are out of bounds. Only verifying builds use these.
#pragma once

#include "accport/checks.h"
#include "accport/stop.h"
#include "accport/views.h"

namespace accport {

// Where the source has an array element.
struct Mention {
  const char *site, *name;
};

namespace detail {

#define ACCPORT_RARE [[maybe_unused]] static __device__ __attribute__((noinline))

ACCPORT_DEVICE Checks* checks() {
#ifdef ACCPORT_CPU
  return host_checks;
#else
  return services.checks;
#endif
}

// Null if this mistake is in the log already, or the log is full.
ACCPORT_RARE BadSubscript* claim_entry(Mention mention, BadSubscript::Kind kind) {
  Checks* const all = checks();
  const unsigned long long key = 4099 * reinterpret_cast<unsigned long>(mention.site) +
                                 4 * reinterpret_cast<unsigned long>(mention.name) + int(kind);
  for (int i = 0; all && i < most_bad_subscripts; i++) {
    unsigned long long owner = load_fresh(all->claims + i);
#ifdef ACCPORT_CPU
    if (!owner) owner = __sync_val_compare_and_swap(all->claims + i, 0ull, key);
#else
    if (!owner) owner = atomicCAS(all->claims + i, 0ull, key);
#endif
    if (owner == key) return nullptr;
    if (owner) continue;
    BadSubscript& entry = all->log->bad[i];
    entry.kind = kind;
    copy_text(entry.site, mention.site);
    copy_text(entry.name, mention.name);
    return &entry;
  }
  return nullptr;
}

// The access that follows may crash.
ACCPORT_DEVICE void publish(BadSubscript& entry) {
#ifdef ACCPORT_CPU
  __atomic_store_n(&entry.is_written, 1, __ATOMIC_RELEASE);
  if (!multicore) report_bad_subscripts();
#else
  __threadfence_system();
  *static_cast<volatile int*>(&entry.is_written) = 1;
  __threadfence_system();
#endif
}

// Each subscript is followed by its lower bound and its extent.
template <class... Triples>
static __device__ __attribute__((noinline)) void log_bounds(Mention mention,
                                                            BadSubscript::Kind kind,
                                                            Triples... triples) {
  BadSubscript* const entry = claim_entry(mention, kind);
  if (!entry) return;
  const long all[] = {triples...};
  entry->rank = sizeof...(Triples) / 3;
  for (int d = 0; d < int(sizeof...(Triples)) / 3; d++) {
    entry->subscripts[d] = all[3 * d];
    entry->lowers[d] = all[3 * d + 1];
    entry->extents[d] = all[3 * d + 2];
  }
  publish(*entry);
}

ACCPORT_DEVICE const Reach* reach_over(const Checks::Table& table, const char* start, long bytes) {
  int low = 0;
  for (int high = table.count; low < high;) {
    const int middle = (low + high) / 2;
    if (table.reaches[middle].end <= start) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low < table.count && table.reaches[low].start < start + bytes ? table.reaches + low
                                                                       : nullptr;
}

// A base that belongs to no reach is a thread's own memory, or data that is not followed.
ACCPORT_RARE void check_address(Mention mention, const char* base, const char* address, long bytes,
                                bool is_touched) {
  const Checks::Table& table = checks()->table;
  if (const Reach* reach = reach_over(table, address, bytes)) {
    if (!is_touched || !reach->touched || address < reach->start) return;
    for (long i = 0; i < bytes && address + i < reach->end; i++) {
      reach->touched[address + i - reach->start] = 1;
    }
    return;
  }
  const Reach* own = reach_over(table, base, 1);
  if (own && !table.is_complete && own->base != base) own = nullptr;
  for (int i = table.count; i < table.count + table.shifted; i++) {
    if (table.reaches[i].base == base) own = table.reaches + i;
  }
  if (!own) return;
  const bool is_far = address < own->start - guard_bytes || address >= own->end + guard_bytes;
  using Kind = BadSubscript::Kind;
  if (BadSubscript* entry = claim_entry(mention, is_far ? Kind::far_from_data : Kind::near_data)) {
    entry->address = address;
    entry->reach_start = own->start;
    publish(*entry);
  }
  if (is_far) halt("is subscripted far outside its data", mention.name, mention.site, 1, true);
}

template <bool is_touched, class T>
ACCPORT_DEVICE T* checked_address(Mention mention, const volatile void* base, T* address,
                                  long count = 1) {
  if (const Checks* all = checks(); all && all->table.count) {
    check_address(mention, (const char*)base, (const char*)address, count * sizeof(T), is_touched);
  }
  return address;
}

template <int D, int R, class... Triples>
ACCPORT_DEVICE void log_element(Mention mention, const Shape<R>& shape, const long (&at)[R],
                                Triples... triples) {
  if constexpr (D == R) {
    log_bounds(mention, BadSubscript::Kind::fortran_bounds, triples...);
  } else {
    log_element<D + 1>(mention, shape, at, triples..., at[D], shape.lowers[D], shape.extents[D]);
  }
}

ACCPORT_BOTH int note_print(int count) {
#ifdef ACCPORT_GPU_CODE
  if (checks()) checks()->log->has_printed = 1;
#else
  note_printing();
#endif
  return note_output(count);
}

#undef ACCPORT_RARE

}  // namespace detail

// An element of a Fortran array. `free` has a bit for each dimension whose bounds mean nothing.
// Of a record, only some part may be touched.
template <bool is_touched, unsigned free, class Viewed, class... Subscripts>
ACCPORT_DEVICE auto& checked_element(Mention mention, const Viewed& array,
                                     Subscripts... subscripts) {
  const long at[] = {long(subscripts)...};
  const auto& shape = array.shape();
  bool is_inside = true;
  for (int d = 0; d < int(sizeof...(Subscripts)); d++) {
    const unsigned long step = at[d] - shape.lowers[d], extent = shape.extents[d];
    is_inside &= (free >> d & 1) || step < extent;
  }
  if (!is_inside) detail::log_element<0>(mention, shape, at);
  return *detail::checked_address<is_touched>(mention, array.data(), &array(subscripts...));
}

// An element, or a row, of a C array or pointer.
template <bool is_touched, class T>
ACCPORT_DEVICE T& checked_item(Mention mention, T* pointer, long subscript) {
  return *detail::checked_address<is_touched>(mention, pointer, pointer + subscript);
}

template <bool is_touched, class T, int R>
ACCPORT_DEVICE auto checked_item(Mention mention, const Rows<T, R>& rows, long subscript) {
  const long count = (rows + 1).data() - rows.data();
  detail::checked_address<false>(mention, rows.data(), (rows + subscript).data(), count);
  return rows[subscript];
}

// A thread's own copy of what a C pointer points at.
template <bool is_touched, class T>
ACCPORT_DEVICE T& checked_item(Mention, Sequence<T> own, long subscript) {
  return own[subscript];
}

// A subscript of a C array of known length.
ACCPORT_DEVICE long checked_subscript(Mention mention, long subscript, long length) {
  if (subscript < 0 || subscript >= length) {
    detail::log_bounds(mention, detail::BadSubscript::Kind::c_bounds, subscript, 0L, length);
  }
  return subscript;
}

}  // namespace accport

#undef printf
#define printf(...) ::accport::detail::note_print(::printf(__VA_ARGS__))
