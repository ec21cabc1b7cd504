/* Checks routines with no directive from a header and another file, shared structs and globals, recursion and bind. */
#include <openacc.h>
#include <stdio.h>
#include "shared.h"
#define N 90

static int offset = 4;
#pragma acc declare copyin(offset)
static double factor(int k) { return k + offset; }
static int triangle(int n) { return n ? n + triangle(n - 1) : 0; }
static int on_device(void) { return 1; }
#pragma acc routine seq bind(on_device)
static int where(void) { return 0; }
#pragma acc routine seq
void never_called_on_the_device(void) { fflush(fopen("/dev/null", "r")); }

static int tally(void)
{
    static int calls[1];
#pragma acc declare copyin(calls)
    int seen;
#pragma acc serial copyout(seen)
    seen = ++calls[0];
    return seen;
}

int main(void)
{
    static body bodies[N];
    static double got[N];
    int bound = 0;
    for (int i = 0; i < N; i++) bodies[i].mass = i;
#pragma acc parallel loop copyin(bodies) copyout(got) reduction(+:bound)
    for (int i = 0; i < N; i++) {
        got[i] = weight(bodies[i], i % 3) + grams(&bodies[i]) + factor(i) + triangle(i % 5) + gravity;
        bound += where() == !!acc_on_device(acc_device_not_host);
        lifts[i] = i;
    }
    for (int i = 0; i < N; i++)
        if (got[i] != weight(bodies[i], i % 3) + grams(&bodies[i]) + factor(i) + triangle(i % 5) + gravity) return 1;
if (bound != N) return 2;
    if (tally() != 1 || tally() != 2 || on_device() != 1 || lifts[N - 1] != N - 1) return 3;
    puts("ok");
    return 0;
}
