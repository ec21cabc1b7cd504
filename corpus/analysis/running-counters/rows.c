enum { N = 40 };

static int flatten(int n, int *restrict *restrict rows, int *restrict flat)
{
    int k = 0;
#pragma acc kernels copy(rows[0:n][0:n], flat[0:n * n])
    {
        for (int i = 0; i < n; i++)
            for (int j = 0; j < n; j++) rows[i][j] = i * n + j;
        for (int j = n - 1; j > 0; j--)
            for (int i = 0; i < n; i++) flat[k++] = rows[i][j];
    }
    return k;
}

int rows_are_right(void)
{
    static int store[N][N], flat[N * N];
    int *rows[N];
    for (int i = 0; i < N; i++) rows[i] = store[N - 1 - i];
    return flatten(N, rows, flat) == N * (N - 1) && flat[N + 3] == 4 * N - 2 && store[0][1] == N * (N - 1) + 1;
}
