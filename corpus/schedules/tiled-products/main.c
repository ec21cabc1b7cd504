/* Checks tiled nests against the same loops on the host: every layout, triangles, ragged edges and small sizes. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PRODUCTS(REGION)                                                  \
  REGION for (int i = 0; i < n; i++)                                      \
    for (int j = 0; j < m; j++) {                                         \
      c[i][j] *= 2;                                                       \
      for (int k = 0; k < p; k++) c[i][j] += a[i][k] * b[k][j];           \
    }                                                                     \
  REGION for (int i = 0; i < n; i++) {                                    \
    for (int j = 0; j < m; j++) c[i][j] -= j;                             \
    for (int k = 1; k < p; k++) {                                         \
      const double factor = a[i][k] - 1;                                  \
      for (int j = 0; j < m; j++) c[i][j] += factor * b[k - 1][j];        \
    }                                                                     \
  }                                                                       \
  REGION for (int i = 0; i < n; i++) {                                    \
    s[i][i] = -1;                                                         \
    for (int j = i + 1; j < n; j++) {                                     \
      double near = 1e9;                                                  \
      if ((i + j) % 11 == 0) continue;                                    \
      for (int k = p - 1; k >= 0; k -= 2) {                               \
        const double gap = a[i][k] - 3 * a[j][k] + k;                     \
        if (gap * gap < near) near = gap * gap;                           \
      }                                                                   \
      s[i][j] = near + i;                                                 \
    }                                                                     \
  }

static void on_device(int n, int m, int p, double a[n][p], double b[p][m], double c[n][m], double s[n][n])
{
#pragma acc data copy(a[0:n], b[0:p], c[0:n], s[0:n])
  {
    PRODUCTS(_Pragma("acc kernels"))
  }
}

static void on_host(int n, int m, int p, double a[n][p], double b[p][m], double c[n][m], double s[n][n]) { PRODUCTS() }

static double *filled(int count)
{
  double *x = malloc(count * sizeof *x);
  for (int i = 0; i < count; i++) x[i] = i * 7 % 13 - 6;
  return x;
}

int main(void)
{
  const int shapes[][3] = { { 391, 350, 37 }, { 64, 128, 32 }, { 5, 7, 3 } };
  for (int t = 0; t < 3; t++) {
    const int n = shapes[t][0], m = shapes[t][1], p = shapes[t][2];
    void *a = filled(n * p), *b = filled(p * m);
    void *c[2] = { filled(n * m), filled(n * m) }, *s[2] = { filled(n * n), filled(n * n) };
    on_device(n, m, p, a, b, c[0], s[0]);
    on_host(n, m, p, a, b, c[1], s[1]);
    if (memcmp(c[0], c[1], n * m * sizeof(double))) return 1;
    if (memcmp(s[0], s[1], n * n * sizeof(double))) return 2;
  }
  puts("ok");
  return 0;
}
