// The patch of one core. At each step it loads the operands of its 32 x 32 points once,
// and then runs along each row in a loop that the compiler can vectorise.
#pragma once

#include "accport/patch.h"

namespace accport {

template <bool OfColumns, Adjacent, class Load>
class Operand {
  using T = std::decay_t<decltype(std::declval<Load>()(0, 0))>;

 public:
  explicit Operand(Load load) : load_(load) {}

  T operator()(const Point& at) const { return values_[OfColumns ? at.column : at.row]; }

  // `columns` and `rows` have a bit for each one with a point that takes this step.
  void fetch(long step, const Range& xs, const Range& ys, unsigned columns, unsigned rows) {
    for (int line = 0; line < detail::patch_side; line++) {
      if (!((OfColumns ? columns : rows) >> line & 1)) continue;
      values_[line] = load_(step, (OfColumns ? xs : ys).at(line));
    }
  }

 private:
  Load load_;
  T values_[detail::patch_side] = {};
};

template <class>
struct Patch {
  static constexpr int side = detail::patch_side;
  static_assert(side == 32, "a row has one bit of an unsigned for each point");

  struct Mask {
    unsigned rows[side] = {};

    void add(const Point& at) { rows[at.row] |= 1u << at.column; }
  };

  Range xs, ys;
  Mask running = {};

  template <class Statements>
  bool begin(Statements goes_on) {
    bool any = false;
    for (int row = 0; row < side && row < ys.count; row++) {
      for (int column = 0; column < side && column < xs.count; column++) {
        if (!goes_on(point(row, column, 0))) continue;
        running.add(point(row, column, 0));
        any = true;
      }
    }
    return any;
  }

  template <class Statements, class... Operands>
  void sweep(Range steps, Statements body, Operands&... operands) const {
    for (long trip = 0; trip < steps.count; trip++) {
      take(steps.at(trip), running, body, operands...);
    }
  }

  template <class Bounds, class Statements, class... Operands>
  void sweep(Bounds bounds, Statements body, Operands&... operands) const {
    detail::Interval own[side * side], any, all = {-__LONG_MAX__, __LONG_MAX__};
    each_point(running, 0, [&](const Point& at) {
      const Range steps = bounds(at.x, at.y);
      own[at.number] = {steps.first, steps.first + steps.count};
      if (steps.count) any.cover(own[at.number]);
      all.narrow(own[at.number]);
    });
    for (long step = any.first; step < any.end; step++) {
      Mask taking = running;
      if (step < all.first || step >= all.end) {
        taking = {};
        each_point(running, step, [&](const Point& at) {
          if (step >= own[at.number].first && step < own[at.number].end) taking.add(at);
        });
      }
      take(step, taking, body, operands...);
    }
  }

  template <class Statements>
  void for_each(Statements rest) const {
    each_point(running, 0, rest);
  }

 private:
  Point point(int row, int column, long step) const {
    return {xs.at(column), ys.at(row), step, row * side + column, column, row, 0};
  }

  template <class Statements, class... Operands>
  void take(long step, const Mask& mask, Statements body, Operands&... operands) const {
    unsigned columns = 0, rows = 0;
    for (int row = 0; row < side; row++) {
      columns |= mask.rows[row];
      rows |= unsigned(mask.rows[row] != 0) << row;
    }
    (operands.fetch(step, xs, ys, columns, rows), ...);
    each_point(mask, step, body);
  }

  template <class Visit>
  void each_point(const Mask& mask, long step, Visit visit) const {
    for (int row = 0; row < side; row++) {
      if (mask.rows[row] == ~0u) {
        for (int column = 0; column < side; column++) visit(point(row, column, step));
        continue;
      }
      for (unsigned left = mask.rows[row]; left; left &= left - 1) {
        visit(point(row, __builtin_ctz(left), step));
      }
    }
  }
};

}  // namespace accport
