#include <cblas.h>
#include <stdlib.h>

/// Steps x towards the leading eigenvector of a, a matrix of order n.
void power_iteration(const double* a, double* x, int n) {
  double* const y = malloc(n * sizeof *y);
  for (int step = 0; y && step < 200; ++step) {
    cblas_dgemv(CblasColMajor, CblasNoTrans, n, n, 1, a, n, x, 1, 0, y, 1);
    const double norm = cblas_dnrm2(n, y, 1);
    for (int i = 0; i < n; ++i) x[i] = y[i] / norm;
  }
  free(y);
}
