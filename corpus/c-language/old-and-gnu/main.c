/* Checks old-style definitions, GNU extensions and tgmath.h, and that odd host code around a region does no harm. */
#include <stdarg.h>
#include <stdio.h>
#include <tgmath.h>
#pragma GCC diagnostic ignored "-Wimplicit-int"
#define N 64
#define LARGER(a, b) ({ __typeof__(a) left = (a); __auto_type right = (b); left > right ? left : right; })
struct __attribute__((packed)) header { char tag; int size; };
static double data[N] __attribute__((aligned(64)));
_Static_assert(sizeof(struct header) == 5, "packed");

static clamp(value, top)
    register value;
    short top;
{
    return value > top ? top : value;
}

static double *pick(from, k) double from[]; { return from + k; }

static inline __attribute__((always_inline)) double mix(int n)
{
    long unsigned const int static scale = 3;
    float f = n;
    int k = n;
    double r = LARGER(k++, 2.5) + (n % 3 ?: 7) + scale;
    switch (n) {
    case 2 ... 9: r += 100; __attribute__((fallthrough));
    case 10: r += 0b101;
    }
    if (__builtin_expect(n > 60, 0)) r = -r;
    return r + k + sizeof sqrt(f) + 10 * sizeof pow(f, 2) + fabs(n * I) + floor(f / 3) + __imag__(f * I);
}

struct tally { int counts[N]; } tally;
static struct tally *current(void) { return &tally; }

/* Gives no value, though its type says `int`. */
static int note(int i, double complex *z)
{
    struct tally *own = current();
    if (i < 0) return own->counts[0];
    own->counts[i] = i;
    __real__ z[i] = i;
    __imag__ z[i] += 2;
    if (i > 0) return 0;
}

static int notes_are_kept(void)
{
    double complex z[N];
    for (int i = 0; i < N; i++) z[i] = 5 + I;
#pragma acc parallel loop
    for (int i = 0; i < N; i++) note(i, z);
    return tally.counts[N - 1] == N - 1 && z[0] == 3 * I && z[7] == 7 + 3 * I;
}

static int fill(int count, ...)
{
    va_list list;
    static void *targets[] = { &&first, &&second };
    struct header header = { 'h', 0 };
    unsigned __int128 wide = 1;
    va_start(list, count);
    int top = va_arg(list, int);
    va_end(list);
    __asm__ __volatile__("" : "+r"(top) : : "memory");
    goto *targets[count];
first:
    top = 0;
second:
#pragma acc data copyin(header, wide)
#pragma acc parallel loop copyout(data)
    for (int i = 0; i < N; i++) *pick(data, i) = clamp(i, top) + mix(i);
    return top;
}

int main(void)
{
    if (fill(1, 40) != 40 || !notes_are_kept()) return 1;
    for (int i = 0; i < N; i++)
        if (data[i] != clamp(i, 40) + mix(i)) return printf("%d: %g\n", i, data[i]), 2;
    puts("ok");
    return 0;
}
