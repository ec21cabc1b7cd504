int printf(const char *, ...);
double fmax(double, double);
double modf(double, double *);
struct point { double x, y; };
union bits { double real; long whole; };

void subscripts(int n, int m, int lda, double *restrict a, double (*restrict g)[m], const int *restrict at)
{
#pragma acc kernels
    {
        for (int i = 0; i < n; i++) a[i] = a[i + n];                    // => proved
        for (int i = 0; i < n; i++) a[i] = a[i + m];                    // => doubts a
        for (int i = 1; i < n; i++) a[i] = a[i - 1];                    // => carries a
        for (int i = 0; i < n; i += 2) a[i] = a[i + 1];                 // => proved
        for (int i = 0; i < n / 2; i++) a[i] = a[n - 1 - i];            // => proved
        for (int i = 0; i < n; i++) a[at[i]] = i;                       // => doubts a
        for (int i = 0; i < n; i++) a[i * lda] = i;                     // => doubts a
        for (int i = 0; i < n; i++) a[i / 2] += 1;                      // => carries a
        for (int k = 0; k < n * m; k++) g[k / m][k % m] += 1;           // => proved
        for (unsigned i = 0; i < 9u; i++) a[i * 2147483648u] += i;      // => doubts a
        for (int i = 0; i < n; i++) a[(unsigned char)i] += i;           // => doubts a
        for (int i = 0; i < n; i++)                                     // => doubts a
            for (int j = 0; j < m; j++) a[i * lda + j] += 1;            // => proved
        for (int i = 1; i <= n; i++)                                    // => proved
            for (int j = 1; j <= m; j++)                                // => proved
                for (int k = 0; k < lda; k++) {                         // => proved
                    int cell = (i * (m + 2) + j) * lda + k;
                    a[cell] *= 2;
                }
        for (int i = 0; i < n; i++)                                     // => proved
            for (int j = 0; j < i; j++) g[j][i] = g[i][j];              // => proved
        for (int k = 0; k < n; k++) g[n][m] += g[m][k];                 // => proved sum(g[])
        for (int k = 0; k < n; k++)                                     // => carries g
            for (int i = 0; i < n; i++)                                 // => proved
                if (i != k) g[i][k] -= g[k][k] * g[i][0];
    }
}

void pointers(int n, double *a, const double *b, const int *at, double **rows, double *restrict c)
{
    double *p;
#pragma acc kernels
    {
        for (int i = 0; i < n; i++) a[i] = b[at[i]];                    // => proved unless(a,b)
        for (int i = 0; i < n; i++) rows[i][0] = i;                     // => doubts rows
        for (int i = 0; i < n; i++) {                                   // => proved private(p)
            p = c + 2 * i;
            p[0] = p[1];
        }
        p = c + 1;
        for (int i = 0; i < n; i++) p[i] = c[i];                        // => carries c
        p = n > 3 ? c : c + 1;
        for (int i = 0; i < n; i++) p[i] = c[i];                        // => doubts p
        for (int i = 0; i < n; i++) p[i] *= 2;                          // => proved
        for (int i = 0; i < n; i++) ((float *)c)[i] = c[i];             // => doubts c
    }
}

