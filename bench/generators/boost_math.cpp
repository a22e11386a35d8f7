#include <boost/math/special_functions/bessel.hpp>
#include <boost/math/special_functions/gamma.hpp>

extern "C" double damped_bessel(double order, double x) {
  return boost::math::cyl_bessel_j(order, x) / boost::math::tgamma(x);
}
