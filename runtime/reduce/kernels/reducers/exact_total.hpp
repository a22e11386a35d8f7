#pragma once

#include "../simd/long_float.hpp"

// A total is a long integer with a fast front. Adding a large constant and taking it away again
// splits a value into the front's two parts, and shows whether any bit was left over. Four rows are
// tested at once, so ordinary data takes one branch for 64 values and no pass to find its range.
// Where the front lies cannot change the result.
//
// Each lane has its own front, because columns differ in size. A bit for each digit says whether it
// is in use, so merging and finishing read a few digits and not 42. The state checks its own words
// for overflow, so it needs no `flush` and takes any number of steps and merges.
namespace kernkeep::kernels {

/// In each lane, the exact sum of any number of values that are below two to the `ceiling` and
/// whose 53 bits lie at or above two to the `floor`.
///
/// The *digits* are one integer that spans that whole range. Each lane adds to its own digits, one
/// lane at a time. That is slow, so most values go to the *front*: two integers that cover 103 bits
/// around the size of recent values, and take a whole vector in a dozen instructions.
template <int floor, int ceiling>
class ExactTotal {
  /// With 64 bits to spare for the number of values.
  static constexpr int digit_count = (ceiling - floor + 64) / digit_bits + 1;

 public:
  using Number = LongFloat<digit_count + 1>;

  /// -0 is the value that changes nothing.
  template <int count>
  void add(const Vec<f64> (&rows)[count]) {
    if (add_to_front(rows)) [[likely]]
      return;
    // A copy, so that the rows need be in memory only here.
    Vec<f64> misfits[count];
#pragma unroll
    for (int i = 0; i < count; ++i) misfits[i] = rows[i];
    add_misfits(misfits, count);
  }

  [[gnu::noinline]] void merge(const ExactTotal& later) {
    not_finite_ += later.not_finite_;
    signs_ &= later.signs_;
    const Span span(__builtin_reduce_or(later.used_));
    for (int i = span.first; i < span.end; ++i) digits_[i] += later.digits_[i];
    used_ |= later.used_;
    count_additions(later.additions_);

    splitter_ = select(is_front_empty(), later.splitter_, splitter_);
    const Vec<u64> high = high_ + later.high_;
    const Vec<u64> low = low_ + later.low_;
    const Mask apart = mask(splitter_ != later.splitter_) & ~later.is_front_empty();
    if (any(apart | mask(overflow_of(high, low) != 0))) {
      deposit_front_of(later);
    } else {
      high_ = high;
      low_ = low;
    }
  }

  /// Sets `number` to a lane's total, apart from infinities and NaN. Returns the total itself if it
  /// is zero or not finite, and otherwise its sign as 1 or -1.
  [[gnu::noinline]] f64 read(int lane, Number& number) const {
    if (not_finite_[lane] != 0) return not_finite_[lane];
    const u64 position = position_of(splitter_[lane]);
    const u64 front = position / digit_bits;
    const bool has_front = (high_[lane] | low_[lane]) != 0;
    const Span span(used_[lane] | (has_front ? u64{15} << front : 0));

    i64 words[digit_count + 1];
    for (int i = span.first; i < span.end; ++i) words[i] = digits_[i][lane];
    words[span.end] = 0;
    if (has_front) {
      const auto put = [&](u64 index, i64 part) { words[index] += part; };
      split(static_cast<i64>(low_[lane]), front, position % digit_bits, put);
      split(static_cast<i64>(high_[lane]), front + 1, position % digit_bits, put);
    }
    number.assign(words + span.first, span.end + 1 - span.first,
                  floor + i64{span.first} * digit_bits);
    if (number.size == 0) return signs_[lane] < 0 ? -0.0 : 0.0;
    return number.negative ? -1 : 1;
  }

  static void fields(auto visit, auto&... totals) {
    visit(totals.splitter_...);
    visit(totals.high_...);
    visit(totals.low_...);
    visit(totals.signs_...);
    visit(totals.not_finite_...);
    visit(totals.used_...);
    visit(totals.additions_...);
    visit(totals.misses_...);
    // To list the fields takes a state on the stack, unless every address is a constant.
    constexpr int unrolled = sizeof...(totals) == 1 ? digit_count : 1;
#pragma clang loop unroll_count(unrolled)
    for (int i = 0; i < digit_count; ++i) visit(totals.digits_[i]...);
  }

