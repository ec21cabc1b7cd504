/* Checks all of math.h and complex.h, and the types that their prototypes give to arguments, against the host. */
#define _GNU_SOURCE
#include <complex.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#define SEEDS 12
#define MOST 400
#define PUT(value) (*out++ = (value))
#define BOTH(name, ...) (PUT(name(__VA_ARGS__)), *single++ = name##f(__VA_ARGS__))

static void reals(int n, double complex *out, double complex *single)
{
    const double x = (n - 5.5) / 8, y = 1.25 + n, odd[] = { 0, -0.0, 1, DBL_MIN / 4, INFINITY, -HUGE_VAL, NAN };
    const float f = 2 + n;
    double whole, sine, cosine;
    float part;
    int k;
    BOTH(acos, x); BOTH(acosh, y); BOTH(asin, x); BOTH(asinh, x); BOTH(atan, x); BOTH(atanh, x); BOTH(cbrt, x);
    BOTH(ceil, x); BOTH(cos, x); BOTH(cosh, x); BOTH(erf, x); BOTH(erfc, x); BOTH(exp, x); BOTH(exp10, x);
    BOTH(exp2, x); BOTH(expm1, x); BOTH(fabs, x); BOTH(floor, x); BOTH(j0, x); BOTH(j1, x); BOTH(lgamma, y + 2);
    BOTH(log, y); BOTH(log10, y); BOTH(log1p, x); BOTH(log2, y); BOTH(logb, y); BOTH(nearbyint, 8 * x);
    BOTH(rint, 8 * x); BOTH(round, 8 * x); BOTH(sin, x); BOTH(sinh, x); BOTH(sqrt, n); BOTH(tan, x); BOTH(tanh, x);
    BOTH(tgamma, y); BOTH(trunc, y); BOTH(y0, y / 30); BOTH(y1, y / 30); BOTH(atan2, x, n); BOTH(copysign, 2, x);
    BOTH(fdim, x, 0); BOTH(fmax, x, 0); BOTH(fmin, n, NAN); BOTH(fmod, y, x); BOTH(hypot, x, y); BOTH(pow, y, n);
    BOTH(remainder, y, x); BOTH(fma, x, y, n); BOTH(ldexp, x, y); BOTH(scalbn, x, n); BOTH(scalbln, x, n);
    BOTH(jn, 2, x); BOTH(yn, 2, y / 30); BOTH(ilogb, y); BOTH(lrint, y); BOTH(llrint, y); BOTH(lround, 8 * x);
    BOTH(llround, 8 * x);
    PUT((nextafter(y, 0) - y) * 1e15 + (nextafterf(f, 99) - f) * 1e6 + (nexttowardf(f, f + 1e-12) > f));
    PUT(sqrt(f) + abs((int)(8 * x)) + labs(-n) + llabs(n - 5000000000));
    PUT(frexp(y, &k)); PUT(k); PUT(modf(y, &whole)); PUT(whole); PUT(modff(f / 3, &part) > 0); PUT(part);
    PUT(remquo(y, 1.75, &k)); PUT(k & 7);
    sincos(x, &sine, &cosine);
    PUT(sine - 2 * cosine);
    for (k = 0; k < 7; k++) {
        PUT(!!isnan(odd[k]) + 2 * !!isinf(odd[k]) + 4 * !!isfinite(odd[k]) + 8 * !!isnormal(odd[k]));
        PUT(fpclassify(odd[k]) + 10 * fpclassify((float)odd[k]) + (k < 6 && signbit(odd[k]) ? 100 : 0));
        PUT(isgreater(odd[k], x) + 2 * islessequal(odd[k], f) + 4 * isunordered(x, odd[k]) + 8 * islessgreater(odd[k], 0.0));
    }
    PUT(DBL_MAX / 1e300 + FLT_EPSILON + DBL_EPSILON * 1e10 + M_PI + (HUGE_VALF > FLT_MAX) + !!isnan(nan("")));
    PUT(__builtin_popcount(n * 77u) + 10 * __builtin_clz(n + 1) + 1000 * __builtin_ctzl((n + 1ul) << 35));
}

static void complexes(int n, double complex *out, double complex *single)
{
    const double parts[] = { 0.5, -2.25, 0, 3 };
    double complex z = parts[n % 4] + parts[n / 4] * I, w = 1.5 - 0.5 * I;
    float _Complex small = z;
    double real = z;
    BOTH(cabs, z); BOTH(carg, z); BOTH(cimag, z); BOTH(creal, z); BOTH(conj, z); BOTH(cproj, z); BOTH(cpow, w, z);
    BOTH(cacos, z); BOTH(cacosh, z); BOTH(casin, z); BOTH(casinh, z); BOTH(catanh, z); BOTH(catan, z / 3);
    BOTH(ccos, z); BOTH(ccosh, z); BOTH(cexp, z); BOTH(clog, z + 1); BOTH(csin, z); BOTH(csinh, z); BOTH(csqrt, z);
    BOTH(ctan, z); BOTH(ctanh, z); BOTH(csqrt, -n);
    PUT(z * w - z / w + n - real);
    PUT(-small * 2 + (z == small) + (z ? 1 : 2) + !z + (int)w);
    w *= z; w += 1; w /= 2;
    PUT(w + sizeof small);
}

static void all(int n, double complex (*out)[MOST])
{
    reals(n, out[0], out[1]);
    complexes(n, out[0] + MOST / 2, out[1] + MOST / 2);
}

int main(void)
{
    static double complex got[SEEDS][2][MOST], want[2][MOST];
    double complex sum = I;
#pragma acc parallel loop copy(got) reduction(+:sum)
    for (int n = 0; n < SEEDS; n++) {
        all(n, got[n]);
        sum += n + 2 * I;
    }
    for (int n = 0; n < SEEDS; n++) {
        all(n, want);
        for (int k = 0; k < 2 * MOST; k++) {
            const double complex a = got[n][k / MOST][k % MOST], b = want[k / MOST][k % MOST];
            if (!(cabs(a - b) <= (k < MOST ? 1e-12 : 1e-5) * cabs(b)))
                return printf("seed %d, value %d: %g%+gi, not %g%+gi\n", n, k, creal(a), cimag(a), creal(b), cimag(b)), 1;
        }
    }
    if (sum != 66 + 25 * I) return 2;
    puts("ok");
    return 0;
}
