/* Checks casts against parentheses, conversions, literals and the order of side effects against the host's results. */
#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#define SEEDS 40
#define MOST 200
#define PUT(value) (*out++ = (double)(value))
typedef int T;
typedef float real;
typedef unsigned char byte;
enum colour { RED, GREEN = 5, BLUE, BIG = (1 << 4) + (BLUE > 5 ? 2 : 3) };
enum sign { MINUS = -1, PLUS = 1 };

static int bump(int *counter) { return ++*counter; }
static int twice(int x) { return 2 * x; }

static void ambiguous(int n, double *out)
{
    int a = n + 2, b = n - 7, y = 3, z = -4, v[3] = { 2, 3, 5 }, *p = &b;
    double x = 0.75 * n;
    PUT((a) * (b));
    PUT((n) + y * z);
    PUT(2 * (n) - y * z);
    PUT((v[1]) * (a) + 1);
    PUT((twice(a)) - b / 2);
    PUT((a) & b | 1);
    PUT((T)(x) / 2);
    PUT((T)*p * x);
    PUT((T)-x * 3);
    PUT((real)+a / 7 == (float)a / 7);
    PUT(sizeof(T) * a + sizeof(v) / sizeof(v[0]) + sizeof v[0] - sizeof(a) * 2);
    PUT(-y++ * 10);
    PUT(!z-- + ~a++);
    PUT(y * 100 + z * 10 + a);
    PUT(a - -b - +y);
    PUT(1[v] + *(v + 2) + *(1 + v + 1 - 2) + (v + 2)[-1] + (&v[2] - v));
    {
        int T = 6, real = 2;
        PUT((T) * (real) - (T) - 1);
        typedef short y;
        PUT((y)(70000 + n));
    }
    PUT((T)(x) + (y) * 2);
}

static void conversions(int n, double *out)
{
    unsigned u = n;
    int negative = -n - 1;
    byte small = 250;
    signed char tiny = -100;
    short half = 30000;
    uint64_t wide = 1;
    float f = 0.1f * n;
    bool flag = 0.25 * n;
    enum colour colour = n % 2 ? GREEN : BIG;
    enum sign sign = MINUS;
    PUT(negative < u);
    PUT(negative / 2 + negative % 3);
    PUT(negative + u);
    PUT(negative + (long)u);
    PUT(small + small);
    PUT(small += n);
    PUT(tiny *= 3);
    PUT(half += half);
    PUT(~small);
    PUT(-u);
    PUT(wide << (n + 10));
    PUT(negative >> 1);
    PUT((unsigned)negative >> 28);
    PUT(f == 0.1 * n);
    PUT(f / 3 == (float)(f / 3.0f));
    PUT(flag + flag);
    PUT(flag += 2);
    PUT(flag ^= 1);
    PUT(colour - 100 > 0);
    PUT(sign - 100 > 0);
    PUT(BLUE - 100 > 0);
    PUT(n *= 1.5);
    PUT(n /= 0.7);
    PUT(n ? 1 : 2.5);
    PUT(n % 2 ? -1 : 1u);
    PUT(0xffffffff + 1 == 0);
    PUT(4294967295 + 1);
    PUT(-2147483648 < 0);
    PUT(017 + 0x1e + 1 + 'a' + '\n' + '\x41' + '\0' + '\'' + '\101' + '\377');
    PUT(0x1.8p1 + 1e2 + .5 + 5. + 1E-1f);
    PUT(INT_MIN / -2 + LONG_MAX / 1e18 + UINT_MAX);
    PUT(sizeof(n < 1) + sizeof flag + sizeof 'a' + sizeof "abc" + sizeof(small + small) + sizeof(long double));
    PUT(_Alignof(double) + sizeof(int[3][2]) + sizeof(int (*)[3]) + sizeof(n++));
    PUT("hello" " world"[n % 11]);
    PUT(_Generic(f, float: 1, double: 2, default: 3) + _Generic(small + 1, byte: 10, int: 20));
    PUT((n > 3) - (n < 3) + ((n > 1) & (n > 2)) + !!f);
    PUT((byte)300 + (char)65 + (int)-2.7 + (bool)0.5);
}

static void sequencing(int n, double *out)
{
    int k = 0, j = n, c = 0, a[8] = { 0 }, *p = a, *q = NULL, x, y;
    a[k++] = 4;
    a[++k] = 5;
    *p++ += 3;
    *++p *= 2;
    (*p)++;
    PUT(a[0] * 100 + a[2] * 10 + k + (p - a));
    PUT(j-- > 5 && j-- > 10);
    PUT(j++ % 2 || (j += 10));
    PUT(j++ ? j++ : --j);
    PUT((j++, j *= 2, j));
    PUT(q && *q);
    PUT(q != NULL ? *q : j);
    a[bump(&c)] += 10;
    a[bump(&c)]++;
    PUT(c * 1000 + a[1] + a[2]);
    x = y = a[3] = n + 0.5;
    PUT(x + y + a[3]);
    x = 3;
    x = a[x]++;
    PUT(x * 100 + a[3]);
    n % 2 && bump(&c);
    n % 3 || bump(&c);
    n % 5 ? (void)bump(&c) : (void)(c += 7);
    PUT(c);
    PUT(twice(k++) + twice(c--));
    PUT(k * 100 + c);
    PUT((x = twice(n)) > 20 ? (y = x / 3) : (y = -x, y + 1));
    PUT(y);
    if (x++ > 30) PUT(x); else PUT(-x);
    while (k-- > 0) PUT(k);
    PUT(k);
}

static void all(int n, double *out)
{
    ambiguous(n, out);
    conversions(n, out + 50);
    sequencing(n, out + 120);
}

int main(void)
{
    static double got[SEEDS][MOST], want[MOST];
#pragma acc parallel loop copy(got)
    for (int n = 0; n < SEEDS; n++) all(n, got[n]);
    for (int n = 0; n < SEEDS; n++) {
        all(n, want);
        for (int k = 0; k < MOST; k++)
            if (got[n][k] != want[k]) return printf("seed %d, value %d: %.17g, not %.17g\n", n, k, got[n][k], want[k]), 1;
    }
    puts("ok");
    return 0;
}
