struct State { double total; };
State init() { return {0}; }
void step(State& s, T x, const double* p) { s.total += pow(x, p[0]); }
void merge(State& s, const State& other) { s.total += other.total; }
double finish(const State& s, Index n, const double* p) { return p[1] * pow(s.total / n, 1 / p[0]); }
