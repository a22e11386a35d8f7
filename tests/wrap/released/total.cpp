#include <initializer_list>

extern "C" double answer() {
  double total = 0;
  for (const double value : {20.0, 22.0}) total += value;
  return total;
}
