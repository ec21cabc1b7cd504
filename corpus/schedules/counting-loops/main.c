/* Checks loops with no directive that count into elements that the data choose. */
#include <stdio.h>

enum { n = 30000, bins = 37, chains = 5, steps = 1200 };
static int key[n], whole[bins];
static float tenths[bins], large[bins];
static double per_chain[bins * chains], stream[steps * chains];

static void counts(int on) {
#pragma acc kernels if(on) copyin(key) copy(whole, tenths, large)
  {
    for (int i = 0; i < n; i++) {
      whole[key[i]] += i % 3;
      if (key[i] > 20) whole[key[i] - 20]--;
    }
    /* Each single addition is lost in rounding, where a block's total would not be. */
    for (int i = 0; i < n; i++) large[key[i]] += 1.0f;
    /* The order of these matters, so they keep it. */
    for (int i = 0; i < n; i++) tenths[key[i]] += (i % 7) / 10.0f;
  }
}

/* Few chains with long loops get a team each, in spite of `vector`. */
static double few_chains(int on, int count) {
  double total = 0;
#pragma acc parallel loop gang vector reduction(+:total) if(on) create(stream) copy(per_chain)
  for (int k = 0; k < count; k++) {
    int state = k + 1;
    double sum = 0;
    for (int i = 0; i < steps; i++) stream[i * count + k] = state = state * 75 % 65537;
    for (int i = 0; i < steps; i++) {
      const int bin = (int)stream[i * count + k] % bins;
      per_chain[bin * count + k] += 1.0;
      sum += bin;
    }
    total += sum;
  }
  return total;
}

int main(void) {
  double results[2][bins][3 + chains], totals[2];
  for (int i = 0; i < n; i++) key[i] = i * 31 % 101 % bins;
  for (int on = 0; on < 2; on++) {
    for (int b = 0; b < bins; b++) whole[b] = b, tenths[b] = 0, large[b] = 16777000;
    for (int b = 0; b < bins * chains; b++) per_chain[b] = 0;
    counts(on);
    totals[on] = few_chains(on, chains);
    for (int b = 0; b < bins; b++) {
      double *result = results[on][b];
      result[0] = whole[b], result[1] = large[b], result[2] = tenths[b];
      for (int k = 0; k < chains; k++) result[3 + k] = per_chain[b * chains + k];
    }
  }
  for (int b = 0; b < bins; b++) {
    for (int k = 0; k < 3 + chains; k++) {
      if (results[0][b][k] != results[1][b][k]) return printf("bin %d, result %d is wrong\n", b, k), 1;
    }
  }
  if (totals[0] != totals[1]) return puts("the total is wrong"), 1;
  puts("ok");
  return 0;
}
