#pragma once

#include <initializer_list>
#include <utility>

#include "reduce/oracle/numbers.hpp"

namespace kernkeep::test {

/// Seeded draws that are the same with every compiler, standard library and processor.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}

  std::uint64_t bits();
  /// Both ends are included.
  Index between(Index least, Index most);
  double uniform(double least, double most);
  bool chance(double probability) { return uniform(0, 1) < probability; }
  /// A length that is mostly at, or one off, a vector width or a block boundary.
  Index edge(Index least, Index most);

  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[between(0, std::ssize(choices) - 1)];
  }
  auto pick(const auto& choices) { return choices[between(0, std::ssize(choices) - 1)]; }
  void shuffle(auto& values) {
    for (Index i = std::ssize(values); i-- > 1;) std::swap(values[i], values[between(0, i)]);
  }

  /// Finite values of many magnitudes, whose sum depends on the order of the additions.
  Numbers rough(Index count);
  /// Values for `type` in one of many moods, with special ones strewn in at a rate that suits
  /// results of `length` values each.
  Numbers values(DType type, Index count, Index length);

 private:
  Number special(DType type);

  std::uint64_t state_;
};

}  // namespace kernkeep::test
