/* Checks tiled products whose inner loop tests its index, or whose operands are members of structs.
 * All values are small whole numbers, so the host's results must be met exactly. */
#include <limits.h>
#include <stdio.h>

enum { n = 371 };
static struct pair { float re, im; } a[n * n], b[n * n], c[n * n], want[n * n];

#define ON_DEVICE _Pragma("acc parallel loop collapse(2) if(on) copyin(a, b) copy(c)")

static void of_members(int on) {
  ON_DEVICE
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < n; j++) {
      for (int k = 0; k < 70; k++) {
        c[i * n + j].re += a[i * n + k].re * b[k * n + j].re - a[i * n + k].im * b[k * n + j].im;
        c[i * n + j].im += a[i * n + k].re * b[k * n + j].im + a[i * n + k].im * b[k * n + j].re;
      }
    }
  }
}

static void within(int on) {
  ON_DEVICE
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < n; j++) {
      float sum = 0;
      for (int k = 0; k < n; k++) {
        if (k <= i && j < k + 40) sum += a[i * n + k].re * b[k * n + j].im;
      }
      c[i * n + j].re = sum;
    }
  }
}

static void skipping(int on) {
  ON_DEVICE
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < n; j++) {
      for (int k = 2; k <= n - 1; k++) {
        if (k >= j || k + i < 30) continue;
        c[i * n + j].im += a[i * n + k].re * b[k * n + j].re;
      }
    }
  }
}

/* The loop must run to its end, since its index is used afterwards. */
static void leaving_the_index(int on) {
  ON_DEVICE
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < n; j++) {
      int sum = 0, k;
      for (k = 0; k < 70; k++) {
        if (k < i) sum += a[i * n + k].re * b[k * n + j].im;
      }
      c[i * n + j].re = sum + k;
    }
  }
}

/* The largest number stands for no limit, so one more than it cannot be a bound. */
static void without_a_limit(int on) {
  const int last = on < 2 ? INT_MAX : 0;
  ON_DEVICE
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < n; j++) {
      for (int k = 0; k < 70; k++) {
        if (k - i <= last) c[i * n + j].im += a[i * n + k].re * b[k * n + j].re;
      }
    }
  }
}

int main(void) {
  void (*const nests[])(int) = {of_members, within, skipping, leaving_the_index, without_a_limit};
  for (int t = 0; t < n * n; t++) a[t] = (struct pair){7 * t % 11 - 5, t % 5}, b[t] = (struct pair){5 * t % 9 - 3, t % 4};
  for (int nest = 0; nest < 5; nest++) {
    for (int on = 0; on < 2; on++) {
      for (int t = 0; t < n * n; t++) want[t] = c[t], c[t] = (struct pair){t % 3, 1};
      nests[nest](on);
    }
    for (int t = 0; t < n * n; t++) {
      if (c[t].re != want[t].re || c[t].im != want[t].im) return printf("nest %d: element %d is wrong\n", nest, t), 1;
    }
  }
  puts("ok");
  return 0;
}
