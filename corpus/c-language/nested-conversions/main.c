/* Checks two conversions of an element in a loop that a team shares. Spelt as casts, they read as a function type. */
#include <stdio.h>

static void sweep(int n, int m, const signed char *restrict narrow, unsigned *restrict wide, const unsigned *restrict step)
{
#pragma acc kernels copyin(narrow[0:n * m], step[0:n]) copy(wide[0:m])
  for (int i = 0; i < n; i++) {
    int at = n - 1 - i;
    for (int j = 0; j < m; j++) {
      wide[j] = (at - wide[j]) * (narrow[j * n + at] + step[at]) + at;
      wide[j] = wide[j] + step[i] + (i + narrow[j * n + i]) + at;
    }
  }
}

int main(void)
{
  const signed char narrow[] = {-1, 2, 3, -4};
  const unsigned step[] = {5, 6};
  unsigned wide[] = {7, 8};
  sweep(2, 2, narrow, wide, step);
  if (wide[0] != 177 || wide[1] != 35) return printf("%u %u\n", wide[0], wide[1]);
  puts("ok");
  return 0;
}
