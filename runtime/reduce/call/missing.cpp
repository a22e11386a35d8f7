#include "reduce/call/missing.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "reduce/array/scalar.hpp"
#include "reduce/array/types.hpp"
#include "reduce/ops/operations.hpp"

namespace kernkeep::inline v1::engine {
namespace {

/// For a float, a signalling NaN, which no arithmetic gives. For an integer, no index, count or
/// bool.
std::uint64_t marker_for(DType type) {
  if (type == DType::float64) return 0x7ff4'6b65'726e'6b70;
  if (type == DType::float32) return 0x7f9b'6b65;
  return type == DType::float16 ? 0x7d6b : 0xa5a5'a5a5'a5a5'a5a5;
}

std::uint64_t nan_or_zero(DType type) {
  return is_float(type) ? float_bits(std::numeric_limits<double>::quiet_NaN(), type) : 0;
}

template <class Word>
bool take_markers_as(const Output& written, const void* again, std::span<bool> mask) {
  auto* const values = static_cast<Word*>(written.data());
  const auto* const others = static_cast<const Word*>(again);
  const auto marker = static_cast<Word>(marker_for(written.view().dtype()));
  const auto blank = static_cast<Word>(nan_or_zero(written.view().dtype()));
  for (std::size_t i = 0; i < mask.size(); ++i) {
    mask[i] = values[i] == marker && (!others || others[i] != marker);
    values[i] = mask[i] ? blank : values[i];
  }
  return std::ranges::find(mask, true) != mask.end();
}

}  // namespace

kernels::FillRule missing_rule(const Slot& slot, const ReducerOptions& options, const Scalar& fill,
                               Missing missing, bool weighted) {
  const OpInfo& info = info_of(slot.reducer);
  const std::int64_t at_least_one = std::max<std::int64_t>(options.min_count, 1);
  if (is_given(fill)) return {at_least_one, *bits_of(fill, slot.written), false};

  std::int64_t least = info.of_nothing == OfNothing::identity ? options.min_count : at_least_one;
  if (missing == Missing::mark_empty && !is_given(options.initial) &&
      slot.reducer.op() != Op::count) {
    least = at_least_one;
    if (info.takes_ddof && !weighted) {
      least = std::max(least, static_cast<std::int64_t>(std::clamp(options.ddof + 1, 1.0, 0x1p62)));
    }
  }
  // A state that no piece has reached is all zeros, which is not the product of no values.
  if (least == 0 && info.join == Join::multiply)
    return {1, *bits_of(std::int64_t{1}, slot.written), false};
  if (missing != Missing::refuse) return {least, marker_for(slot.written), least > 0};
  return {least, nan_or_zero(slot.written), !is_float(slot.returned)};
}

bool may_equal_marker(const Slot& slot) {
  return is_integer(slot.written) && info_of(slot.reducer).yields != Yields::index;
}

std::optional<Array> take_markers(const Output& written, const void* again) {
  constexpr std::array by_size{take_markers_as<std::uint8_t>, take_markers_as<std::uint16_t>,
                               take_markers_as<std::uint32_t>, take_markers_as<std::uint64_t>};
  Array mask(DType::boolean, written.view().shape());
  const auto take = by_size[std::countr_zero(size_of(written.view().dtype()))];
  if (!take(written, again, mask.values<bool>())) return std::nullopt;
  return mask;
}

}  // namespace kernkeep::inline v1::engine
