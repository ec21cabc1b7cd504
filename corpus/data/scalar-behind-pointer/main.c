/* Checks a scalar on the device that a region reaches both by name and through a pointer. */
#include <stdio.h>

int main(void)
{
  int x = 5, seen = 0, *p = &x, a[300];
#pragma acc data copy(x)
  {
#pragma acc kernels copyout(a)
    {
      *p = 9;
      for (int i = 0; i < 300; i++) a[i] = x + i;
      x = 11;
      seen = *p;
    }
  }
  if (a[299] != 308 || seen != 11 || x != 11) return 1;
  puts("ok");
  return 0;
}
