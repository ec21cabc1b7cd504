// The procedures behind module openacc and openacc_lib.h.
#include <algorithm>
#include <cstring>

#include "api_data.h"
#include "failure.h"
#include "openacc.h"
#include "section.h"

namespace accport::runtime {

namespace {

// Sizes and queues arrive as descriptors, so that one interface takes every integer kind.
long integer_in(const char* routine, const Descriptor* argument) {
  const void* const value = argument->base_addr;
  if (argument->rank == 0 && argument->elem_len == 8) return *static_cast<const long*>(value);
  if (argument->rank == 0 && argument->elem_len == 4) return *static_cast<const int*>(value);
  if (argument->rank == 0 && argument->elem_len == 2) return *static_cast<const short*>(value);
  if (argument->rank == 0 && argument->elem_len == 1)
    return *static_cast<const signed char*>(value);
  current_site = routine;
  fail("a size, queue or device argument is not an integer scalar");
}

long queue_in(const char* routine, const Descriptor* async) {
  return async ? integer_in(routine, async) : long(acc_async_sync);
}

void run_from_fortran(const char* routine, DataRoutine what, const Descriptor* data,
                      const Descriptor* bytes, const Descriptor* async) {
  Descriptor block = {};
  if (bytes) {
    block.base_addr = data->base_addr;
    block.elem_len = std::max(integer_in(routine, bytes), 0L);
  }
  run_data_routine(routine, what, bytes ? &block : data, queue_in(routine, async));
}

}  // namespace

}  // namespace accport::runtime

using namespace accport::runtime;
using accport::Descriptor;

extern "C" {

// The array form and the sized form, each with and without a queue.
#define ACCPORT_FORTRAN_DATA_ROUTINE(symbol, name, what)                              \
  void accport_##symbol(Descriptor* data, Descriptor* bytes) {                        \
    run_from_fortran("acc_" #name, DataRoutine::what, data, bytes, nullptr);          \
  }                                                                                   \
  void accport_##symbol##_2(Descriptor* data, Descriptor* async) {                    \
    run_from_fortran("acc_" #name "_async", DataRoutine::what, data, nullptr, async); \
  }                                                                                   \
  void accport_##symbol##_3(Descriptor* data, Descriptor* bytes, Descriptor* async) { \
    run_from_fortran("acc_" #name "_async", DataRoutine::what, data, bytes, async);   \
  }
ACCPORT_FORTRAN_DATA_ROUTINE(in, copyin, copyin)
ACCPORT_FORTRAN_DATA_ROUTINE(new, create, create)
ACCPORT_FORTRAN_DATA_ROUTINE(out, copyout, copyout)
ACCPORT_FORTRAN_DATA_ROUTINE(end_out, copyout_finalize, copyout_finalize)
ACCPORT_FORTRAN_DATA_ROUTINE(drop, delete, release)
ACCPORT_FORTRAN_DATA_ROUTINE(end, delete_finalize, delete_finalize)
ACCPORT_FORTRAN_DATA_ROUTINE(put, update_device, update_device)
ACCPORT_FORTRAN_DATA_ROUTINE(get, update_self, update_self)

// Fortran reads the result as a LOGICAL of any size.
long accport_is_present(Descriptor* data, Descriptor* bytes) {
  if (bytes) return acc_is_present(data->base_addr, integer_in("acc_is_present", bytes));
  if (!data->base_addr) return acc_is_present(nullptr, 0);
  const Section section = section_of(*data, data->rank - is_assumed_size(*data));
  return section.empty() || acc_is_present(section.span().start, section.span().bytes());
}

void* accport_malloc(Descriptor* bytes) { return acc_malloc(integer_in("acc_malloc", bytes)); }
void* accport_deviceptr(Descriptor* data) { return acc_deviceptr(data->base_addr); }
void accport_unmap_data(Descriptor* data) { acc_unmap_data(data->base_addr); }
void accport_map_data(Descriptor* data, void* device, Descriptor* bytes) {
  acc_map_data(data->base_addr, device, integer_in("acc_map_data", bytes));
}

void accport_to_device(void* target, Descriptor* source, Descriptor* bytes, Descriptor* async) {
  const char* const routine = "acc_memcpy_to_device";
  copy_memory(routine, Route::to_device, target, source->base_addr, integer_in(routine, bytes),
              queue_in(routine, async), true);
}
void accport_from_device(Descriptor* target, void* source, Descriptor* bytes, Descriptor* async) {
  const char* const routine = "acc_memcpy_from_device";
  copy_memory(routine, Route::to_host, target->base_addr, source, integer_in(routine, bytes),
              queue_in(routine, async), true);
}
void accport_within_device(void* target, void* source, Descriptor* bytes, Descriptor* async) {
  const char* const routine = "acc_memcpy_device";
  copy_memory(routine, Route::on_device, target, source, integer_in(routine, bytes),
              queue_in(routine, async), true);
}
void accport_d2d(Descriptor* target, Descriptor* source, Descriptor* bytes,
                 Descriptor* target_device, Descriptor* source_device, Descriptor* async) {
  const char* const routine = "acc_memcpy_d2d";
  acc_memcpy_d2d_async(target->base_addr, source->base_addr, integer_in(routine, bytes),
                       integer_in(routine, target_device), integer_in(routine, source_device),
                       queue_in(routine, async));
}

// Fortran passes only a pointer's target, so the translator replaces every call that it sees.
void accport_attach(Descriptor*, Descriptor*) {
  current_site = nullptr;
  fail(
      "acc_attach and acc_detach must be called by those names, in a file that accport has "
      "translated");
}

void accport_get_property_string(int number, int type, int property, char* text, int length) {
  const char* value =
      acc_get_property_string(number, acc_device_t(type), acc_device_property_t(property));
  memset(text, ' ', length);
  if (value) memcpy(text, value, std::min<size_t>(strlen(value), length));
}

// A Fortran file cannot both define a procedure and bind to a C function of the same name.
#define ACCPORT_SECOND_NAME(name) \
  decltype(acc_##name) accport_c_##name __attribute__((alias("acc_" #name)));
ACCPORT_SECOND_NAME(get_num_devices)
ACCPORT_SECOND_NAME(set_device_type)
ACCPORT_SECOND_NAME(get_device_type)
ACCPORT_SECOND_NAME(set_device_num)
ACCPORT_SECOND_NAME(get_device_num)
ACCPORT_SECOND_NAME(get_property)
ACCPORT_SECOND_NAME(init_device)
ACCPORT_SECOND_NAME(shutdown_device)
ACCPORT_SECOND_NAME(on_device)
ACCPORT_SECOND_NAME(async_test_device)
ACCPORT_SECOND_NAME(async_test_all_device)
ACCPORT_SECOND_NAME(wait_device_async)
ACCPORT_SECOND_NAME(wait_all_device_async)
ACCPORT_SECOND_NAME(wait_any_device)
ACCPORT_SECOND_NAME(get_default_async)
ACCPORT_SECOND_NAME(set_default_async)
ACCPORT_SECOND_NAME(get_cuda_stream)
ACCPORT_SECOND_NAME(set_cuda_stream)
ACCPORT_SECOND_NAME(free)
ACCPORT_SECOND_NAME(hostptr)

}  // extern "C"
