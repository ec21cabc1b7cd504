/* One loop of each kind that scientific programs spend their time in. -DREAL=float times them in single precision. */
#include <stdio.h>
#include <stdlib.h>
#include <tgmath.h>
#include <time.h>

#ifndef REAL
#define REAL double
#endif
#ifndef REPS
#define REPS 5
#endif
typedef REAL real;

enum { length = 1 << 25, points = 8 };

static void bodies(int n, int sources, const real *x, const real *y, const real *mass, real *force) {
#pragma acc parallel loop present(x, y, mass, force)
  for (int i = 0; i < n; i++) {
    real along = 0, across = 0;
    for (int j = 0; j < sources; j++) {
      const real dx = x[j] - x[i], dy = y[j] - y[i];
      const real nearness = 1 / sqrt(dx * dx + dy * dy + (real)0.01);
      const real pull = mass[j] * nearness * nearness * nearness;
      along += dx * pull;
      across += dy * pull;
    }
    force[i] = along * along + across * across;
  }
}

static void convolution(int n, int width, const real *image, const real *weight, real *blurred) {
#pragma acc parallel loop collapse(2) present(image, weight, blurred)
  for (int r = 0; r < n - width; r++) {
    for (int c = 0; c < n - width; c++) {
      real sum = 0;
      for (int y = 0; y < width; y++) {
        for (int x = 0; x < width; x++) sum += weight[y * width + x] * image[(r + y) * n + c + x];
      }
      blurred[r * n + c] = sum;
    }
  }
}

/* The same, with the image repeated beyond its edges. */
static void periodic(int n, int radius, const real *image, const real *weight, real *blurred) {
#pragma acc parallel loop collapse(2) present(image, weight, blurred)
  for (int r = 0; r < n; r++) {
    for (int c = 0; c < n; c++) {
      real sum = 0;
      for (int y = -radius; y <= radius; y++) {
        for (int x = -radius; x <= radius; x++) {
          sum += weight[(y + radius) * (2 * radius + 1) + x + radius] * image[(r + y + n) % n * n + (c + x + n) % n];
        }
      }
      blurred[r * n + c] = sum;
    }
  }
}

#pragma acc routine seq
static real distance(int n, const real *x, const real *y) {
  real sum = 0;
  for (int k = 0; k < n; k++) sum += (x[k] - y[k]) * (x[k] - y[k]);
  return sum;
}

static void distances(int n, int features, const real *a, const real *b, real *table) {
#pragma acc parallel loop collapse(2) present(a, b, table)
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < n; j++) table[i * n + j] = distance(features, a + i * features, b + j * features);
  }
}

static void covariance(int n, int samples, const real *data, const real *mean, real *table) {
#pragma acc parallel loop collapse(2) present(data, mean, table)
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < n; j++) {
      real sum = 0;
      for (int k = 0; k < samples; k++) sum += (data[k * n + i] - mean[i]) * (data[k * n + j] - mean[j]);
      table[i * n + j] = sum / (samples - 1);
    }
  }
}

static void filter(int n, int taps, const real *signal, const real *weight, real *filtered) {
#pragma acc parallel loop present(signal, weight, filtered)
  for (int i = 0; i < n - taps; i++) {
    real sum = 0;
    for (int k = 0; k < taps; k++) sum += weight[k] * signal[i + k];
    filtered[i] = sum;
  }
}

static void triangular(int n, const real *lower, const real *full, real *product) {
#pragma acc parallel loop collapse(2) present(lower, full, product)
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < n; j++) {
      real sum = 0;
      for (int k = 0; k <= i; k++) sum += lower[i * n + k] * full[k * n + j];
      product[i * n + j] = sum;
    }
  }
}

static void chain(int n, const real *a, const real *b, real *c, real *d) {
#pragma acc parallel loop present(a, b, d)
  for (int i = 0; i < n; i++) d[i] = a[i] + b[i];
#pragma acc parallel loop present(a, c, d)
  for (int i = 0; i < n; i++) c[i] = d[i] * a[i];
#pragma acc parallel loop present(b, c, d)
  for (int i = 1; i < n - 1; i++) c[i] += d[i] * b[i];
}

