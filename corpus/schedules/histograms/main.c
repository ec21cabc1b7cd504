/* Checks atomic additions that blocks gather before they pass them on, and those that must not wait. */
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { n = 20011, large = 9001 };
static int keys[n];

static void histogram(int count, int first, int bins, const int *key, int *counts, double *weights)
{
#pragma acc parallel loop copyin(key[0:count]) copy(counts[first:bins], weights[first:bins])
  for (int i = 0; i < count; i++) {
    const int bin = first + key[i] % bins;
#pragma acc atomic
    counts[bin]++;
#pragma acc atomic
    weights[bin] -= 0.5 * i;
  }
}

static int check_histogram(int count, int first, int bins)
{
  static int counts[2 * large];
  static double weights[2 * large];
  for (int b = 0; b < 2 * large; b++) weights[b] = counts[b] = b;
  histogram(count, first, bins, keys, counts, weights);
  for (int i = 0; i < count; i++) counts[first + keys[i] % bins]--, weights[first + keys[i] % bins] += 0.5 * i;
  for (int b = 0; b < 2 * large; b++)
    if (counts[b] != b || weights[b] != b) return 0;
  return 1;
}

/* Each iteration reads back its own addition if the two are one array. */
static void add_and_read(int count, int *counts, const int *seen, int *out)
{
#pragma acc parallel loop copy(counts[0:count]) copyin(seen[0:count]) copyout(out[0:count])
  for (int i = 0; i < count; i++) {
#pragma acc atomic
    counts[i] += 5;
    out[i] = seen[i];
  }
}

static int check_overlap(void)
{
  int counts[300] = {0}, out[300];
#pragma acc data copy(counts)
  add_and_read(300, counts, counts, out);
  for (int i = 0; i < 300; i++)
    if (counts[i] != 5 || out[i] != 5) return 0;
  return 1;
}

/* The sum of the terms does not fit, though every value of the variable does. No term reaches zeros[0]. */
static int check_extremes(void)
{
  int level = INT_MIN;
  float zeros[2] = {-0.0f, -0.0f};
#pragma acc parallel loop copy(level, zeros)
  for (int i = 0; i < 3; i++) {
#pragma acc atomic
    level += 1 << 30;
#pragma acc atomic
    zeros[1] += 0.0f;
  }
  return level == 1 << 30 && signbit(zeros[0]) && !signbit(zeros[1]);
}

static int check_teams(void)
{
  enum { rows = 67, width = 150 };
  long grid[3][5] = {{0}}, started = 0;
  int row[width], tickets = 0, sum = 0;
#pragma acc parallel loop gang private(row) copy(grid, started, tickets) reduction(+:sum)
  for (int r = 0; r < rows; r++) {
    int ticket;
#pragma acc atomic
    started += 2;
#pragma acc atomic
    tickets += 0;
#pragma acc atomic capture
    ticket = ++tickets;
    sum += ticket;
#pragma acc loop vector
    for (int c = 0; c < width; c++) row[c] = r + c;
#pragma acc loop vector
    for (int c = 0; c < width; c++) {
#pragma acc atomic
      grid[r % 3][c % 5] += row[width - 1 - c];
    }
  }
  for (int r = 0; r < rows; r++)
    for (int c = 0; c < width; c++) grid[r % 3][c % 5] -= r + width - 1 - c;
  for (int k = 0; k < 15; k++)
    if (grid[k / 5][k % 5]) return 0;
  return started == 2 * rows && sum == rows * (rows + 1) / 2;
}

int main(void)
{
  for (int i = 0; i < n; i++) keys[i] = i % 3 ? i * 7919 : i / 1000;
  const int bins[] = {1, 7, 256, 2700, 4000, large};
  for (int k = 0; k < 6; k++)
    if (!check_histogram(n, 0, bins[k]) || !check_histogram(33, 5, bins[k]) || !check_histogram(0, 0, bins[k])) return 1;
  if (!check_overlap()) return 2;
  if (!check_extremes()) return 3;
  if (!check_teams()) return 4;
  puts("ok");
  return 0;
}