double scalars(int n, int mode, double *restrict a, int *restrict count)
{
    double t = 0, sum = 0, top = 0, low = 0, kept = 0, whole;
    int found = 0, all = 1, truncated = 0, where = 0;
    struct point q;
    union bits u;
#pragma acc kernels
    {
        for (int i = 0; i < n; i++) { t = a[i]; a[i] = t * t; }         // => proved private(t) last(t)
        for (int i = 0; i < n; i++) { if (a[i] > 0) t = a[i]; a[i] = t; } // => carries t
        for (int i = 0; i < n; i++) { kept = a[i]; a[i] = 0; }          // => proved private(kept) last(kept)
        for (int i = 0; i < n; i++) sum = sum - a[i];                   // => proved sum(sum)
        for (int i = 0; i < n; i++) sum = a[i] - sum;                   // => carries sum
        for (int i = 0; i < n; i++) { sum += a[i]; a[i] = sum; }        // => carries sum
        for (int i = 0; i < n; i++) truncated += a[i];                  // => carries truncated
        for (int i = 0; i < n; i++) if (a[i] > top) top = a[i];         // => proved max(top)
        for (int i = 0; i < n; i++) top = fmax(top, a[i]);              // => proved max(top)
        for (int i = 0; i < n; i++) low = low < a[i] ? low : a[i];      // => proved min(low)
        for (int i = 0; i < n; i++) if (a[i] > top) { top = a[i]; where = i; } // => carries top
        for (int i = 0; i < n; i++) all = all && a[i] > 0;              // => proved and(all)
        for (int i = 0; i < n; i++) if (a[i] < 0) found = 1;            // => proved shared(found)
        for (int i = 0; i < n; i++) if (a[i] < 0) where = i;            // => doubts where
        for (int i = 0; i < n; i++) count[mode] += a[i] > 0;            // => proved sum(count[])
        for (int i = 0; i < n; i++) count[mode] += count[i];            // => carries count
        for (int i = 0; i < n; i++) a[i] = modf(a[i], &whole) * whole;  // => proved private(whole)
        for (int i = 0; i < n; i++) { q.x = a[i]; q.y = 1; a[i] = q.x * q.y; } // => proved private(q_x,q_y) last(q_y)
        for (int i = 0; i < n; i++) { q.x = a[i]; a[i] = q.y; q.y = q.x; } // => carries q_y
        for (int i = 0; i < n; i++) { u.real = a[i]; count[i] = u.whole; } // => proved private(u) first(u)
        for (int i = 0; i < n; i++) if (a[i] < 0) break;                // => jumps
        for (int i = 0; i < n; i++) if (0) a[i] = t = 1;                // => proved private(t)
        for (int i = 0; i < n; i++) printf("%d", i);                    // => prints
    }
    return sum + top + low + kept + found + all + truncated + where;
}

void paths(int n, int mode, double *restrict a)
{
    double r, s, t;
#pragma acc kernels
    {
        for (int i = 0; i < n; i++) {                                   // => proved private(r)
            if (a[i] > 0) r = a[i];
            if (a[i] > 0) a[i] = r;
        }
        for (int i = 0; i < n; i++) {                                   // => proved private(s) first(s)
            if (mode == 1) s = a[i];
            a[i] = s;
        }
        for (int i = 0; i < n; i++) {                                   // => proved private(t)
            do t = a[i] /= 2; while (t > 1);
            a[i] = t;
        }
    }
}

static void scale(double *row, int m) { for (int j = 0; j < m; j++) row[j] *= 2; }
static void add(double *total, double x) { *total += x; }
static int depth(double *x, int n) { return n ? depth(x + 1, n - 1) : (*x = 0); }

double calls(int n, int m, double *restrict a)
{
    double sum = 0;
#pragma acc kernels
    {
        for (int i = 0; i < n; i++) scale(a + i * m, m);                // => proved
        for (int i = 0; i < n; i++) scale(&a[i], 2);                    // => carries a
        for (int i = 0; i < n; i++) add(&sum, a[i]);                    // => proved sum(sum)
        for (int i = 0; i < n; i++) depth(a + i, m);                    // => doubts a
    }
    return sum;
}

void asserted(int n, int m, double *a, double *b, const int *at)
{
    double scratch[8], own[8];
    int hits = 0;
#pragma acc parallel private(own)
    {
#pragma acc loop
        for (int i = 0; i < n; i++) a[at[i]] = b[i] + a[i + m];         // => asserted
#pragma acc loop
        for (int i = 1; i < n; i++) if (at[i]) a[i] = a[i - 1];         // => asserted
#pragma acc loop
        for (int i = 1; i < n; i++) a[i] = a[i - 1];                    // => carries a
#pragma acc loop
        for (int i = 0; i < n; i++) a[0] = m;                           // => asserted
#pragma acc loop
        for (int i = 0; i < n; i++) {                                   // => asserted shared(hits)
#pragma acc atomic
            hits++;
        }
#pragma acc loop
        for (int i = 0; i < n; i++) {                                   // => asserted private(scratch)
            for (int k = 0; k < 8; k++) scratch[k] = b[i] * k;          // => proved
            a[i] = scratch[7];
        }
#pragma acc loop gang
        for (int i = 0; i < n; i++) {                                   // => asserted private(own)
#pragma acc loop vector
            for (int k = 0; k < 8; k++) own[at[k]] = b[i] * k;          // => asserted
            a[i] = own[7];
        }
#pragma acc loop seq
        for (int i = 0; i < n; i++) a[i] = 0;                           // => requested
    }
}

