#pragma once

#include "rank_rule.hpp"
#include "results.hpp"

// Which two ranks a quantile needs, and how their values make the result.
namespace kernkeep::kernels {

/// Null for the linear method.
inline const RankRule* rule_of(const Arguments& arguments, const Fraction& fraction) {
  return reinterpret_cast<const RankRule*>(arguments.results[fraction.result].parameters);
}

/// Where `fraction` lies among sorted values whose ranks go from 0 to `last`.
inline Vec<f64> position_by_rule(Vec<f64> last, f64 fraction, const RankRule& rule) {
  Vec<f64> product = (last + (1 - rule.fewer)) * fraction;
  if (rule.in_float32) product = convert<f64>(convert<f32>(product));
  const Vec<f64> free = product + (rule.shift + fraction * rule.slope) - rule.less;
  // Not every Target has an instruction for rounding.
  const auto nearest_to = [](Vec<f64> values) { return (values + 0x1.8p52) - 0x1.8p52; };
  const Vec<f64> nearest = nearest_to(free);
  const Vec<f64> below = select(mask(nearest > free), nearest - 1, nearest);
  const Mask whole = mask(nearest == free);
  const Mask odd = mask(nearest_to(below / 2) * 2 != below);
  Vec<f64> position = free;
  if (rule.snap == Snap::down) position = below;
  if (rule.snap == Snap::up) position = select(whole, below, below + 1);
  if (rule.snap == Snap::to_even) position = nearest;
  if (rule.snap == Snap::to_middle) position = select(whole, below, below + 0.5);
  if (rule.snap == Snap::up_or_half) position = select(whole, below + 0.5, below + 1);
  if (rule.snap == Snap::up_to_odd) position = select(whole & odd, below, below + 1);
  return select(mask(position < 0), {}, select(mask(position > last), last, position));
}

/// The two values that a quantile lies between, and how far it is from the lower.
struct Ranks {
  Index lower;
  Index upper;
  f64 rest;

  Ranks(Index count, f64 fraction, const RankRule* rule = nullptr) {
    const auto last = static_cast<f64>(count > 0 ? count - 1 : 0);
    const f64 position = rule ? position_by_rule(last, fraction, *rule)[0] : last * fraction;
    lower = static_cast<Index>(position);
    rest = position - static_cast<f64>(lower);
    upper = lower + (rest > 0 ? 1 : 0);
  }
};

/// The same in each lane, for short rows. Only 32-bit integers convert in one instruction.
struct LaneRanks {
  Vec<i32> lower;
  Vec<i32> upper;
  Vec<f64> rest;

  LaneRanks(Vec<Index> count, f64 fraction, const RankRule* rule = nullptr) {
    const Vec<f64> last =
        convert<f64>(__builtin_elementwise_max(convert<i32>(count) - 1, Vec<i32>{}));
    const Vec<f64> position = rule ? position_by_rule(last, fraction, *rule) : last * fraction;
    lower = convert<i32>(position);
    rest = position - convert<f64>(lower);
    upper = lower - convert<i32>(rest > 0);
  }
};

/// The point `t` of the way from `a` to `b`.
inline Vec<f64> interpolate(Vec<f64> a, Vec<f64> b, Vec<f64> t) {
  const Vec<f64> gap = b - a;
  // From the nearer end, as NumPy does, the result never leaves the interval. The weighted sum is
  // exact for a median, and right where the gap is infinite.
  const Vec<f64> from_end = select(mask(t < 0.5), a + gap * t, b - gap * (1 - t));
  const Vec<f64> between = select(is_finite(gap) & mask(t != 0.5), from_end, a * (1 - t) + b * t);
  return select(mask(t == 0) | mask(a == b), a, between);
}

/// The integer nearest to that point. A float64 would lose the last digits of a time.
[[gnu::noinline]] inline i64 interpolate_whole(i64 a, i64 b, f64 t, bool ties_to_zero) {
  constexpr u64 half = u64{1} << 63;
  const __uint128_t step =
      __uint128_t{static_cast<u64>(b) - static_cast<u64>(a)} * static_cast<u64>(t * 0x1p64);
  const auto below = static_cast<i64>(static_cast<u64>(a) + static_cast<u64>(step >> 64));
  const auto rest = static_cast<u64>(step);
  return below + (rest > half || (rest == half && (!ties_to_zero || below < 0)) ? 1 : 0);
}

/// Writes the quantile `wanted` from the values at its two ranks, or NaN where a lane is `spoilt`.
/// A kernel that is only for the median writes no type but its `Result`.
template <class Source, class Result, bool median = false, class T>
void deliver_quantile(const Place& place, const Fraction& wanted, Vec<T> lower, Vec<T> upper,
                      Vec<f64> rest, Vec<Index> count, Mask spoilt) {
  using Type = typename Source::Type;
  if constexpr (!median && !is_float<Type>) {
    // A method that picks a value keeps its type, and so does a whole result.
    if (!wanted.wide) {
      if constexpr (__is_same(Type, i64)) {
        for (int lane = 0; lane < lanes && any(mask(rest > 0)); ++lane) {
          lower[lane] =
              interpolate_whole(lower[lane], upper[lane], rest[lane], wanted.ties_to_zero);
        }
      }
      return deliver<Source, Type>(place, wanted.result, convert<Lane<Type>>(lower), count,
                                   wanted.offset);
    }
  }
  const Vec<f64> between = interpolate(convert<f64>(lower), convert<f64>(upper), rest);
  const Vec<f64> values = select(spoilt, splat(__builtin_nan("")), between);
  if constexpr (!median && !__is_same(Result, f64)) {
    if (wanted.wide)
      return deliver<Source, f64>(place, wanted.result, values, count, wanted.offset);
  }
  deliver<Source, Result>(place, wanted.result, cast<Result>(values), count, wanted.offset);
}

}  // namespace kernkeep::kernels
