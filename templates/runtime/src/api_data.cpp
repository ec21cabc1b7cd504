// The OpenACC routines that manage data, in terms of the directives that they equal.
#include "api_data.h"

#include <cstdlib>
#include <cstring>

#include "construct.h"
#include "failure.h"
#include "selection.h"
#include "verify.h"

namespace accport::runtime {

void run_data_routine(const char* routine, DataRoutine what, HostData data, long async) {
  Directive directive(routine);
  const char* const name = "the argument";
  directive.async(async);
  // gfortran may keep an old value in a register across a later wait.
  if (data.fortran) directive.finish_copies();
  if (what == DataRoutine::copyout_finalize || what == DataRoutine::delete_finalize) {
    directive.finalize();
  }
  switch (what) {
    case DataRoutine::copyin:
      directive.copyin(name, data);
      return directive.enter_data();
    case DataRoutine::create:
      directive.create(name, data);
      return directive.enter_data();
    case DataRoutine::copyout:
    case DataRoutine::copyout_finalize:
      directive.copyout(name, data);
      return directive.exit_data();
    case DataRoutine::release:
    case DataRoutine::delete_finalize:
      directive.release(name, data);
      return directive.exit_data();
    case DataRoutine::update_device:
      directive.update_device(name, data);
      return directive.update();
    case DataRoutine::update_self:
      directive.update_host(name, data);
      return directive.update();
  }
}

void copy_memory(const char* routine, Route route, void* target, const void* source, long bytes,
                 long async, bool finish) {
  Directive directive(routine);
  Construct& construct = directive.construct();
  if (bytes == 0) return;
  if (!target || !source) fail("an address is null");
  if (construct.shares_memory) {
    memmove(target, source, bytes);
    return;
  }
  directive.async(async);
  construct.finish_copies = finish;
  const Session device(construct.start());
  Queue& queue = *construct.queue;
  if (route != Route::on_device)
    construct.count_transfer(route == Route::to_device, "(bytes)", bytes);
  if (route == Route::to_device) {
    device->upload(queue, static_cast<char*>(target), plane_of(span_of(source, bytes)));
  } else if (route == Route::to_host) {
    if (is_verifying) note_delivery(construct, "the target", span_of(target, bytes));
    device->download(queue, plane_of(span_of(target, bytes)), static_cast<const char*>(source));
  } else {
    device->copy_on_device(queue, static_cast<char*>(target), static_cast<const char*>(source),
                           bytes);
  }
  construct.complete();
}

namespace {

void run_on_bytes(const char* routine, DataRoutine what, void* host, size_t bytes, long async) {
  const Data data = {accport_is_object, host, bytes, 0, nullptr};
  run_data_routine(routine, what, &data, async);
}

void run_on_pointer(const char* routine, void** pointer, long async, bool attach, bool finalize) {
  const Data data = {accport_is_pointer, pointer, 1, 0, nullptr};
  Directive directive(routine);
  directive.async(async);
  if (finalize) directive.finalize();
  if (attach) {
    directive.attach("the argument", &data);
    directive.enter_data();
  } else {
    directive.detach("the argument", &data);
    directive.exit_data();
  }
}

// The device copy of host bytes on a given device, once the work that uses it has finished.
char* settled_copy(long number, void* host, size_t bytes) {
  const Session device(numbered_device(number));
  device->catch_up();
  Mapping* const mapping = device->table.holding(span_of(host, bytes));
  if (!mapping) fail("the %zu bytes at %p are not present on device %ld", bytes, host, number);
  device->finish_users(*mapping);
  mapping->shadow.clear();
  return mapping->device_of(host);
}

}  // namespace

}  // namespace accport::runtime

using namespace accport::runtime;

