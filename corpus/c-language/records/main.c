/* Checks structs, unions, bit-fields, anonymous members, their layout, initialisers, and structs that hold pointers. */
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#define N 70
#define MOST 40
#define PUT(value) (*out++ = (value))
typedef struct node node;
typedef struct { double x, y; } point;
struct node { node *next; int value; };
struct flags { unsigned low : 3; int middle : 5; unsigned : 2; unsigned long high : 40; int : 0; char last; };
union word { float real; unsigned bits; unsigned char bytes[4]; };
struct shape {
    char kind;
    union { double radius; struct { short wide, high; }; };
    point corners[2];
    enum { OPEN, SHUT } state;
    FILE *log;
    int (*callback)(int);
};
struct field { int n; double *values; point *where; };

static point add(point a, point b) { return (point){ .y = a.y + b.y, .x = a.x + b.x }; }
static void scale(point *p, double by) { p->x *= by; (*p).y *= by; }

static void all(int n, double *out)
{
    static const int primes[] = { 2, 3, 5, [5] = 13, 17 };
    struct flags f = { n, n, n * 1000000007ul, 'z' };
    union word w = { .bits = 0x3f800000u + n }, first = { 2.5f };
    struct shape s = { 'r', .wide = n, 4, .corners[1].y = 8, SHUT }, t = { 'c', { 1.5 }, 1, 2, 3 };
    int grid[][3] = { 1, 2, 3, { 4 }, [2][1] = n, 9 };
    char name[] = "abc", padded[2][4] = { "x", { 'y', 'z' } };
    node c = { NULL, 3 }, b = { &c, n }, a = { .value = 1, .next = &b };
    point p = add(s.corners[1], t.corners[0]), pair[2] = { p, { n } };
    PUT(f.low - 9 + f.middle * 10);
    PUT((unsigned)f.low - 9);
    PUT(f.high + f.last);
    PUT(f.low += 6);
    PUT(f.middle++);
    PUT(f.middle = 100 + n);
    PUT(w.real + w.bytes[0] + first.real);
    PUT(s.wide * 100 + s.high + s.state + s.corners[0].x + t.radius + t.corners[1].x + t.corners[1].y);
    PUT(sizeof grid + grid[1][0] + grid[1][2] + grid[2][1] * grid[2][2]);
    PUT(sizeof name + name[n % 4] + padded[0][1] + padded[1][1]);
    PUT(sizeof primes + primes[n % 7]);
    PUT(sizeof(struct flags) * 10000 + sizeof s * 100 + sizeof w + _Alignof(struct shape));
    PUT(offsetof(struct shape, high) * 10000 + offsetof(struct shape, corners[1].y) * 100 + offsetof(struct flags, last));
    for (node *at = &a; at; at = at->next) PUT(at->value);
    scale(&pair[1], 3);
    scale(pair, 0.5);
    t = s;
    PUT(pair[0].y + pair[1].x + add(p, p).x + t.wide + (n % 2 ? p : pair[1]).x);
    PUT(((struct local { int q[2]; }){ { n, 7 } }).q[n % 2]);
}

int main(void)
{
    static double got[N][MOST], want[MOST];
    static struct shape shapes[N];
    struct field field = { N, calloc(N, sizeof(double)), calloc(N, sizeof(point)) }, *through = &field;
    for (int n = 0; n < N; n++) shapes[n].high = n, field.where[n].y = 2 * n;
#pragma acc data copyin(field) copy(field.values[0:N]) copyin(through->where[:through->n])
#pragma acc parallel loop copy(got, shapes)
    for (int n = 0; n < field.n; n++) {
        all(n, got[n]);
        shapes[n].corners[1].x = shapes[n].high + 0.5;
        field.values[n] = field.where[n].y + 1;
    }
    for (int n = 0; n < N; n++) {
        all(n, want);
        for (int k = 0; k < MOST; k++)
            if (got[n][k] != want[k]) return printf("seed %d, value %d: %.17g, not %.17g\n", n, k, got[n][k], want[k]), 1;
        if (shapes[n].corners[1].x != n + 0.5 || field.values[n] != 2 * n + 1) return 2;
    }
    puts("ok");
    return 0;
}
