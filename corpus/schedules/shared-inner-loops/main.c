/* Checks nests whose points share an inner loop: in strips, in groups, and in tiles with bounds of their own.
 * All values are small whole numbers or halves, so the host's results must be met exactly. */
#include <stdio.h>
#include <stdlib.h>

enum { size = 1 << 21, bodies = 66001, side = 1031, order = 371 };

struct body {
  double position, mass, force;
};

static void pairs(int on, const double *in, double *out) {
#pragma acc parallel loop if(on) copyin(in[0:size]) copy(out[0:size])
  for (int i = 0; i < bodies; i++) {
    const double own = in[i];
    out[i] = 1;
    for (int j = 270; j > 0; j--) {
      if (j == i) continue;
      out[i] += (in[j] - own) * in[2 * j + 1] / (1 + (i & 1));
    }
    if (i % 3 == 0) continue;
    out[i] += own;
  }
}

static void pairs_of_records(int on, const double *in, double *out) {
  struct body *all = malloc(700 * sizeof *all);
  int pulled = 0;
  for (int i = 0; i < 700; i++) all[i] = (struct body){in[i], in[i + 9], 0};
#pragma acc parallel loop if(on) copy(all[0:700]) reduction(+:pulled)
  for (int i = 0; i < 700; i++) {
    double force = 0;
#pragma acc loop seq
    for (int j = 0; j < 700; j++) {
      if (i != j) {
        const double distance = all[j].position - all[i].position;
        if (distance > 0) force += distance * all[j].mass;
      }
    }
    all[i].force = force;
    pulled += force > 0;
  }
  for (int i = 0; i < 700; i++) out[i] = all[i].force + pulled;
  free(all);
}

static void convolution(int on, const double *in, double *out) {
  int radius = 1 + (in[0] < 100), bright = 0;
#pragma acc parallel loop collapse(2) if(on) copyin(in[0:size]) copy(out[0:size]) reduction(+:bright)
  for (int r = 0; r < side; r++) {
    for (int c = 0; c < side; c++) {
      double sum = r % 5;
      for (int y = -radius; y <= radius; y++) {
        const int row = r + y;
        double of_row = 0;
        for (int x = -radius; x < 1; x++) {
          if (row < 0 || row >= side || c + x < 0) continue;
          of_row += in[row * side + c + x] * in[(y + radius) * 5 + x + radius];
        }
        sum = 2 * sum + of_row;
      }
      if (sum == 0) continue;
      out[r * side + c] = sum;
      bright += sum > 9;
    }
  }
  out[size - 1] = bright;
}

static void filter(int on, const double *in, double *out) {
  int taps = 4 + (in[0] < 100);
#pragma acc parallel loop if(on) copyin(in[0:size]) copy(out[0:size])
  for (long i = 7; i < (1 << 20) + 77; i++) {
    double sum = 0;
    for (int k = 0; k < taps; k++) sum += in[k] * in[i - k];
    out[i] = sum;
  }
}

/* The lower triangle is packed, and ends where its data on the device does. */
static void packed_triangle(int on, const double *in, double *out) {
  const double *full = in + 100000;
#pragma acc parallel loop collapse(2) if(on) copyin(in[0:order * (order + 1) / 2], full[0:order * order]) copy(out[0:size])
  for (int i = 0; i < order; i++) {
    for (int j = 0; j < order; j++) {
      double sum = 0;
      for (int k = 0; k <= i; k++) sum += in[i * (i + 1) / 2 + k] * full[k * order + j];
      out[i * order + j] = sum;
    }
  }
}

static void two_triangles(int on, const double *in, double *out) {
#pragma acc parallel loop collapse(2) if(on) copyin(in[0:size]) copy(out[0:size])
  for (int i = 0; i < order; i++) {
    for (int j = 0; j < order; j++) {
      if ((i + j) % 11 == 0) continue;
      for (int k = j; k < i; k++) out[i * order + j] += in[i * order + k] * in[(order + k) * order + j];
    }
  }
}

int main(void) {
  void (*const nests[])(int, const double *, double *) = {pairs, pairs_of_records, convolution, filter, packed_triangle, two_triangles};
  double *in = malloc(size * sizeof *in), *results[2] = {malloc(size * sizeof *in), malloc(size * sizeof *in)};
  for (int i = 0; i < size; i++) in[i] = i * 7 % 13 - 5;
  for (unsigned nest = 0; nest < sizeof nests / sizeof *nests; nest++) {
    for (int on = 0; on < 2; on++) {
      for (int i = 0; i < size; i++) results[on][i] = i % 3;
      nests[nest](on, in, results[on]);
    }
    for (int i = 0; i < size; i++) {
      if (results[0][i] == results[1][i]) continue;
      printf("nest %u, element %d: %g, not %g\n", nest, i, results[1][i], results[0][i]);
      return 1;
    }
  }
  puts("ok");
  return 0;
}
