#include "reduce/call/postprocess.hpp"

#include <algorithm>
#include <cmath>

#include "reduce/array/geometry.hpp"
#include "reduce/array/scalar.hpp"
#include "reduce/array/types.hpp"
#include "reduce/ops/operations.hpp"

namespace kernkeep::inline v1::engine {
namespace {

/// As a view's cast does it: an integer wraps, and a float truncates and saturates.
std::uint64_t converted(std::uint64_t bits, DType from, DType to) {
  if (from == to) return bits;
  const double real = real_value(bits, from);
  if (is_float(to)) return float_bits(real, to);
  if (to == DType::boolean) return real != 0 ? 1 : 0;
  if (!is_float(from)) return static_cast<std::uint64_t>(whole_value(bits, from));
  if (std::isnan(real)) return 0;
  const __int128_t past = __int128_t{1} << (8 * size_of(to) - (is_signed(to) ? 1 : 0));
  const auto whole = static_cast<__int128_t>(std::clamp(real, -0x1p64, 0x1p64));
  return static_cast<std::uint64_t>(std::clamp(whole, is_signed(to) ? -past : 0, past - 1));
}

double joined_reals(const OpInfo& info, double result, double initial) {
  if (info.join == Join::add) return result + initial;
  if (info.join == Join::multiply) return result * initial;
  if (std::isnan(result)) return info.skips_nan ? initial : result;
  if (std::isnan(initial)) return info.skips_nan ? result : initial;
  // As in the kernels, -0 is below +0.
  const bool below = result < initial || (result == initial && std::signbit(result));
  return below == (info.join == Join::minimum) ? result : initial;
}

std::uint64_t joined(const OpInfo& info, std::uint64_t result, std::uint64_t initial, DType type) {
  if (is_float(type)) {
    return float_bits(joined_reals(info, real_value(result, type), real_value(initial, type)),
                      type);
  }
  if (info.join == Join::add) return type == DType::boolean ? result | initial : result + initial;
  if (info.join == Join::multiply) return result * initial;
  const bool below = whole_value(result, type) < whole_value(initial, type);
  return below == (info.join == Join::minimum) ? result : initial;
}

}  // namespace

void postprocess(const BoundPass& bound, std::size_t slot, const View& written,
                 const Output& output) {
  const OpInfo& info = info_of(bound.pass.slots[slot].reducer);
  const std::optional<std::uint64_t> initial = bound.slots[slot].initial;
  const DType from = written.dtype();
  const DType to = output.view().dtype();
  for_each_element(written, output, [&](const char* source, char* target) {
    const std::uint64_t bits = converted(load_bits(source, from), from, to);
    store_bits(target, to, initial ? joined(info, bits, *initial, to) : bits);
  });
}

}  // namespace kernkeep::inline v1::engine
