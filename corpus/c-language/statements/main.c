/* Checks switch, goto, do, every spelling of a counted loop, loops that only look counted, and unbraced constructs. */
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#define N 300
#define CHECK(holds) do { if (!(holds)) return printf("line %d\n", __LINE__), 1; } while (0)
#define SWAP(a, b) do { int t = a; a = b; b = t; } while (0)

static long choose(int n)
{
    long r = 0;
    switch (n % 7) {
    case 0: r = 1; break;
    default: r = 2; break;
    case 1: case 2: { int t = n * 3; r = t; break; }
    case 3: return -n;
    }
    switch (n % 5) {
        int late;
    case 4: r += 1000;
    case 3: late = n; r += late;
    default: r *= 2; if (n > 100) break; r++;
    case 0: r -= 7;
    }
    for (int k = 0; k < 6; k++) {
        switch ((char)(k + n) & 3) {
        case 0: continue;
        case 1: if (k > 3) break; r += k; break;
        case 2: switch (k) { case 1: r ^= 5; break; case 2: goto done; } r += 3;
        }
        r *= 3;
    }
done:
    return r;
}

static long wander(int n)
{
    long r = 0;
    int k = n, limit = 10, a[4] = { 6, 1, 2, 3 }, i, j;
    do { if (k % 3 == 0) continue; int t = k * 2; r += t; if (r > 900) break; } while (--k > 0);
again:
    if (k++ < 3) { int t = k + 1; r += t; goto again; }
    for (i = 0; i < limit; i++) { if (i == n % 9) limit -= 3; r += i; }
    for (i = 0; i < 20; i++) { if (i % 4 == n % 4) i += 2; r += i; }
    for (i = 0; i < a[0]; i++) { a[i % 2]--; r += i; }
    for (int *p = a, m = 0; m < *p + 3; m++) { a[0] -= m; r++; }
    for (i = 1; i < n; i += i) r += i;
    for (i = 0, j = n; i < j; i++, j -= 2) { if (i & 1) continue; r += i * j; }
    for (unsigned u = 5; u < 6; u--) r += u;
    for (size_t s = n % 6; s-- > 0;) r += s;
    for (i = n % 5 - 2; i < sizeof a; i++) r += 1000;
    for (i = 0; i < n / 7.0; i++) r += 2;
    for (i = 9; i >= n / 50.0; i--) r += 3;
    for (int m = 2, last = m + n % 5; m <= last; m++) r += m;
    for (; i < 12; ++i) r += i;
    for (;;) if (++j > 5) break;
    SWAP(i, j);
    assert(i > 5);
    return r + 7 * i + j;
}

static int copies(int n)
{
    int a[6], b[6], m = 2 + n % 4;
    float one = n;
    unsigned bits;
    memset(a, 0, sizeof a);
    memset(b, 1, sizeof b);
    a[1] = n;
    memcpy(b + 1, a, m * sizeof *a);
    memcpy(&bits, &one, sizeof bits);
    return b[0] + b[2] + b[5] / 2 + (bits >> 20);
}

int main(void)
{
    static long got[N], hits[N];
    long total = 0, big = N;
    int i, two = 2, j;
    unsigned count = N;
#pragma acc parallel loop copyout(got)
    for (i = 0; i < N; i++) got[i] = choose(i) + 3 * wander(i) + copies(i);
    for (i = 0; i < N; i++) CHECK(got[i] == choose(i) + 3 * wander(i) + copies(i));

#pragma acc kernels copy(hits)
    {
#pragma acc loop independent
        for (i = 0; i <= N - 1; i = i + 1) hits[i] += 1;
#pragma acc loop independent
        for (i = N - 1; 0 <= i; i -= 1) hits[i] += 2;
#pragma acc loop independent
        for (i = 0; big != i; i = 1 + i) hits[i] += 4;
#pragma acc loop independent
        for (size_t s = N; s > 0; --s) hits[s - 1] += 8;
#pragma acc loop independent
        for (unsigned u = 1; count > u; u += two) hits[u] += 16;
#pragma acc loop independent
        for (long l = N - 2; l > -1; l = l - two) hits[l] += 16;
#pragma acc loop independent
        for (short h = 0; h < count; h++) hits[h] += 32;
#pragma acc loop independent
        for (long *p = hits; p < hits + N; p++) *p += 64;
#pragma acc loop seq
        for (i = 0, j = N - 1; i < j; i++, j--) hits[i] += 128, hits[j] += 128;
    }
    for (i = 0; i < N; i++) CHECK(hits[i] == 255);

    for (int pass = 0; pass < 4; pass++)
        if (pass % 2)
#pragma acc data copy(hits)
#pragma acc data copyin(got)
#pragma acc parallel loop
            for (i = 0; i < N; i++)
                if (i % 2) hits[i] -= 100; else hits[i] -= 50;
        else
#pragma acc parallel loop reduction(+:total)
            for (i = 0; i < N; i++)
#pragma acc loop reduction(+:total)
                for (j = 0; j < 3; j++) total += hits[i];
    CHECK(total == 3 * N * (255 + 180) && hits[0] == 155 && hits[1] == 55);

    int stride = 0, trips = 0;
    for (int at = 0; at < 3; at += 1 + stride, trips++) {
#pragma acc kernels
        stride = 4;
        if (at == 0) continue;
        stride = 0;
    }
    CHECK(trips == 1);

    switch (two) {
    case 2:
#pragma acc enter data copyin(hits)
#pragma acc serial present(hits)
        hits[0] = 1;
    default:
#pragma acc exit data copyout(hits)
    }
    CHECK(hits[0] == 1);
#pragma acc serial
    printf("%c%s\n", 'o', two == 2 ? "k" : "h no");
    return 0;
}