 private:
  static constexpr u64 exponent_one = u64{1} << 52;
  /// How many bits a front that has just moved leaves above the value that moved it.
  static constexpr int headroom = 20;
  static constexpr int front_bits = 2 * digit_bits - 1;
  /// The lowest bit of a front, counted from the `floor`, is at most here.
  static constexpr u64 last_position = ceiling - floor - front_bits - (ceiling == 1024 ? 3 : 0);
  static_assert(last_position / digit_bits + 4 <= digit_count);

  /// From the first to the last of the digits that a set of bits names.
  struct Span {
    int first = 0;
    int end = 0;

    explicit Span(u64 used) {
      used &= (u64{1} << digit_count) - 1;  // A state may come from outside.
      if (used == 0) return;
      first = __builtin_ctzll(used);
      end = 64 - __builtin_clzll(used);
    }
  };

  /// The bits of one and a half times a power of two. Adding that to a value rounds it to a whole
  /// number of the front's high units, and leaves this number in the low bits of the sum.
  static constexpr auto splitter_at(auto position) {
    return (position + (floor + 2 * digit_bits + 1023)) * exponent_one + exponent_one / 2;
  }
  static u64 position_of(u64 splitter) {
    return lesser((splitter - splitter_at(u64{0})) / exponent_one, last_position);
  }

  /// Not zero where a half of the front has reached 2^61, well before it could wrap around.
  static Vec<u64> overflow_of(Vec<u64> high, Vec<u64> low) {
    constexpr u64 limit = u64{1} << 61;
    return ((high + limit) | (low + limit)) >> 62;
  }

  Mask is_front_empty() const { return mask((high_ | low_) == 0); }

  /// Adds all of the rows, or none if any value has bits outside the front.
  template <int count>
  bool add_to_front(const Vec<f64> (&rows)[count]) {
    const Vec<u64> low_splitter = splitter_ - digit_bits * exponent_one;
    Vec<u64> high = high_ - count * splitter_;
    Vec<u64> low = low_ - count * low_splitter;
    Vec<i64> signs = signs_;
    Vec<u64> above{};
    Vec<u64> below{};
#pragma unroll
    for (const Vec<f64>& values : rows) {
      const Vec<f64> upper = values + reinterpret<f64>(splitter_);
      const Vec<f64> rest = values - (upper - reinterpret<f64>(splitter_));
      const Vec<f64> lower = rest + reinterpret<f64>(low_splitter);
      high += reinterpret<u64>(upper);
      low += reinterpret<u64>(lower);
      above |= reinterpret<u64>(upper) ^ splitter_;
      below |= reinterpret<u64>(lower - reinterpret<f64>(low_splitter)) ^ reinterpret<u64>(rest);
      signs &= reinterpret<i64>(values);
    }
    // What counts is a change in the splitter's exponent, and any loss but the sign of a zero.
    if (__builtin_reduce_or(above >> 52 | below << 1 | overflow_of(high, low)) != 0) return false;
    high_ = high;
    low_ = low;
    signs_ = signs;
    return true;
  }

  [[gnu::noinline]] void add_misfits(const Vec<f64>* rows, int count) {
    // An empty front moves to the next value, so an outlier holds it only for a while.
    misses_ += 1;
    if (any(mask(misses_ >= 16))) empty_front();
    for (int i = 0; i < count; ++i) {
      const Mask finite = is_finite(rows[i]);
      not_finite_ += select(finite, {}, rows[i]);
      const Vec<f64> values[] = {select(finite, rows[i], {})};
      const Mask moves = is_front_empty() & mask(values[0] != 0);
      if (any(moves)) move_front(moves, values[0]);
      if (!any(moves | ~finite) || !add_to_front(values)) deposit(values[0]);
    }
  }

  void move_front(Mask which, Vec<f64> values) {
    const Vec<i32> exponent = convert<i32>(reinterpret<u64>(values) << 1 >> 53) - 1023;
    // In steps of eight, so that lanes of like values get fronts that can be merged.
    const Vec<i32> wanted = (exponent + (headroom - front_bits - floor + 4)) & -8;
    const Vec<i32> position = __builtin_elementwise_min(
        __builtin_elementwise_max(wanted, Vec<i32>{}), splat<i32>(last_position));
    splitter_ = select(which, splitter_at(convert<u64>(position)), splitter_);
  }

