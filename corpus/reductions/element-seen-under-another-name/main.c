/* Checks sums into an element that the loop also reads through another pointer. */
#include <stdio.h>
#include <string.h>

enum { n = 40 };

#define SUMS(REGION)                                           \
  REGION for (int k = 0; k < n; k++) total[0] += term[k];      \
  REGION for (int i = 0; i < n; i++)                           \
    for (int k = 0; k < n; k++) total[i] += term[i * n + k];   \
  REGION for (int step = 0; step < count; step++) {            \
    for (int k = 0; k < n; k++) total[1] += term[k];           \
    for (int k = 0; k < n; k++) total[k] += step;              \
  }

static void on_device(int count, unsigned *total, const unsigned *term) { SUMS(_Pragma("acc kernels present(total, term)")) }
static void on_host(int count, unsigned *total, const unsigned *term) { SUMS() }

/* The call could have pointed a row at `bias`, for all that the translator knows. */
#pragma acc routine seq
static void start(unsigned char **rows, unsigned char *bias) { rows[0][0] = *bias = 3; }

static int adds_bias(void)
{
  unsigned char cells[n] = {0}, *rows[n], **table = rows;
  for (int i = 0; i < n; i++) rows[i] = &cells[i];
#pragma acc kernels copy(table[0:n][0:1])
  {
    unsigned char bias = 1;
    start(table, &bias);
#pragma acc loop independent
    for (int i = 1; i < n; i++) table[i][0] += bias + i;
  }
  return cells[0] == 3 && cells[n - 1] == 3 + n - 1;
}

int main(void)
{
  static unsigned found[n * n + n], expected[n * n + n];
  const int offsets[] = {5, n * n};
  for (int t = 0; t < 2; t++) {
    for (int k = 0; k < n * n + n; k++) found[k] = expected[k] = k % 13 + 1;
#pragma acc data copy(found)
    on_device(3, found + offsets[t], found);
    on_host(3, expected + offsets[t], expected);
    if (memcmp(found, expected, sizeof found)) return 1 + t;
  }
  if (!adds_bias()) return 3;
  puts("ok");
  return 0;
}
