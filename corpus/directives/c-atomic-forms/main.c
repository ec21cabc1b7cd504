/* Checks which value each form of atomic capture keeps, with conversions and with side effects in operands. */
#include <stdio.h>

int main(void) {
  int x[3] = {10, 20, 30}, k = 0;
  short narrow = 5;
  double v[11];
#pragma acc serial copy(x, k, narrow) copyout(v)
  {
#pragma acc atomic capture
    v[0] = x[0]++;
#pragma acc atomic capture
    v[1] = --x[0];
#pragma acc atomic capture
    v[2] = x[0] *= 1.55;
#pragma acc atomic capture
    v[3] = x[0] = 100 - x[0];
#pragma acc atomic capture
    { v[4] = x[0]; x[0] = 1; }
#pragma acc atomic capture
    { x[0] <<= 3; v[5] = x[0]; }
#pragma acc atomic capture
    { v[6] = narrow; narrow++; }
#pragma acc atomic capture
    v[7] = narrow--;
#pragma acc atomic
    x[++k] += 2;
#pragma acc atomic capture
    v[8] = x[k]--;
#pragma acc atomic
    x[0] += k++;
#pragma acc atomic write
    x[k] = k > 1 && narrow;
#pragma acc atomic read
    v[9] = x[1];
#pragma acc atomic read
    v[10] = x[2];
  }
  const double expected[11] = {10, 10, 15, 85, 85, 8, 5, 6, 22, 21, 1};
  for (int i = 0; i < 11; i++)
    if (v[i] != expected[i]) return 1 + i;
  if (k != 2 || x[0] != 9 || narrow != 5) return 20;
  puts("ok");
  return 0;
}
