#pragma once
#include "size.h"

static void scale(double *a) {
#pragma acc parallel loop copy(a[0:N])
  for (int i = 0; i < N; i++) a[i] *= 2;
}
