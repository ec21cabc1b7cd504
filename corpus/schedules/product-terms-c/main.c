/* Checks tiled products whose factors are terms, not plain elements, and points with two such loops.
 * All values are small whole numbers, so the host's results must be met exactly. */
#include <math.h>
#include <stdio.h>

enum { n = 371, steps = 70 };
static double a[n * n], b[n * n], mean[n], c[n * n], want[n * n];
static float narrow[n * n];
static int order[n], divisor[n];

#define ON_DEVICE _Pragma("acc parallel loop collapse(2) if(on) copy(c)")
#define EACH_POINT for (int i = 0; i < n; i++) for (int j = 0; j < n; j++)

static void centred(int on) {
  ON_DEVICE EACH_POINT {
    const double own = mean[i];
    double sum = 0;
    for (int k = 0; k < steps; k++) {
      const double x = a[k * n + i], y = a[k * n + j];
      sum += (x - own) * mean[k] * (y - mean[j]);
    }
    c[i * n + j] = sum + own;
  }
}

static void widened(int on) {
  ON_DEVICE EACH_POINT {
    const int row = order[i];
    for (int k = 0; k < steps; k++) c[i * n + j] -= (double)narrow[row * n + k] * narrow[k * n + j];
  }
}

/* C converts each factor, though the source does not say so. */
static void promoted(int on) {
  ON_DEVICE EACH_POINT {
    for (int k = 0; k < steps; k++) c[i * n + j] += a[i * n + k] * narrow[k * n + j] - order[k];
  }
}

static void computed(int on) {
  ON_DEVICE EACH_POINT {
    for (int k = 0; k < steps; k++) c[i * n + j] += floor(sqrt(i * k + 0.5)) * b[k * n + j];
  }
}

/* The side that is not chosen may lie outside the array. */
static void chosen(int on) {
  ON_DEVICE EACH_POINT {
    double sum = 0;
    for (int k = 0; k < steps; k++) sum += (k <= i ? a[(i - k) * n] : a[(k - i) * n + 1]) * b[k * n + j];
    c[i * n + j] = sum;
  }
}

static void in_two_parts(int on) {
  ON_DEVICE EACH_POINT {
    double sum = 0;
    for (int k = 0; k <= i; k++) sum += a[i * n + k] * b[k * n + j];
    const double lower = sum;
    sum *= 2;
    for (int k = i + 1; k < n; k++) sum = fmax(sum, a[k * n + i] + b[k * n + j]);
    c[i * n + j] = sum - 3 * lower;
  }
}

static void leaving_between(int on) {
  ON_DEVICE EACH_POINT {
    for (int k = 0; k < steps; k++) c[i * n + j] += a[i * n + k] * b[k * n + j];
    if (c[i * n + j] < 0) continue;
    for (int k = 0; k < steps; k++) c[i * n + j] -= b[i * n + k] * a[k * n + j];
  }
}

/* No point takes the steps at which the divisor is zero, though they lie between those of its neighbours. */
static void around_gaps(int on) {
  ON_DEVICE EACH_POINT {
    if (j % 32 != 0) continue;
    for (int k = j; k < j + 16 + i % 2; k++) c[i * n + j] += order[i] / divisor[k] * b[k * n + j];
  }
}

/* The factor is that of the step before. */
static void lagging(int on) {
  ON_DEVICE EACH_POINT {
    double sum = 0, last = mean[i];
    for (int k = 0; k < steps; k++) {
      sum += (last + 1) * b[k * n + j];
      last = a[i * n + k];
    }
    c[i * n + j] = sum;
  }
}

int main(void) {
  void (*const products[])(int) = {centred,      widened,         promoted,    computed, chosen,
                                   in_two_parts, leaving_between, around_gaps, lagging};
  for (int k = 0; k < n * n; k++) a[k] = k % 7 - 3, b[k] = k % 11 - 5, narrow[k] = k % 13 - 4;
  for (int k = 0; k < n; k++) mean[k] = k % 5 - 2, order[k] = k * 5 % n, divisor[k] = k % 32 < 17 ? k % 3 + 1 : 0;
  int wrong = 0;
  for (unsigned p = 0; p < sizeof products / sizeof *products; p++) {
    for (int on = 0; on < 2; on++) {
      for (int k = 0; k < n * n; k++) want[k] = c[k], c[k] = k % 3;
      products[p](on);
    }
    int differing = 0;
    for (int k = 0; k < n * n; k++) differing += c[k] != want[k];
    if (differing) printf("product %u: %d elements differ\n", p, differing);
    wrong += differing;
  }
  puts(wrong ? "wrong" : "ok");
  return wrong != 0;
}
