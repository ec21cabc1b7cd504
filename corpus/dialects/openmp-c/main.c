/* Checks OpenMP offload in C: maps, declared data, device addresses and the device routines. */
#include <stdio.h>
#include <stdlib.h>

#define N 500
#define CHECK(condition) if (!(condition)) return printf("line %d\n", __LINE__), 1

int omp_get_num_devices(void), omp_get_default_device(void), omp_get_initial_device(void);
int omp_is_initial_device(void);
void *omp_target_alloc(size_t, int);
void omp_target_free(void *, int);
int omp_target_is_present(const void *, int);
int omp_target_memcpy(void *, const void *, size_t, size_t, size_t, int, int);

#pragma omp declare target
int calls = 5, offsets[2] = {10, 20};
static void count(int *counter) {
#pragma omp atomic
  *counter += 1;
}
#pragma omp end declare target

static double twice(double x) { return 2 * x; }
#pragma omp declare target(twice)

static void fill(double *on_device, double value) {
#pragma omp target teams distribute parallel for is_device_ptr(on_device)
  for (int i = 0; i < N; i++) on_device[i] = value;
}

int main(void) {
  double *x = malloc(N * sizeof *x), y[N], sum = 0, scale = 1;
  int device = omp_get_default_device(), on_host = 1, hits[1] = {0};
  CHECK(omp_get_num_devices() > 0 && omp_is_initial_device());
#pragma omp parallel
  {
#pragma omp for
    for (int i = 0; i < N; i++) x[i] = i;
#pragma omp critical
    sum = 0;
#pragma omp barrier
  }

#pragma omp target enter data map(to: x[0:N], scale)
  CHECK(omp_target_is_present(x, device) && !omp_target_is_present(y, device));
  scale = 3;
#pragma omp target map(from: y)
  {
#pragma omp teams distribute parallel for firstprivate(scale) reduction(+:hits[0:1])
    for (int i = 0; i < N; i++) y[i] = scale * twice(x[i]) + offsets[i % 2], hits[0]++;
  }
  CHECK(y[7] == 62 && hits[0] == N);
  scale = 4;
#pragma omp target map(always, tofrom: scale) map(from: on_host)
  {
    scale += 1;
    calls += 1;
    on_host = omp_is_initial_device();
  }
  CHECK(scale == 5 && !on_host);
#pragma omp target update from(calls)
  CHECK(calls == 6);

#pragma omp target parallel map(hits)
  {
#pragma omp for nowait
    for (int i = 0; i < N; i++) count(hits);
#pragma omp single
    hits[0] += 1;
  }
  CHECK(hits[0] == 2 * N + 1);

#pragma omp target data use_device_ptr(x)
  fill(x, 2);
#pragma omp target teams loop reduction(+:sum)
  for (int i = 0; i < N; i++) sum += x[i];
#pragma omp target exit data map(from: x[:N]) map(release: scale)
  CHECK(sum == 2 * N && x[N - 1] == 2);

  double *raw = omp_target_alloc(sizeof y, device);
  fill(raw, 9);
  CHECK(!omp_target_memcpy(y, raw, sizeof *y, sizeof *y, 0, omp_get_initial_device(), device));
  CHECK(y[0] == 10 && y[1] == 9);
  omp_target_free(raw, device);

  /* The last device is another than the default one, where the machine has two. */
  int other = omp_get_num_devices() - 1, last = 0;
#pragma omp target enter data map(to: y) device(other)
  CHECK(omp_target_is_present(y, other) && omp_target_is_present(y, device) == (other == device));
#pragma omp target teams distribute parallel for device(device_num: other) lastprivate(last)
  for (int k = 0; k < N; k++) y[k] = last = 3 * k;
#pragma omp target data map(from: x[0:N]) device(other)
#pragma omp target teams distribute device(other)
  for (int i = 0; i < N; i += 10) {
#pragma omp parallel for firstprivate(last)
    for (int j = i; j < i + 10; j++) x[j] = y[j] + last;
  }
#pragma omp target exit data map(from: y) device(other)
  CHECK(last == 3 * (N - 1) && y[2] == 6 && x[2] == 6 + last);
  CHECK(omp_get_default_device() == device);
  free(x);
  puts("ok");
  return 0;
}
