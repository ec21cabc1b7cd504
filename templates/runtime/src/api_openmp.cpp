// OpenMP's device routines. The host's OpenMP library has them too, but knows of no device.
// They are weak, so that a program may bring its own.
#include <cstdlib>
#include <cstring>

#include "failure.h"
#include "openacc.h"

namespace {

// As in OpenMP 5.1, the host comes after the devices.
int host_number() { return acc_get_num_devices(acc_device_not_host); }
bool is_host(int device) { return device == -1 || device == host_number(); }

// Makes a device the current one for as long as it lives.
class OnDevice {
 public:
  explicit OnDevice(int device) : previous_(acc_get_device_num(acc_device_not_host)) {
    acc_set_device_num(device, acc_device_not_host);
  }
  OnDevice(const OnDevice&) = delete;
  ~OnDevice() { acc_set_device_num(previous_, acc_device_not_host); }

 private:
  int previous_;
};

}  // namespace

#define ACCPORT_WEAK extern "C" __attribute__((weak))

// Fortran's routines call these two, whose names no OpenMP library has.
extern "C" int accport_default_device() { return acc_get_device_num(acc_device_not_host); }
extern "C" void accport_set_default_device(int device) {
  if (is_host(device)) accport::runtime::fail("the host cannot be OpenMP's default device");
  acc_set_device_num(device, acc_device_not_host);
}

ACCPORT_WEAK int omp_get_num_devices() { return host_number(); }
ACCPORT_WEAK int omp_get_initial_device() { return host_number(); }
ACCPORT_WEAK int omp_is_initial_device() { return 1; }
ACCPORT_WEAK int omp_get_default_device() { return accport_default_device(); }
ACCPORT_WEAK void omp_set_default_device(int device) { accport_set_default_device(device); }

ACCPORT_WEAK void* omp_target_alloc(size_t bytes, int device) {
  if (is_host(device)) return malloc(bytes);
  const OnDevice current(device);
  return acc_malloc(bytes);
}

ACCPORT_WEAK void omp_target_free(void* address, int device) {
  if (is_host(device)) return free(address);
  const OnDevice current(device);
  acc_free(address);
}

ACCPORT_WEAK int omp_target_is_present(const void* address, int device) {
  if (is_host(device)) return 1;
  const OnDevice current(device);
  return acc_is_present(const_cast<void*>(address), 1);
}

ACCPORT_WEAK void* omp_get_mapped_ptr(const void* address, int device) {
  if (is_host(device)) return const_cast<void*>(address);
  const OnDevice current(device);
  return acc_deviceptr(const_cast<void*>(address));
}

ACCPORT_WEAK int omp_target_memcpy(void* to, const void* from, size_t bytes, size_t to_offset,
                                   size_t from_offset, int to_device, int from_device) {
  char* const target = static_cast<char*>(to) + to_offset;
  char* const source = static_cast<char*>(const_cast<void*>(from)) + from_offset;
  if (is_host(to_device) && is_host(from_device)) {
    memmove(target, source, bytes);
    return 0;
  }
  const OnDevice current(is_host(to_device) ? from_device : to_device);
  if (is_host(from_device)) {
    acc_memcpy_to_device(target, source, bytes);
  } else if (is_host(to_device)) {
    acc_memcpy_from_device(target, source, bytes);
  } else if (to_device == from_device) {
    acc_memcpy_device(target, source, bytes);
  } else {
    accport::runtime::fail("omp_target_memcpy cannot copy between two devices");
  }
  return 0;
}
