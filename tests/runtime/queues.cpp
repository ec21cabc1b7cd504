// Checks asynchronous work, the reuse of memory, and several host threads.
#include <pthread.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#include <chrono>
#include <new>

#include "check.h"
#include "src/clocks.h"
#include "src/selection.h"

namespace accport::generated {
namespace {

// Each region copies in what the one before copies out, with no wait on the host between them.
void copies_keep_their_order_across_queues() {
  Counting<long> a(3000);
  for (int step = 0; step < 200; step++) {
    if (step) acc_wait_async(step - 1, step);
    add_in_region(a.data, 0, 2999, 1, step);
  }
  acc_wait(199);
  for (long i = 0; i < 3000; i++) CHECK(a[i] == i + 200);
}

void a_wait_delivers_what_its_queue_waited_for() {
  Counting<long> a(10), b(10);
  add_in_region(a.data, 0, 9, 1, 1);
  acc_wait_async(1, 2);
  acc_wait_async(2, 3);
  add_in_region(b.data, 0, 9, 2, 4);
  acc_wait(3);
  CHECK(a[9] == 10);
  while (!acc_async_test(4)) {
  }
  CHECK(b[9] == 11 && acc_async_test_all());
}

void finish_copies_needs_no_wait() {
  Counting<long> a(10);
  CData data = slice(a.data, 0, 10);
  Directive region("queues.cpp:1");
  region.async();
  region.finish_copies();
  region.copy("a", data);
  region.enter();
  add_on_device(region, a.data, 0, 9, 5);
  region.leave();
  CHECK(a[0] == 5);
}

void memory_is_reused_only_when_safe() {
  const auto temporary_on = [](long queue) {
    Directive region("queues.cpp:2");
    region.async(queue);
    region.enter();
    long* const work = region.temporary<long>(77777);
    region.launch(add_kernel, grid(1), work, 0, 0, 1);
    region.leave();
    return work;
  };
  if (getenv("ACCPORT_POOL_BYTES")) return;
  const long* first = temporary_on(1);
  CHECK(temporary_on(1) == first);
  const long* second = temporary_on(2);
  CHECK(second != first);
  acc_wait_all();
  CHECK(temporary_on(3) == second);
  acc_wait_all();
}

void* work_on_a_thread(void* shared) {
  Counting<long> own(5000);
  for (int round = 0; round < 50; round++) {
    acc_copyin(shared, 800);
    add_in_region(own.data, 0, 4999, 1, round % 2 ? long(acc_async_sync) : 1);
    acc_wait(1);
    acc_delete(shared, 800);
  }
  for (long i = 0; i < 5000; i++) CHECK(own[i] == i + 50);
  return nullptr;
}

void host_threads_share_a_device() {
  Counting<long> shared(100);
  pthread_t threads[4];
  for (pthread_t& thread : threads)
    CHECK(pthread_create(&thread, nullptr, work_on_a_thread, shared.data) == 0);
  for (pthread_t thread : threads) pthread_join(thread, nullptr);
  CHECK(!acc_is_present(shared.data, 800));
}

// Another thread stands in for a kernel that has been left running.
void clocks_wait_for_kernels() {
  static volatile unsigned long done;
  static timespec precise;
  static timeval coarse;
  static rusage usage;
  void (*const clocks[])() = {
      [] { clock_gettime(CLOCK_MONOTONIC, &precise); }, [] { gettimeofday(&coarse, nullptr); },
      [] { CHECK(clock() >= 0); }, [] { getrusage(RUSAGE_SELF, &usage); },
      [] { CHECK(std::chrono::system_clock::now().time_since_epoch().count() > 0); }};
  const auto work = [](void*) -> void* {
    usleep(10000);
    done = 1;
    return nullptr;
  };
  CHECK(runtime::clocks_can_wait());
  runtime::Device& device = runtime::current_device();
  device.debt.flag = &done;
  device.debt.value = 1;
  for (const auto read_clock : clocks) {
    done = 0;
    pthread_t kernel;
    runtime::wait_at_next_clock(device);
    CHECK(pthread_create(&kernel, nullptr, work, nullptr) == 0);
    read_clock();
    CHECK(done == 1);
    pthread_join(kernel, nullptr);
  }
  CHECK(precise.tv_sec + precise.tv_nsec > 0 && labs(coarse.tv_sec - time(nullptr)) < 1000 &&
        usage.ru_maxrss > 0);
}

// The host can look at this without a directive.
long* pinned_counter() {
  return new (runtime::Session(runtime::current_device())->allocate_pinned(sizeof(long))) long(0);
}

void a_burst_of_asynchronous_launches_runs_without_a_wait() {
  long* const counts[] = {pinned_counter(), pinned_counter()};
  for (long amount = 1; amount <= 1001; amount++) {
    Directive region("queues.cpp:4");
    region.async(amount % 2);
    region.enter();
    region.launch(add_kernel, grid(1), counts[amount % 2], 0, 0, amount);
    region.leave();
  }
  const volatile long *const even = counts[0], *const odd = counts[1];
  for (int patience = 60000; *even != 500 * 501 || *odd != 501 * 501; usleep(1000)) {
    CHECK(--patience > 0);
  }
}

void held_launches_run_before_a_clock_is_read() {
  runtime::Device& device = runtime::current_device();
  long* const count = pinned_counter();
  long expected = 0;
  bool was_held = false;
  for (long regions : {1, 5, 33, 50, 1000, 3, 1001, 333, 77, 90, 101}) {
    for (long amount = 1; amount <= regions; amount++) {
      Directive region("queues.cpp:3");
      region.enter();
      region.launch(add_kernel, grid(1), count, 0, 0, amount);
      region.leave_running_if_brief();
      expected += amount;
    }
    was_held |= device.debt.lacks_signal;
    CHECK(clock() >= 0 && *static_cast<volatile long*>(count) == expected);
  }
  CHECK(was_held);
}

}  // namespace

void test_queues() {
  copies_keep_their_order_across_queues();
  a_wait_delivers_what_its_queue_waited_for();
  finish_copies_needs_no_wait();
  memory_is_reused_only_when_safe();
  clocks_wait_for_kernels();
}

// In a process of its own, since the host runs ahead only until a device address is handed out.
void test_running_ahead() {
  held_launches_run_before_a_clock_is_read();
  a_burst_of_asynchronous_launches_runs_without_a_wait();
}

void test_threads() { host_threads_share_a_device(); }

}  // namespace accport::generated
