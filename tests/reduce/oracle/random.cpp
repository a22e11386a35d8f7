#include "reduce/oracle/random.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

namespace kernkeep::test {

std::uint64_t Random::bits() {  // SplitMix64
  std::uint64_t z = state_ += 0x9e3779b97f4a7c15;
  z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
  z = (z ^ z >> 27) * 0x94d049bb133111eb;
  return z ^ z >> 31;
}

Index Random::between(Index least, Index most) {
  return least + static_cast<Index>(bits() % static_cast<std::uint64_t>(most - least + 1));
}

double Random::uniform(double least, double most) {
  return least + (most - least) * (static_cast<double>(bits() >> 11) * 0x1p-53);
}

Index Random::edge(Index least, Index most) {
  if (most <= least) return least;
  for (;;) {
    const Index power = Index{1} << between(0, static_cast<Index>(std::bit_width(bits_of(most))));
    Index length = power * pick({1, 1, 1, 3});
    length += chance(0.75) ? between(-1, 1) : between(0, power);
    if (length >= least && length <= most) return length;
  }
}

Numbers Random::rough(Index count) {
  Numbers values(count);
  for (Number& value : values) {
    const int exponent = static_cast<int>(between(-6, 6));
    value = std::scalbn(uniform(-1, 1), exponent);
  }
  return values;
}

Number Random::special(DType type) {
  if (!is_float(type)) {
    return pick<Number>({lowest(type), highest(type), lowest(type) + 1, highest(type) - 1, 0, 1});
  }
  Number tiny = std::numeric_limits<double>::denorm_min();
  if (type != DType::float64) tiny = type == DType::float32 ? 0x1p-149 : 0x1p-24;
  // The powers of two are where casts to integers begin to saturate.
  const auto size = pick<Number>(
      {0, 0, HUGE_VALL, HUGE_VALL, highest(type), tiny, 0x1p31, 0x1p32, 0x1p63, 0x1p64});
  return chance(0.5) ? size : -size;
}

Numbers Random::values(DType type, Index count, Index length) {
  const double rare = 0.5 / static_cast<double>(std::max<Index>(length, 1));
  const double sign = is_unsigned(type) ? 1 : pick({1, -1});
  const double far = sign * (size_of(type) == 8 ? 1e9 : 100);
  const double constant = uniform(-9, 9);
  const double least = is_unsigned(type) ? 0 : -100;
  double drift = far;
  const std::function<Number()> moods[] = {
      [&] { return uniform(least, 100); },
      [&] { return uniform(least, 100); },
      [&] { return far + uniform(-3, 3); },
      [&] { return drift += uniform(0, 1); },
      [&] { return constant; },
      [&] { return pick({-2.0, -1.0, -0.0, 0.0, 1.0, 2.0}); },  // Ties.
      [&] { return pick({-0.0, 0.0}); },
      [&] { return chance(rare) ? constant : 0; },  // `any` can go either way,
      [&] { return chance(rare) ? 0 : constant; },  // and so can `all`.
      [&]() -> Number {                             // Products that neither vanish nor overflow.
        if (!is_float(type)) return wrap(bits() | 1, type);
        const double size = uniform(0.99, 1.01);
        return chance(0.5) ? size : -size;
      },
      [&]() -> Number {  // The whole range of the type.
        if (!is_float(type)) return wrap(bits(), type);
        const int most = std::min(std::ilogb(highest(type)), 300);
        const int exponent = static_cast<int>(between(-most - 8, most));
        return std::scalbn(uniform(-1, 1), exponent);
      },
  };
  const auto& mood = moods[between(0, std::ssize(moods) - 1)];
  const double specials = pick({0.0, 0.0, 0.0, rare, 4 * rare, 0.5});
  const double nans = is_float(type) ? pick({0.0, 0.0, 0.0, rare, rare, 0.3, 1 - rare}) : 0;
  Numbers values(count);
  for (Number& value : values) {
    value = chance(specials) ? special(type) : mood();
    if (chance(nans)) value = chance(0.5) ? nan : -nan;
  }
  return values;
}

}  // namespace kernkeep::test