// A routine and its asynchronous twin.
#define ACCPORT_DATA_ROUTINE(name, what)                                 \
  void name(void* host, size_t bytes) {                                  \
    run_on_bytes(#name, DataRoutine::what, host, bytes, acc_async_sync); \
  }                                                                      \
  void name##_async(void* host, size_t bytes, int async) {               \
    run_on_bytes(#name "_async", DataRoutine::what, host, bytes, async); \
  }
ACCPORT_DATA_ROUTINE(acc_copyout, copyout)
ACCPORT_DATA_ROUTINE(acc_copyout_finalize, copyout_finalize)
ACCPORT_DATA_ROUTINE(acc_delete, release)
ACCPORT_DATA_ROUTINE(acc_delete_finalize, delete_finalize)
ACCPORT_DATA_ROUTINE(acc_update_device, update_device)
ACCPORT_DATA_ROUTINE(acc_update_self, update_self)

#define ACCPORT_MEMORY_ROUTINE(name, route)                                         \
  void name(void* target, void* source, size_t bytes) {                             \
    copy_memory(#name, Route::route, target, source, bytes, acc_async_sync, false); \
  }                                                                                 \
  void name##_async(void* target, void* source, size_t bytes, int async) {          \
    copy_memory(#name "_async", Route::route, target, source, bytes, async, false); \
  }
ACCPORT_MEMORY_ROUTINE(acc_memcpy_to_device, to_device)
ACCPORT_MEMORY_ROUTINE(acc_memcpy_from_device, to_host)
ACCPORT_MEMORY_ROUTINE(acc_memcpy_device, on_device)

#define ACCPORT_POINTER_ROUTINE(name, attach, finalize)                                           \
  void name(void** pointer) { run_on_pointer(#name, pointer, acc_async_sync, attach, finalize); } \
  void name##_async(void** pointer, int async) {                                                  \
    run_on_pointer(#name "_async", pointer, async, attach, finalize);                             \
  }
ACCPORT_POINTER_ROUTINE(acc_attach, true, false)
ACCPORT_POINTER_ROUTINE(acc_detach, false, false)
ACCPORT_POINTER_ROUTINE(acc_detach_finalize, false, true)

void* acc_copyin(void* host, size_t bytes) {
  run_on_bytes(__func__, DataRoutine::copyin, host, bytes, acc_async_sync);
  return acc_deviceptr(host);
}
void acc_copyin_async(void* host, size_t bytes, int async) {
  run_on_bytes(__func__, DataRoutine::copyin, host, bytes, async);
}
void* acc_create(void* host, size_t bytes) {
  run_on_bytes(__func__, DataRoutine::create, host, bytes, acc_async_sync);
  return acc_deviceptr(host);
}
void acc_create_async(void* host, size_t bytes, int async) {
  run_on_bytes(__func__, DataRoutine::create, host, bytes, async);
}
void* acc_pcopyin(void* host, size_t bytes) { return acc_copyin(host, bytes); }
void* acc_present_or_copyin(void* host, size_t bytes) { return acc_copyin(host, bytes); }
void* acc_pcreate(void* host, size_t bytes) { return acc_create(host, bytes); }
void* acc_present_or_create(void* host, size_t bytes) { return acc_create(host, bytes); }

void* acc_malloc(size_t bytes) {
  current_site = __func__;
  if (bytes == 0) return nullptr;
  if (is_host_current()) return malloc(bytes);
  const Session device(current_device());
  char* const address = device->allocate(bytes, nullptr);
  if (address) device->program_blocks[address] = bytes;
  return address;
}

void acc_free(void* address) {
  current_site = __func__;
  if (!address) return;
  for (Device* device : open_devices()) {
    {
      const Session session(*device);
      const auto block = device->program_blocks.find(static_cast<char*>(address));
      if (block == device->program_blocks.end()) continue;
      device->release(block->first, block->second, nullptr);
      device->program_blocks.erase(block);
    }
    return reselect();
  }
  if (!is_host_current()) fail("%p did not come from acc_malloc, or is already free", address);
  free(address);
}

void acc_map_data(void* host, void* address, size_t bytes) {
  current_site = __func__;
  if (is_host_current() || bytes == 0) return;
  if (!host || !address) fail("an address is null");
  const Session device(current_device());
  const Span span = span_of(host, bytes);
  if (const Mapping* other = device->table.overlapping(span)) {
    fail("the %zu bytes at %p overlap '%s', mapped at %s", bytes, host, other->name, other->site);
  }
  Mapping& mapping =
      device->table.insert(span, span.start, static_cast<char*>(address), Storage::program);
  mapping.name = "the argument";
  mapping.site = __func__;
  mapping.permanent = true;
  device->expose();
  mapping.escape();
}

void acc_unmap_data(void* host) {
  current_site = __func__;
  if (is_host_current() || !host) return;
  const Session device(current_device());
  Mapping* const mapping = device->table.holding(span_of(host, 1));
  if (!mapping || mapping->storage != Storage::program || mapping->host.start != host) {
    fail("%p was not mapped by acc_map_data", host);
  }
  if (mapping->structured) fail("the data at %p is still used by a data construct", host);
  device->remove(*mapping);
}

void* acc_deviceptr(void* host) {
  current_site = __func__;
  if (is_host_current() || !host) return host;
  const Session device(current_device());
  Mapping* mapping = device->table.holding(span_of(host, 1));
  if (!mapping) return nullptr;
  device->expose();
  mapping->escape();
  return mapping->device_of(host);
}

void* acc_hostptr(void* address) {
  current_site = __func__;
  if (is_host_current() || !address) return address;
  const Session device(current_device());
  const Mapping* mapping = device->table.holding_device_address(address);
  return mapping ? mapping->host.start + (static_cast<char*>(address) - mapping->device) : nullptr;
}

int acc_is_present(void* host, size_t bytes) {
  current_site = __func__;
  if (is_verifying) note_probe(__func__);
  if (is_host_current()) return true;
  return host && Session(current_device())->table.holding(span_of(host, bytes ? bytes : 1));
}

void acc_memcpy_d2d(void* target, void* source, size_t bytes, int target_device,
                    int source_device) {
  acc_memcpy_d2d_async(target, source, bytes, target_device, source_device, acc_async_sync);
}

// The copy is complete on return, because no queue of the target device could wait for it.
void acc_memcpy_d2d_async(void* target, void* source, size_t bytes, int target_device,
                          int source_device, int async) {
  current_site = "acc_memcpy_d2d";
  if (bytes == 0) return;
  if (is_host_current()) {
    memmove(target, source, bytes);
    return;
  }
  char* const to = settled_copy(target_device, target, bytes);
  const char* const from = settled_copy(source_device, source, bytes);
  {
    const Session device(numbered_device(source_device));
    Queue& queue = device->queue(queue_id(async));
    accport::backend::copy(to, from, bytes, device->enqueue(queue));
    device->finish(queue);
  }
  reselect();
}
