/* Checks routines that write through a pointer at file scope, and routines that move one. */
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
  puts("ok");
  return 0;
}