static void sparse(int rows, const int *start, const int *column, const real *value, const real *x, real *y) {
#pragma acc parallel loop present(start, column, value, x, y)
  for (int row = 0; row < rows; row++) {
    real sum = 0;
#pragma acc loop reduction(+:sum)
    for (int k = start[row]; k < start[row + 1]; k++) sum += value[k] * x[column[k]];
    y[row] = sum;
  }
}

/* A tridiagonal solve down each column. */
static void columns(int n, int levels, const real *off, const real *right, real *ratio, real *x) {
#pragma acc parallel loop present(off, right, ratio, x)
  for (int i = 0; i < n; i++) {
    ratio[i] = off[i] / 4;
    x[i] = right[i] / 4;
    for (int k = 1; k < levels; k++) {
      const real pivot = 4 - off[k * n + i] * ratio[(k - 1) * n + i];
      ratio[k * n + i] = off[k * n + i] / pivot;
      x[k * n + i] = (right[k * n + i] - off[k * n + i] * x[(k - 1) * n + i]) / pivot;
    }
    for (int k = levels - 2; k >= 0; k--) x[k * n + i] -= ratio[k * n + i] * x[(k + 1) * n + i];
  }
}

/* The same along each row, so that neighbouring solves are far apart in memory. */
static void along_rows(int rows, int n, const real *off, const real *right, real *ratio, real *x) {
#pragma acc parallel loop present(off, right, ratio, x)
  for (int r = 0; r < rows; r++) {
    ratio[r * n] = off[r * n] / 4;
    x[r * n] = right[r * n] / 4;
    for (int k = 1; k < n; k++) {
      const real pivot = 4 - off[r * n + k] * ratio[r * n + k - 1];
      ratio[r * n + k] = off[r * n + k] / pivot;
      x[r * n + k] = (right[r * n + k] - off[r * n + k] * x[r * n + k - 1]) / pivot;
    }
    for (int k = n - 2; k >= 0; k--) x[r * n + k] -= ratio[r * n + k] * x[r * n + k + 1];
  }
}

/* A matrix times a vector, one column after another. */
static void combination(int n, const real *a, const real *weight, real *y) {
#pragma acc kernels present(a, weight, y)
  for (int k = 0; k < n; k++) {
    for (int i = 0; i < n; i++) y[i] += a[k * n + i] * weight[k];
  }
}

static void norms(int vectors, int n, const real *a, real *squares) {
#pragma acc parallel loop gang present(a, squares)
  for (int v = 0; v < vectors; v++) {
    real sum = 0;
#pragma acc loop vector reduction(+:sum)
    for (int i = 0; i < n; i++) sum += a[v * n + i] * a[v * n + i];
    squares[v] = sum;
  }
}

/* A matrix applied along the slowest dimension of a cube. */
static void contraction(int n, const real *cube, const real *matrix, real *product) {
#pragma acc parallel loop collapse(3) present(cube, matrix, product)
  for (int l = 0; l < n; l++) {
    for (int j = 0; j < n; j++) {
      for (int i = 0; i < n; i++) {
        real sum = 0;
        for (int k = 0; k < n; k++) sum += matrix[l * n + k] * cube[(k * n + j) * n + i];
        product[(l * n + j) * n + i] = sum;
      }
    }
  }
}

static void transpose(int n, const real *a, real *turned) {
#pragma acc parallel loop collapse(2) present(a, turned)
  for (int r = 0; r < n; r++) {
    for (int c = 0; c < n; c++) turned[r * n + c] = a[c * n + r];
  }
}

