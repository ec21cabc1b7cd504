// Checks the present table: counts, sections, aliases, attachment, globals and the host device.
#include "check.h"

namespace accport::generated {
namespace {

// Every way of copying: batched, by the copy engine, and pipelined with a ragged end.
void copies_of_every_size() {
  for (long n : {1, 700, 9000, 100000, 1300003, 8400001}) {
    for (long queue : {long(acc_async_sync), 4L}) {
      Counting<long> a(n + 2);
      add_in_region(a.data, 1, n, 7, queue);
      acc_wait(queue);
      for (long i = 0; i < n + 2; i++) CHECK(a[i] == i + (i >= 1 && i <= n ? 7 : 0));
    }
  }
}

void streamed_data_and_aliases() {
  Counting<long> a(100), b(100);
  long* alias = a.data + 40;
  CData front = slice(a.data, 0, 60), back = slice(alias, 0, 60), all = slice(b.data, 0, 100);
  Directive region("data.cpp:1");
  region.copyin("a", front);
  region.copy("alias", back);
  region.copy("b", all);
  region.streamed(all);
  region.enter();
  add_on_device(region, a.data, 0, 99, 1000);
  add_on_device(region, b.data, 0, 99, 5);
  const long* first = region.pointer<long>("a", front);
  CHECK(!region.disjoint(first, region.pointer<long>("alias", back)));
  CHECK(region.disjoint(first, region.pointer<long>("b", all)));
  region.leave();
  for (long i = 0; i < 100; i++) CHECK(a[i] == i + (i >= 40 ? 1000 : 0) && b[i] == i + 5);
}

void structured_and_dynamic_counts() {
  Counting<long> a(50);
  CData data = slice(a.data, 10, 20);
  Directive outer("data.cpp:2");
  outer.copyout("a", data, Fill::zero);
  outer.begin_data();
  acc_copyin(&a[10], 160);
  acc_copyin(&a[12], 8);
  // The base address lies outside the mapping.
  Directive region("data.cpp:3");
  CData pointer = bare(a.data);
  region.implicit("a", pointer, Use::write);
  region.enter();
  add_on_device(region, a.data, 10, 29, 3);
  region.leave();
  acc_copyout_finalize(&a[10], 160);
  CHECK(a[10] == 10 && acc_is_present(&a[10], 160) && !acc_is_present(&a[10], 168));
  Directive("data.cpp:4").skip_data();
  end_data();
  end_data();
  CHECK(a[9] == 9 && a[10] == 3 && a[29] == 3 && a[30] == 30 && !acc_is_present(&a[10], 8));
}

__global__ void __launch_bounds__(block_threads) negate_kernel(int* data, Shape<3> shape) {
  const Strided a(data, shape);
  for (auto [k, j, i] : along_x(range(1, a.upper(2)), range(1, a.upper(1)), range(1, a.upper(0))))
    a(i, j, k) = -a(i, j, k);
}

void sections_move_only_their_elements() {
  Counting<int> a(10 * 8 * 6);
  // a(9:3:-3, 2:4, 1:5:2) of a(10, 8, 6)
  const Descriptor part = descriptor(&a[18], Axis{3, -3}, Axis{3, 10}, Axis{3, 160});
  Directive region("data.cpp:5");
  region.copy("a", &part);
  region.enter();
  CHECK(!unit_stride(&part));
  const auto view = region.strided<int, 3>("a", &part, {1, 1, 1});
  const auto copy = region.firstprivate_array<int, 3>(&part, {1, 1, 1});
  int packed[27];
  acc_memcpy_from_device(packed, copy.data(), sizeof packed);
  CHECK(packed[1] == 15 && packed[3] == 28 && packed[26] == 352);
  region.launch(negate_kernel, grid(27), view.data(), view.shape());
  region.leave();
  for (int n = 0; n < 480; n++) {
    const int i = n % 10, j = n / 10 % 8, k = n / 80;
    CHECK(a[n] == (i % 3 == 2 && j >= 1 && j <= 3 && k % 2 == 0 ? -n : n));
  }
}

struct Table {
  long before;
  long** rows;
  long after;
};

__global__ void __launch_bounds__(block_threads) table_kernel(Table* table, int n, int m) {
  for (int j : along_y(0, n - 1)) {
    for (int i : along_x(1, m)) table->rows[j][i] += table->before;
  }
  if (is_first_thread()) table->after = 2;
}

void pointers_are_attached_and_restored() {
  const int n = 150, m = 3;
  Counting<long> cells(n * 5);
  long* rows[n];
  for (int j = 0; j < n; j++) rows[j] = &cells[5 * (n - 1 - j)];
  Table table = {100, rows, 0};
  CData record = object(table), all = slice(table.rows, 0, n).through(1, m, sizeof(long));
  for (int round = 0; round < 2; round++) {
    Directive region("data.cpp:6");
    region.copy("table.rows", all);
    region.copy("table", record);
    region.enter();
    region.launch(table_kernel, grid(m, n), region.pointer<Table>("table", record), n, m);
    region.leave();
    // The second round finds the record present, and must leave its host pointer there.
    if (round == 0) acc_copyin(&table, sizeof table);
  }
  acc_copyout(&table, sizeof table);
  CHECK(table.rows == rows && table.after == 2 && rows[n - 1] == cells.data);
  for (int i = 0; i < n * 5; i++) CHECK(cells[i] == i + (i % 5 >= 1 && i % 5 <= m ? 200 : 0));
}

void values_follow_the_device() {
  long numbers[2] = {1, 2}, *a = numbers;
  CData data = object(numbers);
  Directive outer("data.cpp:7");
  outer.copyin("numbers", data);
  outer.begin_data();
  numbers[1] = 30;
  CHECK(Directive("data.cpp:8").value(&numbers[1]) == 2);
  add_in_region(a, 0, 1, 10, 1);
  CHECK(Directive("data.cpp:9").value(&numbers[1]) == 12);
  acc_update_device(&numbers[1], sizeof(long));
  CHECK(Directive("data.cpp:10").value(&numbers[1]) == 30 &&
        Directive("data.cpp:11").value(a) == 11);
  long other = 77;
  acc_memcpy_to_device(acc_deviceptr(a), &other, sizeof other);
  CHECK(Directive("data.cpp:12").value(a) == 77);
  end_data();
}

// By the specification these clauses name the pointer, so its target must outlast them.
void bare_pointers_in_enter_data() {
  Counting<long> a(4);
  CData pointer = bare(a.data);
  Directive enter("data.cpp:13");
  enter.copyin("a", pointer);
  enter.enter_data();
  acc_copyin(a.data, 32);
  for (bool stays : {true, false}) {
    Directive leave("data.cpp:14");
    leave.release("a", pointer);
    leave.exit_data();
    CHECK(acc_is_present(a.data, 32) == stays);
  }
}

// Small uploads are not waited for, but nothing may overtake them.
void uploads_precede_later_work() {
  Counting<long> a(8);
  CData data = slice(a.data, 0, 8);
  Directive outer("data.cpp:20");
  outer.copy("a", data);
  outer.begin_data();
  for (long queue : {1L, long(acc_async_sync)}) {
    a[3] = 100 * queue;
    acc_update_device(&a[3], sizeof(long));
    a[3] = 0;
    add_in_region(a.data, 3, 3, 1, queue);
    acc_update_self(&a[3], sizeof(long));
    CHECK(a[3] == 100 * queue + 1);
  }
  end_data();
}

void a_part_may_reach_into_a_neighbour() {
  Counting<long> storage(20);
  long* a = storage.data + 10;
  acc_copyin_async(storage.data, 80, 1);
  acc_copyin_async(a, 80, 1);
  CData pointer = bare(a);
  Directive region("data.cpp:23");
  region.implicit("a", pointer, Use::write, Part{-1, 10});
  region.enter();
  add_on_device(region, a, 0, 9, 100);
  region.leave();
  acc_copyout(storage.data, 80);
  acc_copyout(a, 80);
  CHECK(storage[9] == 9 && a[0] == 110 && a[9] == 119);
}

void a_pointer_to_nothing_is_present() {
  Counting<long> a(1);
  CData nothing = slice(a.data, 0, 0), pointer = bare(a.data);
  Directive outer("data.cpp:21");
  outer.copy("a", nothing);
  outer.begin_data();
  Directive region("data.cpp:22");
  region.present("a", pointer);
  region.enter();
  add_on_device(region, a.data, 0, -1, 1);
  region.leave();
  end_data();
  CHECK(a[0] == 0);
}

long weights[3] = {4, 5, 6};

const Startup declare_weights([] {
  CData data = object(weights);
  Directive declare("data.cpp:15");
  declare.copyin("weights", data);
  declare.enter_data();
  declare.declare("weights", data);
});

void declared_data_is_on_every_device() {
  for (int device = acc_get_num_devices(acc_device_not_host) - 1; device >= 0; device--) {
    acc_set_device_num(device, acc_device_not_host);
    acc_delete_finalize(weights, sizeof weights);
    Directive region("data.cpp:16");
    region.enter();
    const Registered global = region.registered("weights");
    region.launch(add_kernel, grid(3), region.pointer<long>("weights", global), 0, 2, device + 1);
    region.leave();
    CHECK(global.address() == weights && weights[2] == 6);
    CHECK(Directive("data.cpp:17").value(&weights[2]) == 7 + device);
  }
  acc_shutdown(acc_device_not_host);
  CHECK(Directive("data.cpp:18").value(&weights[2]) == 6);
}

void regions_copy_while_the_host_is_current() {
  static const long constants[2] = {1, 2};
  Counting<long> a(9);
  CData data = slice(a.data, 0, 9), read_only = object(constants);
  set_device("host", any_device);
  CHECK(!on_device() && acc_is_present(a.data, 8) && acc_deviceptr(a.data) == a.data);
  Directive region("data.cpp:19");
  region.present("a", data);
  region.copyin("constants", read_only);
  region.enter();
  add_on_device(region, a.data, 0, 8, 2);
  region.leave();
  set_device("nvidia", any_device);
  CHECK(a[8] == 10 && on_device() && !acc_is_present(a.data, 8));
}

}  // namespace

void test_data() {
  // First, while the program has seen no device address.
  uploads_precede_later_work();
  a_pointer_to_nothing_is_present();
  a_part_may_reach_into_a_neighbour();
  copies_of_every_size();
  streamed_data_and_aliases();
  structured_and_dynamic_counts();
  sections_move_only_their_elements();
  pointers_are_attached_and_restored();
  values_follow_the_device();
  bare_pointers_in_enter_data();
  declared_data_is_on_every_device();
  regions_copy_while_the_host_is_current();
}

}  // namespace accport::generated
