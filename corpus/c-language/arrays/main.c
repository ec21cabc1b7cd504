/* Checks array parameters, variable-length arrays whose lengths change later, pointers to rows, and subarray forms. */
#include <stdio.h>
#include <stdlib.h>
#define N 37
#define M 53
#define CHECK(holds) do { if (!(holds)) return printf("line %d\n", __LINE__), 1; } while (0)
typedef double vector[3];
static float cube[4][5][6];
int width = 11, depth = 6;

static void fixed(double a[N][M], const double b[restrict N])
{
#pragma acc parallel loop collapse(2) copy(a) copyin(b)
    for (int i = 0; i < N; i++)
        for (int j = 0; j < M; j++) a[i][j] += b[i] * j;
}

static double trace(int rows, int columns, double a[rows][columns])
{
    double sum = sizeof *a / sizeof **a;
    for (columns = rows; columns--;) sum += a[columns][columns];
    return sum;
}

static double last_of(int length)
{
    double work[length];
    const int last = length - 1;
    length = 0;
    for (int k = 0; k < (int)(sizeof work / sizeof *work); k++) work[k] = k + 1;
    return work[last] + length;
}

static double heap_sum(int n)
{
    double *work = malloc(n * sizeof *work), sum = 0;
    int *zeros = (int *)calloc(3, sizeof(int));
    if (!work) return -1;
    for (int k = 0; k < n; k++) work[k] = k + zeros[k % 3];
    while (n--) sum += work[n];
    free(work), free(zeros);
    return sum + sizeof work;
}

static float corner(float plane[][depth]) { return plane[4][depth - 1]; }

static double varying(int n, int m, double a[n][m])
{
    double result = 0;
#pragma acc parallel loop copy(a)
    for (int i = 0; i < n; i++) *(*(a + i) + 1) = last_of(1 + i % 4);
#pragma acc serial copyin(a[:][:]) copy(result)
    result = trace(n, m, a) + heap_sum(n) - heap_sum(n - 1) - (n - 1);
    return result;
}

static int measured(int n)
{
    int grid[n][width], (*rows)[n + 1] = malloc(3 * sizeof *rows);
    n = 2, width = 1;
#pragma acc parallel loop copyout(grid, rows[0:3])
    for (int i = 0; i < 7; i++) {
        for (int j = 0; j < 11; j++) grid[i][j] = 100 * i + j + n;
        for (int r = 0; r < 3; r++) rows[r][i] = r + sizeof grid[0], rows[r][7] = 0;
    }
    return grid[6][10] + rows[2][6];
}

static void flat(int n, int m, double *raw)
{
#pragma acc parallel loop copy(raw[:n * m])
    for (int i = 0; i < n; i++) {
        double (*a)[m] = (double (*)[m])raw, *row = a[i];
        row[0] = a[i][m - 1] + 1;
    }
}

int main(void)
{
    static double a[N][M], b[N];
    static vector v[N];
    register int last = N - 1;
    register double sum = 1;
    for (int i = 0; i < N; i++) b[i] = i, v[i][2] = i;
    fixed(a, b);
    CHECK(a[36][52] == 36 * 52);
    CHECK(varying(N, M, a) == M + 36 * 37 * 73 / 6 + 1 && a[6][1] == 3);
    CHECK(measured(7) == 612 + 46);
    flat(N, M, &a[0][0]);
    CHECK(a[3][0] == 3 * 52 + 1);
#pragma acc parallel loop copy(cube[1:2], v[last > 5 ? 5 : 0:]) reduction(+:sum)
    for (int i = 5; i <= last; i++) {
        sum += v[i][2];
        v[i][0] = -i;
        if (i < 11) cube[2][4][i - 5] = i;
    }
    CHECK(sum == 657 && v[36][0] == -36 && cube[2][4][5] == 10);
#pragma acc kernels copy(cube[3][1:2][0:6])
    for (int k = 0; k < 6; k++) cube[3][2][k] = k;
#pragma acc serial copy(cube)
    cube[0][0][0] = corner(cube[2]);
    CHECK(cube[0][0][0] == 10);
    CHECK(cube[3][2][5] == 5);
    puts("ok");
    return 0;
}