  /// Adds finite values to the digits, two digits each.
  void deposit(Vec<f64> values) {
    const Vec<u64> bits = reinterpret<u64>(values);
    const Vec<i32> biased = convert<i32>(bits << 1 >> 53);
    const Vec<u64> fraction = bits & digit_mask;
    const Vec<u64> size = select(mask(biased == 0), fraction, fraction | exponent_one);
    const Vec<i32> position = __builtin_elementwise_max(biased - (1075 + floor), Vec<i32>{});
    const Vec<i32> index = position * 10083 >> 19;  // Divides what is below 2100 by 52.
    const Vec<u64> shift = convert<u64>(position - index * digit_bits);
    const Vec<i64> sign = reinterpret<i64>(values) < 0;
    const Vec<i64> low = (reinterpret<i64>((size << shift) & digit_mask) ^ sign) - sign;
    const Vec<i64> high = (reinterpret<i64>(size >> (digit_bits - shift)) ^ sign) - sign;

    i32 places[lanes];
    i64 parts[2][lanes];
    const Vec<i32> offsets = index * lanes + lane_numbers;
    __builtin_memcpy(places, &offsets, sizeof places);
    __builtin_memcpy(parts[0], &low, sizeof low);
    __builtin_memcpy(parts[1], &high, sizeof high);
    asm("" : "+m"(places), "+m"(parts));  // Loads are cheaper than picking lanes from registers.
#pragma unroll
    for (int lane = 0; lane < lanes; ++lane) {
      words()[places[lane]] += parts[0][lane];
      words()[places[lane] + lanes] += parts[1][lane];
    }
    used_ |= select(mask(size != 0), splat(u64{3}) << convert<u64>(index), {});
    signs_ &= reinterpret<i64>(values);
    count_additions(1);
  }

  /// Cuts `amount`, shifted left, into the three digits from `index`.
  static void split(i64 amount, u64 index, u64 shift, auto put) {
    const i64 high = amount >> (digit_bits - shift);
    put(index, static_cast<i64>(static_cast<u64>(amount) << shift) & digit_mask);
    put(index + 1, high & digit_mask);
    put(index + 2, high >> digit_bits);
  }

  [[gnu::noinline]] void deposit_front_of(const ExactTotal& other) {
    for (int lane = 0; lane < lanes; ++lane) {
      if ((other.high_[lane] | other.low_[lane]) == 0) continue;
      const u64 position = position_of(other.splitter_[lane]);
      const u64 front = position / digit_bits;
      const auto put = [&](u64 index, i64 part) { words()[index * lanes + lane] += part; };
      split(static_cast<i64>(other.low_[lane]), front, position % digit_bits, put);
      split(static_cast<i64>(other.high_[lane]), front + 1, position % digit_bits, put);
      reinterpret_cast<u64*>(&used_)[lane] |= u64{15} << front;
    }
    count_additions(2);
  }

  void empty_front() {
    deposit_front_of(*this);
    high_ = 0;
    low_ = 0;
    misses_ = 0;
  }

  void count_additions(Vec<i32> more) {
    additions_ += more;
    if (any(mask(additions_ > 1000))) carry();
  }

  /// Passes each digit's excess to the next. Digits keep either sign, so that nothing ripples.
  [[gnu::noinline]] void carry() {
    const Span span(__builtin_reduce_or(used_));
    for (int i = lesser(span.end, digit_count - 1) - 1; i >= span.first; --i) {
      const Vec<i64> excess = (digits_[i] + digit_mask / 2) >> digit_bits;
      digits_[i] -= excess << digit_bits;
      digits_[i + 1] += excess;
      used_ |= select(mask(excess != 0), splat(u64{2} << i), {});
    }
    additions_ = 1;
  }

  /// Digit `i` of lane `l` is word `i * lanes + l`.
  i64* words() { return reinterpret_cast<i64*>(digits_); }

  Vec<u64> splitter_ = splitter_at(u64{(headroom - front_bits - floor + 4) & -8});
  Vec<u64> high_{};
  Vec<u64> low_{};
  Vec<i64> signs_ = -1;    ///< Negative while every value is. Only then is a zero total -0.
  Vec<f64> not_finite_{};  ///< The sum of the infinities and NaNs.
  Vec<u64> used_{};        ///< A bit for each digit that may not be zero.
  Vec<i32> additions_{};   ///< To any one digit, since the last carry.
  Vec<i32> misses_{};      ///< Of the front, since it was last emptied.
  Vec<i64> digits_[digit_count]{};
};

}  // namespace kernkeep::kernels