void searches(int n, int m, double (*a)[m], const double *edge)
{
    int bin;
    union { char bytes[8]; double real; } u;
#pragma acc kernels
#pragma acc loop independent
    for (int j = 0; j < n; j++)                                         // => asserted private(bin) first(bin)
#pragma acc loop independent
        for (int i = 0; i < m; i++) {                                   // => asserted private(bin) first(bin)
            for (int k = 0; k < 8; k++) if (a[j][i] > edge[k]) bin = k;
            a[j][i] = bin;
        }
#pragma acc kernels
    for (int i = 0; i < m; i++) { u.bytes[i % 8] = i; a[0][i] = u.real; } // => carries u
}

void jumps(int n, double *restrict a)
{
    double t = 0, h;
#pragma acc kernels
    {
        for (int i = 0; i < n; i++) {                                   // => proved private(h)
            h = a[i];
            goto test;
        halve:
            h /= 2;
        test:
            if (h > 1) goto halve;
            a[i] = h;
        }
        for (int i = 0; i < n; i++) {                                   // => doubts a
            int at = i;
            if (a[i] > 0) {
            store:
                a[at] = 0;
                continue;
            }
            at = i + 1;
            goto store;
        }
        for (int i = 0; i < n; i++) {                                   // => doubts t
            if (a[i] > 0) {
                t = a[i];
            use:
                a[i] = t;
                continue;
            }
            goto use;
        }
    }
}

void atomics(int n, int m, const double *restrict x, double *restrict sum, int *restrict count, int *restrict seen)
{
    double total = 0;
#pragma acc parallel loop copy(total)
    for (int i = 0; i < n; i++) {                                       // => asserted shared(total)
        for (int k = 0; k < m; k++) {                                   // => carries sum
#pragma acc atomic
            sum[i] += x[k];
        }
        for (int k = 0; k < m; k++) {                                   // => carries total
#pragma acc atomic
            total += x[k];
        }
        for (int k = 0; k < m; k++) {                                   // => proved
#pragma acc atomic
            count[i] += k;
        }
#pragma acc loop
        for (int k = 0; k < m; k++) {                                   // => carries count
#pragma acc atomic
            count[i]++;
            seen[i * m + k] = count[i];
        }
#pragma acc loop
        for (int k = 0; k < m; k++) {                                   // => asserted
            if (count[i] < k) {
#pragma acc atomic write
                count[i] = m;
            }
        }
    }
#pragma acc kernels
    for (int k = 0; k < m; k++) {                                       // => proved
#pragma acc atomic
        sum[count[k]] += x[k];
    }
}

void swaps(int n, double *restrict a, double *restrict b, double *restrict c) {
#pragma acc kernels
  for (int t = 0; t < 9; t++) {                      // => carries a
    for (int i = 1; i < n; i++) b[i] = a[i - 1];     // => proved unless(a,b)
    for (int i = 1; i < n; i++) b[i] = b[i - 1];     // => carries b
    double *old = a;
    a = b, b = old;
  }
#pragma acc kernels
  for (int t = 0; t < 9; t++) {                      // => carries a
    for (int i = 1; i < n; i++) c[i] = a[i - 1];     // => doubts c
    a = c;
  }
}

void rows(int n, double *restrict *restrict a, double *restrict *restrict b, double **restrict c) {
#pragma acc kernels
  {
    for (int i = 1; i < n; i++)                      // => proved
      for (int j = 1; j < n; j++)                    // => proved
        a[i][j] = b[i - 1][j] + b[i][j - 1];
    for (int i = 1; i < n; i++)                      // => carries a
      for (int j = 1; j < n; j++)                    // => proved
        a[i][j] = a[i - 1][j - 1];
  }
#pragma acc kernels
  for (int i = 1; i < n; i++) c[i][0] = i;           // => doubts c
}

void counting(int n, const int *restrict at, int *restrict h, double *restrict w, const double *restrict x) {
#pragma acc kernels
  {
    for (int i = 0; i < n; i++) h[at[i]] += at[i + 1];          // => proved counts(h)
    for (int i = 0; i < n; i++) w[at[i]] += 1.0;                // => proved counts(w)
    for (int i = 0; i < n; i++) w[at[i]] += x[i];               // => doubts w
    for (int i = 0; i < n; i++) w[at[i]] += 1, w[at[i] + 1] += 3; // => doubts w
    for (int i = 0; i < n; i++) h[at[i]] += h[0];               // => doubts h
    for (int i = 0; i < n; i++) h[at[i]] *= 2;                  // => doubts h
    for (int i = 0; i < n; i++) w[i] = h[at[i]]++;              // => doubts h
    for (int i = 0; i < n; i++) h[h[i]]++;                      // => doubts h
    for (int i = 0; i < n; i++) h[at[i]] += x[i];               // => doubts h
  }
}
