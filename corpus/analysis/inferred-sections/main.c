/* Checks pointers with no data clause: stencils, rows, strides, guards, empty loops, and arguments that overlap. */
#include <stdio.h>
#include <stdlib.h>

static void blur(int n, int m, const int *in, int *out)
{
#pragma acc kernels
    for (int r = 1; r < n - 1; r++)
        for (int c = 0; c < m; c++) {
            const int *row = in + r * m;
            out[r * m + c] = row[c - m] + row[c + m];
        }
}

static void difference(int n, const int *in, int *out)
{
#pragma acc parallel loop
    for (int i = 0; i < n; i++) {
        if (i > 0) out[i] = in[i] - in[i - 1];
        else out[i] = 0;
    }
}

static void add_every_third(int n, const int *in, int *out)
{
#pragma acc kernels
    for (int i = 0; i < n; i += 3) out[i] = in[i] + 1;
}

static void keep_odd(int n, double share, const int *in, int *out)
{
#pragma acc kernels
    for (int i = 0; i < n; i++)
        if (share > 0.5 && i > 0 && in[i] % 2) out[i - 1] = -in[i];
}

int main(void)
{
    enum { N = 40, M = 13, ALL = N * M };
    int *a = malloc(ALL * sizeof *a), *b = malloc(ALL * sizeof *b);
    for (int k = 0; k < ALL; k++) a[k] = k * k, b[k] = -1;
    blur(N, M, a, b);
    for (int k = 0; k < ALL; k++)
        if (b[k] != (k < M || k >= ALL - M ? -1 : 2 * (k * k + M * M))) return 1;
    blur(2, M, NULL, NULL);
    blur(N, 0, NULL, NULL);
    difference(ALL, a, b);
    difference(1, NULL, b);
    for (int k = 0; k < ALL; k++)
        if (b[k] != (k ? 2 * k - 1 : 0)) return 2;
#pragma acc data copy(a[0:ALL])
    add_every_third(ALL - 3, a, a + 3);
    for (int k = 0; k < ALL; k++)
        if (a[k] != (k % 3 ? k * k : k / 3)) return 3;
    add_every_third(ALL, a, b);
    for (int k = 0; k < ALL; k++)
        if (b[k] != (k % 3 ? 2 * k - 1 : k / 3 + 1)) return 4;
    keep_odd(ALL, 1, a, b);
    if (b[0] != -1 || b[1] != 1 || b[ALL - 4] != -a[ALL - 3]) return 5;
    free(a);
    free(b);
    puts("ok");
    return 0;
}
