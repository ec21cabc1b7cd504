/* Has no directive. Its static names are also those of the other file. */
#include "shared.h"
double gravity = 8, drag = 0.5, lifts[90];
static const double offset[] = { 1, 0.25, 2.5 };
static double factor(int planet) { return offset[planet] * gravity; }
double weight(body b, int planet) { return grams(&b) * factor(planet) - drag; }
