// Tiles whose inner loop only adds products of doubles. NVIDIA's matrix units do that from sm_90 on
// with the same fused multiply-adds, in the same order, and need far fewer loads.
#pragma once

#include "accport/tiles.h"

namespace accport {

#if defined(ACCPORT_CUDA) && defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900 && \
    !defined(ACCPORT_NO_FMA)
#define ACCPORT_MATRIX_UNITS
#endif

// Stands for `double` in `patches<Products>`, and lays the points out as the matrix units want
// them.
struct Products {
  double value;
};

namespace detail {

#ifndef ACCPORT_MULTICORE
// A warp takes 32 x 16 points as 2 x 2 matrices of 16 x 8.
template <>
struct PointLayout<Products> {
  ACCPORT_DEVICE static int lane() { return thread_in_block() % 32; }

  // Two sets of eight lines, mixed so that a warp's loads meet in no bank of shared memory.
  ACCPORT_DEVICE static int mixed(int line, int set) {
    return line % 2 + line / 4 * 2 + set * 4 + line / 2 % 2 * 8;
  }
  ACCPORT_DEVICE static int column(int point) {
    return thread_in_block() / 32 % 2 * 32 + point / 2 * 16 + mixed(lane() / 4, point % 2);
  }
  ACCPORT_DEVICE static int row_of(int line, int matrix) {
    return thread_in_block() / 64 * 16 + mixed(line, matrix);
  }
  ACCPORT_DEVICE static int row(int point) { return row_of(lane() % 4 * 2 + point % 2, point / 2); }
};
#endif

template <class OfColumns, class OfRows>
struct ProductSum {
  PerPoint<double>& sum;
  const OfColumns& of_columns;
  const OfRows& of_rows;

  ACCPORT_DEVICE void operator()(const Point& at) const { sum[at] += of_columns(at) * of_rows(at); }

#ifdef ACCPORT_MATRIX_UNITS
  ACCPORT_DEVICE void take_slice() const {
    using Layout = PointLayout<Products>;
    ACCPORT_UNROLL
    for (int first = 0; first < slice_steps; first += 4) {
      Point at = {};
      at.slot = first + Layout::lane() % 4;
      double left[4], right[2];
      ACCPORT_UNROLL
      for (int k = 0; k < 4; k++) {
        at.column = Layout::column(k);
        at.row = Layout::row_of(Layout::lane() / 4, k % 2);
        left[k] = of_columns(at);
        right[k % 2] = of_rows(at);
      }
      ACCPORT_UNROLL
      for (int matrix = 0; matrix < 4; matrix++) {
        const int x = matrix % 2 * 2, y = matrix / 2;
        double* const sums = sum.values + 2 * y * patch_points + x;
        asm volatile(
            "mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 "
            "{%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
            : "+d"(sums[0]), "+d"(sums[patch_points]), "+d"(sums[1]), "+d"(sums[patch_points + 1])
            : "d"(left[x]), "d"(left[x + 1]), "d"(right[y]));
      }
    }
  }
#endif
};

}  // namespace detail

// The inner loop `sum += of_columns * of_rows`. `steps` is as for Patch::sweep.
template <class Steps, class OfColumns, class OfRows>
ACCPORT_DEVICE void add_products(const Patch<Products>& patch, Steps steps, PerPoint<double>& sum,
                                 OfColumns& of_columns, OfRows& of_rows) {
  patch.sweep(steps, detail::ProductSum<OfColumns, OfRows>{sum, of_columns, of_rows}, of_columns,
              of_rows);
}

}  // namespace accport
