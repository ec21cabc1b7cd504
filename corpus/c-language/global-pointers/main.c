/* Checks pointers at file scope: routines that write through one or move it, and one in a struct that is absent. */
#include <stdio.h>
#include <stdlib.h>

static int *out, *cursor;

static void store(int i, int value) { out[i] = value; }
static void advance(void) { cursor += 2; }

static void doubled(int n, int *restrict in, int *other)
{
#pragma acc parallel loop copyin(in[0:n]) copy(out[0:n], other[0:n])
  for (int i = 0; i < n; i++) {
    store(i, 2 * in[i]);
    other[i] += 1;
  }
}

static struct { struct particle { int mass, weight; } *all; } cloud;

static int weighs_against_first(int n)
{
  cloud.all = calloc(n, sizeof *cloud.all);
  for (int i = 0; i < n; i++) cloud.all[i].mass = i + 3;
#pragma acc data copy(cloud.all[0:n])
#pragma acc parallel loop default(present)
  for (int i = 0; i < n; i++) cloud.all[i].weight = cloud.all[i].mass * cloud.all[0].mass;
  return cloud.all[n - 1].weight == 3 * (n + 2);
}

int main(void)
{
  enum { n = 100 };
  int in[n], other[n] = {0}, found = 0;
  out = calloc(n, sizeof *out);
  for (int i = 0; i < n; i++) in[i] = i;
  doubled(n, in, other);
  for (int i = 0; i < n; i++)
    if (out[i] != 2 * i || other[i] != 1) return 1;

  cursor = out;
#pragma acc kernels copy(cursor[0:n])
  {
    advance();
    found = *cursor;
  }
  if (found != 4) return 2;
  if (!weighs_against_first(n)) return 3;
  puts("ok");
  return 0;
}