/* A derivative along one side of each spectral element, and its transpose. */
static void elements(int n, const real *u, const real *derivative, real *w) {
#pragma acc parallel loop gang present(u, derivative, w)
  for (int e = 0; e < n; e++) {
    real slope[points * points];
#pragma acc cache(slope[0:points * points])
#pragma acc loop vector
    for (int p = 0; p < points * points; p++) {
      real sum = 0;
      for (int l = 0; l < points; l++) sum += derivative[l * points + p % points] * u[(e * points + p / points) * points + l];
      slope[p] = sum;
    }
#pragma acc loop vector
    for (int p = 0; p < points * points; p++) {
      real sum = 0;
      for (int l = 0; l < points; l++) sum += derivative[p / points * points + l] * slope[l * points + p % points];
      w[e * points * points + p] = sum;
    }
  }
}

static void histogram(int n, int bins, const real *a, const real *weight, real *total) {
#pragma acc parallel loop present(a, weight, total[0:bins])
  for (int i = 0; i < n; i++) {
#pragma acc atomic
    total[(int)(a[i] * bins)] += weight[i];
  }
}

static void step(int n, const real *a, real *total) {
#pragma acc parallel loop present(a, total)
  for (int i = 0; i < n; i++) total[i] += a[i];
}

static double now_ms(void) {
  struct timespec t;
  clock_gettime(CLOCK_MONOTONIC, &t);
  return t.tv_sec * 1e3 + t.tv_nsec * 1e-6;
}

static void clear(real *c) {
#pragma acc parallel loop present(c)
  for (int i = 0; i < length; i++) c[i] = 0;
}

static void report(const char *name, double best, const real *c) {
  double sum = 0;
#pragma acc parallel loop present(c) reduction(+:sum)
  for (int i = 0; i < length; i++) sum += c[i] * (1 + i % 7);
  printf("result %.15e\ntime_ms %s %.4f\n", sum, name, best);
}

#define TIME(name, work)                      \
  do {                                        \
    double best = 1e30;                       \
    for (int rep = 0; rep < REPS; rep++) {    \
      clear(c);                               \
      const double begin = now_ms();          \
      work;                                   \
      best = fmin(best, now_ms() - begin);    \
    }                                         \
    report(name, best, c);                    \
  } while (0)

int main(void) {
  real *a = malloc(length * sizeof *a), *b = malloc(length * sizeof *b);
  real *c = malloc(length * sizeof *c), *d = malloc(length * sizeof *d);
  const int rows = length / 32;
  int *start = malloc((rows + 1) * sizeof *start), *column = malloc(length * sizeof *column);
  for (int i = 0; i < length; i++) {
    a[i] = (i % 1009 + 1) / (real)1024;
    b[i] = (i % 997 + 1) / (real)1024;
    column[i] = (i / 32 + i % 32 / 3 * 100 + i % 3) % rows;
  }
  for (int row = 0; row <= rows; row++) start[row] = row * 32 - row % 4;

#pragma acc data copyin(a[0:length], b[0:length], start[0:rows + 1], column[0:length]) create(c[0:length], d[0:length])
  {
    TIME("n-body", bodies(100000, 10000, a, b, b + 500, c));
    TIME("convolution", convolution(4000, 9, a, b, c));
    TIME("periodic", periodic(4000, 4, a, b, c));
    TIME("distances", distances(3000, 100, a, b, c));
    TIME("covariance", covariance(1800, 400, a, b, c));
    TIME("filter", filter(16000000, 33, a, b, c));
    TIME("triangular", triangular(1500, a, b, c));
    TIME("chain", chain(length, a, b, c, d));
    TIME("sparse", sparse(rows, start, column, a, b, c));
    TIME("columns", columns(10000, 1000, a, b, d, c));
    TIME("rows", along_rows(100000, 300, a, b, d, c));
    TIME("combination", combination(5000, a, b, c));
    TIME("norms", norms(6, 5000000, a, c));
    TIME("contraction", contraction(192, a, b, c));
    TIME("transpose", transpose(5760, a, c));
    TIME("elements", elements(400000, a, b, c));
    TIME("histogram", histogram(length, 200, a, b, c));
    TIME("steps", for (int k = 0; k < 2000; k++) step(10000, a, c));
  }
  return 0;
}
