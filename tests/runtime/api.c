/* Checks the C API, and that accport.h is strict C99. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "accport.h"
#include "openacc.h"

#define CHECK(condition)                                                      \
  do {                                                                        \
    if (!(condition)) {                                                       \
      fprintf(stderr, "%s:%d: failed: %s\n", __FILE__, __LINE__, #condition); \
      exit(70);                                                               \
    }                                                                         \
  } while (0)

static size_t free_memory(void) {
  return acc_get_free_memory();
}

static void devices(void) {
  const acc_device_t type = acc_get_device_type();
  const int last = acc_get_num_devices(type) - 1;
  CHECK(last >= 0 && acc_get_num_devices(acc_device_host) == 1);
  CHECK(acc_on_device(acc_device_host) && !acc_on_device(type));
  CHECK(strlen(acc_get_property_string(0, type, acc_property_name)) > 0);
  CHECK(!acc_get_property_string(last + 1, type, acc_property_name));
  acc_init(type);
  CHECK(acc_get_property(0, type, acc_property_memory) == acc_get_memory());
  CHECK(acc_get_memory() >= free_memory());
  int a[2] = {1, 2}, b[2] = {0, 0};
  acc_copyin(a, sizeof a);
  acc_set_device_num(last, type);
  CHECK(acc_get_device_num(type) == last && acc_is_present(a, sizeof a) == (last == 0));
  acc_create(b, sizeof b);
  acc_memcpy_d2d(b, a, sizeof a, last, 0);
  acc_copyout(b, sizeof b);
  CHECK(b[1] == 2);
  acc_set_device_num(-1, type);
  acc_shutdown_device(0, type);
  CHECK(acc_get_device_num(type) == 0 && !acc_is_present(a, sizeof a));
}

static void memory(void) {
  double a[4] = {1, 2, 3, 4}, b[4] = {0};
  acc_get_cuda_stream(1); /* a new queue takes some memory */
  const size_t before = free_memory();
  double* device = acc_malloc(2 * sizeof a);
  CHECK(device && free_memory() + 2 * sizeof a <= before && !acc_malloc((size_t)1 << 55));
  acc_memcpy_to_device_async(device, a, sizeof a, 1);
  acc_memcpy_device_async(device + 4, device, sizeof a, 1);
  acc_map_data(b, device + 4, sizeof b);
  acc_update_self_async(b + 1, 2 * sizeof *b, 1);
  int queues[] = {acc_async_sync, 1};
  CHECK(acc_wait_any(2, queues) == 1 && acc_wait_any(1, queues) == -1);
  CHECK(b[0] == 0 && b[1] == 2 && b[2] == 3 && b[3] == 0);
  acc_delete(b, sizeof b);
  CHECK(acc_deviceptr(b + 1) == device + 5 && acc_hostptr(device + 6) == b + 2);
  acc_unmap_data(b);
  CHECK(!acc_deviceptr(b) && !acc_hostptr(device + 6));
  acc_free(device);
  CHECK(free_memory() == before);
}

static void attachment(void) {
  float values[3] = {0}, *seen;
  struct {
    float* values;
  } record = {values};
  float* device = acc_pcopyin(values, sizeof values);
  void* holder = acc_present_or_copyin(&record, sizeof record);
  for (int i = 0; i < 3; i++) acc_attach((void**)&record.values);
  acc_detach((void**)&record.values);
  acc_update_device(&record, sizeof record);
  acc_memcpy_from_device(&seen, holder, sizeof seen);
  CHECK(seen == device);
  acc_detach_finalize((void**)&record.values);
  acc_memcpy_from_device(&seen, holder, sizeof seen);
  CHECK(seen == values);

  CHECK(accport_use_device(ACCPORT_OBJECT(values), 1, 0, "values", "api.c:1") == device);
  CHECK(accport_use_device(ACCPORT_POINTER(seen), 0, 0, "seen", "api.c:2") == values);
  CHECK(accport_use_device(ACCPORT_SLICE(seen, ACCPORT_THROUGH(1, 2, sizeof seen[0])), 1, 0, "seen",
                           "api.c:3") == device);
  acc_delete(values, sizeof values);
  acc_delete(&record, sizeof record);
  CHECK(accport_use_device(ACCPORT_OBJECT(values), 1, 1, "values", "api.c:4") == values);
}

static void queues(void) {
  const int initial = acc_get_default_async();
  acc_set_default_async(7);
  CHECK(initial >= 0 && acc_get_default_async() == 7);
  CHECK(acc_get_cuda_stream(acc_async_noval) == acc_get_hip_stream(7));
  acc_set_default_async(initial);
  CHECK(acc_get_cuda_stream(acc_async_noval) != acc_get_cuda_stream(7));
  acc_wait_all_async(2);
  acc_wait_all_device(0);
  CHECK(acc_async_test_device(2, 0) && acc_async_test(1234));
}

int main(void) {
  devices();
  memory();
  attachment();
  queues();
  puts("ok");
  return 0;
}
