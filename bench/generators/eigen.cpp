#include <Eigen/Core>

/// Steps x towards the leading eigenvector of a * a, for a matrix of order n.
extern "C" void power_iteration(const double* a, double* x, int n) {
  const Eigen::Map<const Eigen::MatrixXd> matrix(a, n, n);
  Eigen::Map<Eigen::VectorXd> vector(x, n);
  const Eigen::MatrixXd square = matrix * matrix;
  for (int step = 0; step < 200; ++step) vector = (square * vector).normalized();
}
