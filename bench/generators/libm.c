#include <math.h>

void damped_wave(const double* restrict x, double* restrict y, int n) {
  for (int i = 0; i < n; ++i) y[i] = exp(x[i]) * sin(x[i]);
}
