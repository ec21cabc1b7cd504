// Checks sequential loops that declare their index around parallel ones, in a region and in a gang routine.
#include <stdio.h>

enum { rows = 5, columns = 3000 };
static int a[rows][columns], totals[rows];

#pragma acc routine vector
static int row_total(const int *row, long n)
{
    int total = 0;
#pragma acc loop vector reduction(+:total)
    for (int i = 0; i < n; i++) total += row[i];
    return total;
}

#pragma acc routine gang
static void all_totals(const int *values, int *out, long count)
{
    for (int j = 0; j < count; j++) out[j] = row_total(values + j * columns, columns);
}

int main(void)
{
#pragma acc parallel copy(a)
    for (int j = 1; j < rows; j++) {
#pragma acc loop
        for (int i = 0; i < columns; i++) a[j][i] = a[j - 1][columns - 1 - i] + j;
    }
    const int *values = &a[0][0];
#pragma acc parallel copyin(values[0:rows * columns]) copyout(totals)
    all_totals(values, totals, rows);
    for (int j = 0; j < rows; j++)
        if (totals[j] != columns * j * (j + 1) / 2) return 1;
    puts("ok");
    return 0;
}
