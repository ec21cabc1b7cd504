/* Checks inner loops whose lengths are variables that keep their first value, and some that only seem to. */
#include <stdio.h>
#include <string.h>

enum { n = 150 };
static int a[n * n], c[n * n], want[n * n];
static const int dimensions = 3;

static void of_a_local(int on) {
  const int radius = 2;
  int width = 2 * radius + 1;
#pragma acc parallel loop collapse(2) if(on) copy(c) copyin(radius) firstprivate(width)
  for (int i = radius; i < n - radius; i++) {
    for (int j = radius; j < n - radius; j++) {
      int sum = 0;
      for (int y = i - radius; y <= i + radius; y++) {
        for (int x = 0; x < width; x++) sum += (x + 1) * a[y * n + j + x - radius];
      }
      c[i * n + j] = sum;
    }
  }
}

static void of_the_file(int on) {
#pragma acc parallel loop if(on) copy(c)
  for (int i = 0; i < n * 8; i++) {
    const int others = 2 * 20;
    int gap[dimensions], sum = 0;
    for (int j = 0; j < others; j++) {
      for (int d = 0; d < dimensions; d++) gap[d] = a[i * dimensions + d] - a[j * dimensions + d];
      for (int d = 0; d < dimensions; d++) sum += gap[d] * gap[dimensions - 1 - d];
    }
    c[i] = sum;
  }
}

/* The device's copy differs from the value that the declaration gives. */
static void in_a_sweep(int on) {
  int taps = 3;
#pragma acc kernels if(on) copy(c, taps)
  for (int pass = 0; pass < 2; pass++) {
    for (int i = 0; i < n; i++) {
      int sum = 0;
      for (int k = 0; k < taps; k++) sum += a[i + k];
      c[i] += sum;
    }
    taps += 2;
  }
}

/* The length is also in the subscript of a total. */
static void in_a_total(int on) {
  const int terms = 20;
#pragma acc kernels if(on) copy(c)
  for (int i = 0; i < 10; i++) {
    for (int t = 0; t < 2000; t++) {
      const int value = a[i * 2000 + t];
      for (int k = 0; k < terms; k++) c[i + terms] += value * k + t;
    }
  }
}

int main(void) {
  void (*const nests[])(int) = {of_a_local, of_the_file, in_a_sweep, in_a_total};
  for (int k = 0; k < n * n; k++) a[k] = 7 * k % 11 - 5;
  for (int nest = 0; nest < 4; nest++) {
    for (int on = 0; on < 2; on++) {
      for (int k = 0; k < n * n; k++) want[k] = c[k], c[k] = k % 3;
      nests[nest](on);
    }
    if (memcmp(c, want, sizeof c) != 0) return printf("nest %d is wrong\n", nest), 1;
  }
  puts("ok");
  return 0;
}
