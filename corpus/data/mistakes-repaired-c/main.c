/* Data mistakes that get a warning and the sequential result. */
/* accport: allow-file(early-data-exit, loop-form, missing-wait, outside-subarray) */
#include <assert.h>
#include <openacc.h>
#include <stdio.h>
#include <stdlib.h>

enum { N = 500 };

static int iterate(int n, int *a, int *untouched, int limit)
{
#pragma acc data copyout(untouched[0:n])
#pragma acc data copy(a[0:n])
    {
        for (int step = 1; step < 10; step++) {
            int largest = 0;
#pragma acc parallel loop reduction(max:largest)
            for (int i = 0; i < n; i++) largest = ++a[i] > largest ? a[i] : largest;
            if (largest >= limit) return step;
        }
#pragma acc parallel loop
        for (int i = 0; i < n; i++) untouched[i] = 0;
    }
    return -1;
}

static void difference(int n, const int *x, int *d)
{
#pragma acc parallel loop copyin(x[0:n]) copyout(d[0:n - 1])
    for (int i = 0; i < n; i++) d[i] = x[i + 1] - x[i];
}

static void uncounted_and_oversized(void)
{
    struct list { int n, values[1]; } *list = calloc(N + 1, sizeof(int));
    int total = 0, pair[2];
#pragma acc parallel loop reduction(+:total) private(pair)
    for (int i = 1; i < 100; i *= 2) {
        pair[0] = pair[1] = i;
        total += pair[0] + pair[1];
    }
#pragma acc parallel loop
    for (int i = 0; i < N; i++) list->values[i] = total + i;
    const int *values = list->values;
    assert(values[N - 1] == 254 + N - 1);
    free(list);
}

int main(void)
{
    static int a[N + 1], b[N];
    struct { int scale, *values; } job = {3, b};
    b[7] = 7;
    assert(iterate(N, a, b, 3) == 3 && a[N - 1] == 3 && b[7] == 7 && !acc_is_present(a, 1));
    for (int pass = 0; pass < 3; pass++) {
#pragma acc data copy(a)
        {
#pragma acc kernels
            a[0]++;
            if (pass == 0) continue;
            break;
        }
    }
    assert(a[0] == 5);

    a[N] = 10;
    difference(N, a, b);
    assert(b[0] == -2 && b[N - 1] == 7);

#pragma acc enter data copyin(job.scale, job.values[0:N])
#pragma acc parallel loop present(job.scale, job.values[0:N])
    for (int i = 0; i < N; i++) job.values[i] = job.scale * i;
#pragma acc exit data copyout(job.values[0:N]) delete(job.scale)

#pragma acc parallel loop async(1) copyin(b) copyout(a[0:N])
    for (int i = 0; i < N; i++) a[i] = b[i] + 1;
    int last = a[N - 1];
#pragma acc data copyin(a)
    {
#pragma acc kernels async(2)
        a[3] = -1;
#pragma acc update self(a[3:1]) async(2)
        last += a[3];
    }
    assert(last == 3 * (N - 1));
    uncounted_and_oversized();
    puts("ok");
    return 0;
}
