/* Checks which loops the gangs share, and which each gang runs whole, in regions that count. */
#include <stdio.h>

enum { gangs = 6, n = 50 };

#pragma acc routine vector
static void count_up(int *count)
{
#pragma acc loop vector
  for (int i = 0; i < n; i++) {
#pragma acc atomic
    *count += 1;
  }
}

/* An assignment that cannot run, to a variable that a pointer could reach. */
static int skips(const int *const *rows, int *out)
{
  int last = 3;
#pragma acc parallel loop copyin(rows[0:1][0:1]) copyout(out[0:n])
  for (int i = 0; i < n; i++) {
    out[i] = rows[0][0] + i;
    if (i + 1 > i) continue;
    last = i;
    int *other = &last;
    *other += 1;
  }
  return out[n - 1];
}

int main(void)
{
  int shared = 0, sum = 0, called = 0, visits = 0, work[3], out[4][n];
#pragma acc parallel loop worker vector num_gangs(gangs) copy(shared) reduction(+:sum)
  for (int i = 0; i < n; i++) {
#pragma acc atomic
    shared++;
    sum += i;
  }
  if (shared != n || sum != n * (n - 1) / 2) return 1;

#pragma acc parallel num_gangs(gangs) copy(called)
  count_up(&called);
  if (called != gangs * n) return 2;

  work[0] = -1;
#pragma acc parallel num_gangs(gangs) copy(visits, out)
  {
#pragma acc loop seq private(work)
    for (int k = 0; k < 4; k++) {
#pragma acc atomic
      visits++;
      work[0] = k;
#pragma acc loop vector
      for (int i = 0; i < n; i++) out[k][i] = work[0] + i;
    }
  }
  if (visits != 4 * gangs || work[0] != -1) return 3;
  for (int k = 0; k < 4 * n; k++)
    if (out[k / n][k % n] != k / n + k % n) return 4;

  const int *rows[] = {&sum};
  if (skips(rows, out[0]) != sum + n - 1) return 5;
  puts("ok");
  return 0;
}
