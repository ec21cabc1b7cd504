/* Checks a team whose leader stores through a table of rows, before the scope of a scalar whose address is taken. */
#include <stdio.h>

static void fetch(int **rows, int i, int *result) { *result = rows[i][0] + 1; }

int main(void)
{
  enum { n = 5, m = 300 };
  static int heads[n], out[n][m];
  int *rows[n], **table = rows;
  for (int i = 0; i < n; i++) rows[i] = &heads[i];

#pragma acc parallel loop gang copy(table[0:n][0:1]) copyout(out)
  for (int i = 0; i < n; i++) {
    table[i][0] = 10 * i;
    int offset = 0;
    fetch(table, i, &offset);
#pragma acc loop vector
    for (int j = 0; j < m; j++) out[i][j] = offset + j;
  }

  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++)
      if (out[i][j] != 10 * i + 1 + j) return 1;
  puts("ok");
  return 0;
}
