// The patch of a block of threads. It takes 64 x 64 points, 4 x 4 for each thread, and goes
// through the inner loop in slices, whose operands it stages in shared memory.
#pragma once

#include "accport/atomic.h"
#include "accport/patch.h"

namespace accport {

// An element that a whole column (`by_x`) or row (`by_y`) of points reads at each step.
template <bool OfColumns, Adjacent Order, class Load>
class Operand {
  using T = std::decay_t<decltype(std::declval<Load>()(0, 0))>;
  static constexpr int share = detail::slice_steps * detail::patch_side / block_threads;
  // Keeps rows aligned for wide loads, and spreads a column over the banks.
  static constexpr int padding = sizeof(T) < 16 ? 16 / sizeof(T) : 1;

 public:
  ACCPORT_DEVICE explicit Operand(Load load) : load_(load) {}

  ACCPORT_DEVICE T operator()(const Point& at) const {
    return tile()[at.slot][OfColumns ? at.column : at.row];
  }

  // Starts loading this thread's share of a slice, but only what a running point will read.
  template <class Patch, class Steps>
  ACCPORT_DEVICE void fetch(const Patch& patch, const Steps& steps, long first) {
    const Range& points = OfColumns ? patch.xs : patch.ys;
    const unsigned long used = OfColumns ? patch.columns : patch.rows;
    ACCPORT_UNROLL
    for (int k = 0; k < share; k++) {
      const bool wanted = (used >> line(k) & 1) & steps.has(OfColumns, line(k), first + slot(k));
      fetched_[k] = wanted ? load_(steps.at(first + slot(k)), points.at(line(k))) : T(0);
    }
  }

  ACCPORT_DEVICE void stage() const {
    ACCPORT_UNROLL
    for (int k = 0; k < share; k++) tile()[slot(k)][line(k)] = fetched_[k];
  }

 private:
  // Each operand has its own `Load`, and so its own tile.
  ACCPORT_DEVICE static auto& tile() {
    alignas(16) __shared__ T values[detail::slice_steps][detail::patch_side + padding];
    return values;
  }

  static constexpr int run = Order == Adjacent::points ? detail::patch_side : detail::slice_steps;
  ACCPORT_DEVICE static int along() { return detail::thread_in_block() % run; }
  ACCPORT_DEVICE static int across(int k) {
    return detail::thread_in_block() / run + k * (block_threads / run);
  }
  ACCPORT_DEVICE static int line(int k) { return Order == Adjacent::points ? along() : across(k); }
  ACCPORT_DEVICE static int slot(int k) { return Order == Adjacent::points ? across(k) : along(); }

  Load load_;
  T fetched_[share];
};

namespace detail {

// The columns and rows of a thread's points. Each 32 threads cover 8 x 4 of the block in squares of
// 2 x 2: shared memory serves a wide load twice as fast where neighbours read the same address.
template <class T>
struct PointLayout {
  // A thread's points lie in runs of 16 bytes, which it loads at once.
  ACCPORT_DEVICE static int line(int thread, int point) {
    constexpr int run = sizeof(T) <= 4 ? 4 : sizeof(T) == 8 ? 2 : 1;
    return (point / run * patch_threads + thread) * run + point % run;
  }
  ACCPORT_DEVICE static int column(int point) {
    const int thread = thread_in_block();
    return line(thread % 2 + thread / 4 % 4 * 2 + thread / 32 % 2 * 8, point);
  }
  ACCPORT_DEVICE static int row(int point) {
    const int thread = thread_in_block();
    return line(thread / 2 % 2 + thread / 16 % 2 * 2 + thread / 64 * 4, point);
  }
};

// Whether the body of an inner loop can do all of a slice's steps at once.
template <class Statements, class = void>
constexpr bool takes_slices = false;
template <class Statements>
constexpr bool takes_slices<Statements, decltype(std::declval<Statements>().take_slice())> = true;

// An inner loop with the same steps for all points.
struct CommonSteps : Range {
  ACCPORT_DEVICE bool has(bool, int, long trip) const { return trip < count; }
  ACCPORT_DEVICE bool are_for_all(long, long end) const { return end <= count; }
  ACCPORT_DEVICE bool is_for(const Point&) const { return true; }
};

// An inner loop of step 1 whose bounds differ from point to point. The Range covers them all.
template <class Bounds>
struct OwnSteps : Range {
  Bounds bounds;
  Interval common;
  const long (*lines)[patch_side][2];  // what each row, and each column, needs

  ACCPORT_DEVICE bool has(bool of_columns, int line, long trip) const {
    const long step = first + trip, *needed = lines[of_columns][line];
    return (step >= needed[0]) & (step < needed[1]);
  }
  ACCPORT_DEVICE bool are_for_all(long from, long end) const {
    return first + from >= common.first && first + end <= common.end;
  }
  ACCPORT_DEVICE bool is_for(const Point& at) const {
    const Range own = bounds(at.x, at.y);
    return at.step >= own.first && at.step - own.first < own.count;
  }
};

}  // namespace detail

// All threads of the block must make each call. `T` is the widest type among the operands.
template <class T>
struct Patch {
  Range xs, ys;
  unsigned long columns = 0, rows = 0;  // those with a running point
  unsigned running = 0;                 // this thread's points

