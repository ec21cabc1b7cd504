// Checks the device side: loops, teams, reductions, private storage, views and atomics.
#include <limits.h>

#include "accport/atomic.h"
#include "accport/complex.h"
#include "check.h"

namespace accport::generated {
namespace {

__global__ void __launch_bounds__(block_threads)
    visit_kernel(long* __restrict__ a_data, Shape<4> a_shape) {
  const View a(a_data, a_shape);
  for (auto [l, k] : along_z(range(a.upper(3), a.lower(3), -1), range(a.lower(2), a.upper(2)))) {
    for (long j : along_y(a.lower(1), a.upper(1))) {
      for (int i : along_x(a.upper(0), a.lower(0), -1)) a(i, j, k, l) += 1000000;
    }
  }
}

void grids_visit_each_point_once() {
  const long sizes[][4] = {{1, 1, 1, 1},  {5, 70, 3, 2}, {300, 2, 1, 1}, {33, 9, 70, 2},
                           {1, 1, 90, 9}, {0, 4, 4, 4},  {4100, 5, 1, 1}};
  for (auto [n, m, p, q] : sizes) {
    Counting<long> a(n * m * p * q + 1);
    const Descriptor host =
        descriptor(a.data, Axis{n, 1}, Axis{m, n}, Axis{p, n * m}, Axis{q, n * m * p});
    Directive region("kernels.cpp:1");
    region.copy("a", &host);
    region.enter();
    const auto view = region.array<long, 4>("a", &host, {0, -3, 1, 7});
    const Launch shapes[] = {grid(n, m, p * q),
                             grid(n, m, p * q).with_reuse(),
                             grid(many, many, many),
                             grid(n, m, p * q).threads(1000, 7, 3).gangs(3),
                             grid(n, m).tile(16, 16).per_thread(4, 2),
                             one_thread()};
    for (const Launch& shape : shapes)
      region.launch(visit_kernel, shape, view.data(), view.shape());
    region.leave();
    for (long i = 0; i < n * m * p * q; i++) CHECK(a[i] == i + 6000000);
  }
}

__global__ void __launch_bounds__(block_threads)
    totals_kernel(long first, long last, Reduction<Sum, long> count_total,
                  Reduction<Max, float> high_total, Reduction<Min, signed char> low_total,
                  Reduction<Sum, Complex<double>> turn_total, Reduction<And, bool> all_total,
                  Reduction<BitXor, unsigned short> bits_total) {
  long count = count_total.identity();
  float high = high_total.identity();
  signed char low = low_total.identity();
  Complex<double> turn = turn_total.identity();
  bool all = all_total.identity();
  unsigned short bits = bits_total.identity();
  for (long i : along_x(first, last)) {
    const long k = i - first;
    count++;
    high = max(high, -1.0f - float(last - i));
    low = min(low, (signed char)(100 - k % 7));
    turn += Complex<double>(1, double(k));
    all = all && k != 4000;
    bits ^= (unsigned short)(k * 31);
  }
  count_total.combine(count);
  high_total.combine(high);
  low_total.combine(low);
  turn_total.combine(turn);
  all_total.combine(all);
  bits_total.combine(bits);
}

void reductions_include_the_earlier_value() {
  for (long n : {0, 1, 19, 192, 257, 100003}) {
    long count = 5;
    float high = -9;
    signed char low = 120;
    Complex<double> turn(1, 2);
    bool all = true;
    unsigned short bits = 1, want_bits = 1;
    CData count_data = object(count);
    Directive region("kernels.cpp:2");
    region.copy("count", count_data);
    Scalar count_on(region, "count", &count);
    Scalar high_on(region, "high", &high);
    Scalar low_on(region, "low", &low);
    Scalar turn_on(region, "turn", &turn);
    Scalar all_on(region, "all", &all);
    Scalar bits_on(region, "bits", &bits);
    region.enter();
    // Twice, and at the very end of the index range.
    for (int round = 0; round < 2; round++) {
      region.launch(totals_kernel, grid(n), LONG_MAX - n, LONG_MAX - 1, count_on.reduction<Sum>(),
                    high_on.reduction<Max>(), low_on.reduction<Min>(), turn_on.reduction<Sum>(),
                    all_on.reduction<And>(), bits_on.reduction<BitXor>());
    }
    region.leave();
    CHECK(count == 5 + 2 * n && high == (n ? -1 : -9) && low == (n > 6 ? 94 : n ? 100 : 120));
    CHECK(turn == Complex<double>(1 + 2 * n, 2 + n * (n - 1)) && all == (n <= 4000) &&
          bits == want_bits);
  }
}

struct Pair {
  double real;
  char letter;
};

__global__ void __launch_bounds__(block_threads)
    rows_kernel(long* rows, long n, long m, TeamScratch<long> row_scratch,
                Reduction<Sum, long> teams_total) {
  long* const row = row_scratch.own();
  for (long j : across_teams(0, n - 1)) {
    if (j % 3 == 1) continue;
    const Pair leader = from_leader(Pair{is_leader() ? double(j) : -1.0, 'x'});
    for (long i : across_lanes(0, m - 1)) row[i] = i + long(leader.real) + (leader.letter - 'x');
    team_barrier();
    long sum = 0;
    for (auto [i, unused] : across_lanes(range(0, m - 1), range(5, 5)))
      sum += row[m - 1 - i] * i + unused - 5;
    sum = team_total<Sum>(sum);
    for (long i : across_lanes(m - 1, m - 1)) rows[j] = sum + i - (m - 1);
    team_barrier();
  }
  teams_total.combine(is_leader());
}

void teams_share_rows() {
  const long sizes[][2] = {{1, 1}, {3, 1000}, {700, 3}, {300, 40}, {50, 129}, {9, 64}};
  for (auto [n, m] : sizes) {
    const Launch shapes[] = {teams(n, m), teams(many, many), teams(n, m).prefer_outer(),
                             teams(n, m).threads(100).gangs(2), teams(n, m).exactly(6)};
    for (const Launch& shape : shapes) {
      Counting<long> rows(n);
      long team_count = 0;
      CData data = slice(rows.data, 0, n);
      Directive region("kernels.cpp:3");
      region.copy("rows", data);
      Scalar team_count_on(region, "team_count", &team_count);
      region.enter();
      region.launch(rows_kernel, shape, region.pointer<long>("rows", data), n, m,
                    team_scratch<long>(m), team_count_on.reduction<Sum>());
      region.leave();
      CHECK(!shape.exact_teams || team_count == 6);
      for (long j = 0; j < n; j++) {
        long want = 0;
        for (long i = 0; i < m; i++) want += (m - 1 - i + j) * i;
        CHECK(rows[j] == (j % 3 == 1 ? j : want));
      }
    }
  }
}

__device__ long sum_through_stack(Stack stack, long n) {
  long* const work = stack.push<long>(n, "work", "kernels.cpp:4");
  for (long i : in_order(0, n - 1)) work[i] = i;
  long sum = 0;
  for (long i : in_order(n - 1, 0, -1)) sum += work[i];
  return sum;
}

__global__ void __launch_bounds__(block_threads)
    histogram_kernel(long n, ThreadScratch<int> digit_scratch, Stack stack,
                     ArrayReduction<Sum, long> bins_total, ArrayReduction<Max, long> highs_total) {
  stack.start();
  const Strided digits(digit_scratch.own(), shape(bounds(0, 1), bounds(1, 2)));
  const Sequence<long> bins = bins_total.own();
  long highs[2] = {highs_total.identity(), highs_total.identity()};
  for (long i : along_x(0, n - 1)) {
    digits(0, 1) = i % 10;
    digits(1, 2) = sum_through_stack(stack, 5);
    bins[digits(0, 1)] += digits(1, 2);
    highs[i % 2] = max(highs[i % 2], i);
  }
  highs_total.combine(highs);
}

void private_arrays_and_array_reductions() {
  for (long n : {0, 10, 50000}) {
    long bins[12] = {7};
    CData data = object(bins);
    Directive region("kernels.cpp:5");
    region.copy("bins", data);
    region.enter();
    long* const device = region.pointer<long>("bins", data);
    region.launch(histogram_kernel, grid(n), n, thread_scratch<int>(4), private_stack(),
                  array_reduction<Sum>(device, 10), array_reduction<Max>(device + 10, 2));
    region.leave();
    CHECK(bins[0] == 7 + n && bins[9] == n && bins[10] == max(n - 2, 0L) &&
          bins[11] == max(n - 1, 0L));
  }
}

struct Tallies {
  signed char tiny[3];
  short small;
  int high, written;
  long wide, low;
  float single;
  double product;
  Complex<double> pair;
  long old_values, own;
};

__global__ void __launch_bounds__(block_threads) atomics_kernel(Tallies* t, int n) {
  for (int i : along_x(1, n)) {
    atomic_add(t->tiny[1], 1);
    atomic_xor(t->tiny[2], 1);
    atomic_or(t->small, 1 << i % 9);
    atomic_max(t->high, i);
    atomic_min(t->low, -i);
    atomic_write(t->written, 8);
    atomic_add(t->old_values, atomic_add(t->wide, 1));
    atomic_add(t->single, 0.5f);
    atomic_update(t->product, [=](double old) { return i % 100 ? old : 2 * old; });
    atomic_add(t->pair, Complex<double>(1, -2));
    long own[2] = {1, 2};
    atomic_add(own[i % 2], 3);
    atomic_add(t->own, atomic_read(own[i % 2]) - i % 2);
  }
}

void atomics_of_every_width() {
  const int n = 1001;
  Tallies t = {{5, 0, 0}, 0, 0, 0, 0, 0, 0, 1, {0, 0}, 0, 0};
  CData data = object(t);
  Directive region("kernels.cpp:6");
  region.implicit("t", data, Use::write);
  region.enter();
  region.launch(atomics_kernel, grid(n), region.pointer<Tallies>("t", data), n);
  region.leave();
  CHECK(t.tiny[0] == 5 && t.tiny[1] == (signed char)n && t.tiny[2] == 1 && t.small == 511);
  CHECK(t.high == n && t.low == -n && t.written == 8 && t.wide == n &&
        t.old_values == n * (n - 1) / 2);
  CHECK(t.single == n / 2.0 && t.product == 1024 && t.pair == Complex<double>(n, -2 * n) &&
        t.own == 4 * n);
}

__global__ void double_kernel(long* value, long* result, long given) {
  *value *= 2;
  if (given > 0) *result = given;
}

void scalars_move_when_needed() {
  for (bool is_present : {false, true}) {
    long x = 3, y = 50;
    if (is_present) acc_copyin(&x, sizeof x);
    Directive region("kernels.cpp:7");
    Scalar x_on(region, "x", &x);
    Scalar y_on(region, "y", &y);
    Scalar<long> spare(region);
    region.enter();
    region.launch(double_kernel, one_thread(), x_on.device(), y_on.result(), 0);
    CHECK(x_on.get() == 6 && y_on.get() == 50);
    x_on.set(10);
    region.launch(double_kernel, one_thread(), x_on.device(), y_on.result(), x_on.get());
    region.launch(double_kernel, one_thread(), y_on.device(), spare.result(), 4);
    CHECK(spare.get() == 4);
    region.leave();
    CHECK(x == (is_present ? 3 : 20) && y == 20 && Directive("kernels.cpp:8").value(&x) == 20);
    acc_delete(&x, sizeof x);
  }
}

void views_and_arithmetic() {
  Counting<long> storage(60);
  const View a(storage.data, shape(bounds(0, 4), bounds(-1, 2), bounds(1, 3)));
  CHECK(a(2, 1, 3) == 52 && a.size() == 60 && a.upper(1) == 2 && a.rebased(1, 1, 1)(1, 2, 1) == 5);
  const auto part = a.section(range(4, 0, -2), 0, range(2, 3));
  CHECK(part(1, 1) == 29 && part(3, 2) == 45 && part.extent(0) == 3 && part.from(2, 1)[1] == 25);
  const Strided<const long, 3> same = a;
  const Sequence<const long> flat = a;
  CHECK(same(4, 2, 3) == 59 && (flat + 3)[4] == 7 && !Strided<long, 2>().exists());
  CHECK(shape(bounds(5, 2)).lower(0) == 1 && shape(bounds(5, 2)).upper(0) == 0);
  Pair pairs[2] = {{1, 'a'}, {2, 'b'}};
  CHECK(View(pairs, shape(bounds(1, 2))).member(&Pair::letter)(2) == 'b');
  CHECK((Rows<long, 3>(storage.data, {{4, 5}})[2][1][3] == 48));
  CHECK(trips(10, 1, -3) == 4 && last_index(10, 1, -4) == 2 && final_index(1, 0) == 1 &&
        trips(INT_MIN, INT_MAX) == 1L << 32);
  CHECK(power(2, -1) == 0 && power(-1, -3) == -1 && power(3, 5) == 243 && power(2.0, -2) == 0.25 &&
        power(4.0f, 0.5f) == 2);
  CHECK(power(Complex<float>(0, 1), 3) == Complex<float>(0, -1) &&
        Complex<double>(1e300, 1e300) / Complex<double>(1e300, 1e300) == 1.0);
}

}  // namespace

void test_kernels() {
  grids_visit_each_point_once();
  reductions_include_the_earlier_value();
  teams_share_rows();
  private_arrays_and_array_reductions();
  atomics_of_every_width();
  scalars_move_when_needed();
  views_and_arithmetic();
}

}  // namespace accport::generated
