// Mistakes and settings whose messages tests/runtime.rs checks.
#include <string.h>

#include "check.h"

namespace accport::generated {
namespace {

__global__ void stop_kernel(Stack stack, long count, Reduction<Sum, int> total) {
  stack.start();
  if (is_first_thread()) printf("printed %d\n", 42);
  stack.push<double>(count, "work", "solver.f90:31");
  if (count == 1) stop("STOP 3", 3, "solver.f90:32");
  total.combine(1);
}

__global__ void barrier_kernel() {
  if (!is_leader()) team_barrier();
}

void launch_stop_kernel(long count) {
  Directive region("solver.f90:30");
  Scalar<int> total(region);
  region.enter();
  region.launch(stop_kernel, grid(64), private_stack(), count, total.reduction<Sum>());
  region.leave();
}

void enter_with(void (Directive::*clause)(const char*, HostData, Fill), HostData data) {
  Directive directive("solver.c:10");
  (directive.*clause)("a", data, Fill::none);
  directive.enter_data();
}

}  // namespace

void provoke(const char* failure) {
  const auto is = [&](const char* name) { return strcmp(failure, name) == 0; };
  Counting<long> a(100);
  CData part = slice(a.data, 10, 20), more = slice(a.data, 20, 20), pointer = bare(a.data);
  const Descriptor matrix = descriptor(a.data, Axis{10, 1}, Axis{10, 10});
  const Descriptor row_1 = descriptor(a.data, Axis{10, 10}),
                   row_2 = descriptor(a.data + 1, Axis{9, 10});
  Directive region("solver.c:20");
  if (is("absent")) region.present("a", part);
  if (is("unbounded")) region.implicit("a", pointer, Use::read);
  if (is("partly")) {
    enter_with(&Directive::copyin, part);
    region.copy("a", more);
  }
  if (is("neighbour")) {
    acc_copyin(a.data + 50, 400);
    region.implicit("a", pointer, Use::read, Part{0, 50});
  }
  if (is("gaps")) {
    enter_with(&Directive::copyin, &row_1);
    region.copy("a", &row_2);
  }
  if (is("pieces")) {
    acc_copyin(a.data, 80);
    acc_copyin(a.data + 50, 80);
    region.implicit("a", &matrix, Use::read);
  }
  if (is("memory")) enter_with(&Directive::create, slice(a.data, 0, 1L << 40));
  if (is("device")) acc_set_device_num(99, acc_device_not_host);
  region.enter();
  if (is("array")) region.array<long, 2>("a", &matrix, {0, -4});
  if (is("kind")) region.array<int, 2>("a", &matrix, {1, 1});
  if (is("undeclared")) region.registered("tables::weights");
  if (is("barrier")) region.launch(barrier_kernel, teams(1, 32));
  if (is("fault")) region.launch(add_kernel, grid(1), reinterpret_cast<long*>(64), 0, 0, 1);
  region.leave();
  if (is("print")) launch_stop_kernel(0);
  if (is("stop")) launch_stop_kernel(1);
  if (is("stack")) launch_stop_kernel(1 << 20);
  if (is("threads")) test_threads();
  if (is("ahead")) test_running_ahead();
  if (is("trace")) add_in_region(a.data, 0, 99, 1);
  // Freed memory of one size must make room for another.
  for (long megabytes = 3; is("trim") && megabytes < 60; megabytes += 4) {
    void* block = acc_malloc(megabytes << 20);
    CHECK(block);
    acc_free(block);
  }
  if (is("number")) printf("device %d\n", acc_get_device_num(acc_device_not_host));
  if (is("type")) printf("type %d\n", acc_get_device_type());
}

}  // namespace accport::generated