  // Runs what precedes the inner loop; `goes_on` says if a point reaches it. False if none does.
  template <class Statements>
  ACCPORT_DEVICE bool begin(Statements goes_on) {
    __shared__ unsigned long used[2];
    __syncthreads();
    if (detail::thread_in_block() == 0) used[0] = used[1] = 0;
    each_point(0, 0, [&](const Point& at) {
      if (at.column >= xs.count || at.row >= ys.count || !goes_on(at)) return;
      running |= 1u << at.number;
      columns |= 1ul << at.column;
      rows |= 1ul << at.row;
    });
    __syncthreads();
    if (running) {
      atomic_or(used[0], columns);
      atomic_or(used[1], rows);
    }
    __syncthreads();
    columns = used[0];
    rows = used[1];
    return columns != 0;
  }

  // Runs the inner loop, also for idle points, whose results are dropped.
  template <class Statements, class... Operands>
  ACCPORT_DEVICE void sweep(Range steps, Statements body, Operands&... operands) const {
    run(detail::CommonSteps{steps}, body, operands...);
  }

  // The same where `bounds(x, y)` gives each point's own range.
  template <class Bounds, class Statements, class... Operands>
  ACCPORT_DEVICE void sweep(Bounds bounds, Statements body, Operands&... operands) const {
    run(own_steps(bounds), body, operands...);
  }

  // Runs what follows an inner loop.
  template <class Statements>
  ACCPORT_DEVICE void for_each(Statements rest) const {
    each_point(0, 0, [&](const Point& at) {
      if (running >> at.number & 1) rest(at);
    });
  }

 private:
  template <class Steps, class Statements, class... Operands>
  ACCPORT_DEVICE void run(const Steps& steps, Statements body, Operands&... operands) const {
    constexpr int slice = detail::slice_steps;
    const auto if_own = [&](const Point& at) {
      if (steps.is_for(at)) body(at);
    };
    (operands.fetch(*this, steps, 0), ...);
    for (long first = 0; first < steps.count; first += slice) {
      __syncthreads();
      (operands.stage(), ...);
      __syncthreads();
      // The next slice is on its way while this one is used.
      (operands.fetch(*this, steps, first + slice), ...);
      if (steps.are_for_all(first, first + slice)) {
        if constexpr (detail::takes_slices<Statements>) {
          body.take_slice();
        } else {
          ACCPORT_UNROLL
          for (int slot = 0; slot < slice; slot++) each_point(steps.at(first + slot), slot, body);
        }
      } else {
        const int slots = accport::min(steps.count - first, long(slice));
        ACCPORT_NO_UNROLL
        for (int slot = 0; slot < slots; slot++) each_point(steps.at(first + slot), slot, if_own);
      }
    }
  }

  template <class Bounds>
  ACCPORT_DEVICE detail::OwnSteps<Bounds> own_steps(Bounds bounds) const {
    using namespace detail;
    __shared__ unsigned long running_in_row[patch_side];
    __shared__ long needed[2][patch_side][2], common_in_row[patch_side][2];
    const int thread = thread_in_block(), own = thread % patch_side;
    if (thread < patch_side) running_in_row[own] = 0;
    __syncthreads();
    unsigned long mine = 0;
    each_point(0, 0, [&](const Point& at) {
      mine |= (unsigned long)(running >> at.number & 1) << at.column;
      if (at.number % patch_points == patch_points - 1) {
        atomic_or(running_in_row[at.row], mine);
        mine = 0;
      }
    });
    __syncthreads();
    Interval any, all = {-__LONG_MAX__, __LONG_MAX__};
    if (thread < 2 * patch_side) {
      const bool is_column = thread >= patch_side;
      for (int other = 0; other < patch_side; other++) {
        const int column = is_column ? own : other, row = is_column ? other : own;
        if (!(running_in_row[row] >> column & 1)) continue;
        const Range steps = bounds(xs.at(column), ys.at(row));
        const Interval interval = {steps.first, steps.first + steps.count};
        if (steps.count) any.cover(interval);
        all.narrow(interval);
      }
      needed[is_column][own][0] = any.first;
      needed[is_column][own][1] = any.end;
      if (!is_column) common_in_row[own][0] = all.first;
      if (!is_column) common_in_row[own][1] = all.end;
    }
    __syncthreads();
    for (int row = 0; row < patch_side; row++) {
      any.cover({needed[0][row][0], needed[0][row][1]});
      all.narrow({common_in_row[row][0], common_in_row[row][1]});
    }
    return {any.first < any.end ? range(any.first, any.end - 1) : Range{0, 1, 0}, bounds, all,
            needed};
  }

  template <class Visit>
  ACCPORT_DEVICE void each_point(long step, int slot, Visit visit) const {
    using namespace detail;
    ACCPORT_UNROLL
    for (int number = 0; number < patch_points * patch_points; number++) {
      const int column = PointLayout<T>::column(number % patch_points);
      const int row = PointLayout<T>::row(number / patch_points);
      visit(Point{xs.at(column), ys.at(row), step, number, column, row, slot});
    }
  }
};

}  // namespace accport
