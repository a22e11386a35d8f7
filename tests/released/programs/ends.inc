double reduce(T* values, Index n, const double* p) { return p[0] * values[0] + p[1] * values[n - 1]; }
