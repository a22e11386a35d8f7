#include "command/reduce/array_text.hpp"

#include <fmt/core.h>

#include <cmath>
#include <cstdint>
#include <cstdlib>

#include "reduce/array/geometry.hpp"

namespace kernkeep::inline v1::command {
namespace {

// NumPy's thresholds.
constexpr std::int64_t most_elements = 1000;
constexpr std::int64_t edge_elements = 3;
constexpr std::size_t line_width = 100;

template <class Real>
std::string real_text(Real value) {
  if (std::isnan(value)) return "nan";
  std::string text = fmt::format("{}", value);
  if (text.find_first_not_of("-0123456789") == std::string::npos) text += ".0";
  return text;
}

/// The value of a float16 with no sign bit. Infinity gives 65536, the neighbour of the largest.
double half_magnitude(int bits) {
  const int exponent = bits >> 10;
  const int fraction = bits & 0x3ff;
  return exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(fraction + 0x400, exponent - 25);
}

std::string half_text(std::uint16_t bits) {
  constexpr int infinity = 0x7c00;
  const int magnitude = bits & 0x7fff;
  if (magnitude > infinity) return "nan";
  const std::string sign = bits >> 15 == 0 ? "" : "-";
  if (magnitude == infinity) return sign + "inf";
  if (magnitude == 0) return sign + "0.0";
  const double value = half_magnitude(magnitude);
  const double low = (half_magnitude(magnitude - 1) + value) / 2;
  const double high = (half_magnitude(magnitude + 1) + value) / 2;
  for (int digits = 0;; ++digits) {
    const double rounded = std::strtod(fmt::format("{:.{}e}", value, digits).c_str(), nullptr);
    if (low < rounded && rounded < high) return sign + real_text(rounded);
  }
}

std::string element_text(const Array& array, std::int64_t index) {
  const auto as = [&]<class T>(T) { return static_cast<const T*>(array.data())[index]; };
  switch (array.dtype()) {
    case DType::boolean:
      return as(std::uint8_t{}) != 0 ? "True" : "False";
    case DType::int8:
      return std::to_string(as(std::int8_t{}));
    case DType::int16:
      return std::to_string(as(std::int16_t{}));
    case DType::int32:
      return std::to_string(as(std::int32_t{}));
    case DType::int64:
      return std::to_string(as(std::int64_t{}));
    case DType::uint8:
      return std::to_string(as(std::uint8_t{}));
    case DType::uint16:
      return std::to_string(as(std::uint16_t{}));
    case DType::uint32:
      return std::to_string(as(std::uint32_t{}));
    case DType::uint64:
      return std::to_string(as(std::uint64_t{}));
    case DType::float16:
      return half_text(as(std::uint16_t{}));
    case DType::float32:
      return real_text(as(float{}));
    case DType::float64:
      break;
  }
  return real_text(as(double{}));
}

class Printer {
 public:
  Printer(const Array& array, bool whole)
      : array_(array), abbreviate_(!whole && array.size() > most_elements) {}

  std::string text() && {
    const std::string type =
        fmt::format("{} of shape {}", name_of(array_.dtype()), engine::to_string(array_.shape()));
    if (array_.size() == 0) return fmt::format("[]  # {}\n", type);
    append(0, 0);
    if (abbreviated_) out_ += fmt::format("\n# {}; --all prints every value", type);
    return std::move(out_ += '\n');
  }

 private:
  /// Appends the block that is number `block` among those that start at `axis`.
  void append(std::size_t axis, std::int64_t block) {
    if (axis == array_.shape().size()) {
      append_word(element_text(array_, block));
      return;
    }
    const std::int64_t length = array_.shape()[axis];
    const std::size_t inner_axes = array_.shape().size() - axis - 1;
    out_ += '[';
    for (std::int64_t i = 0; i < length; ++i) {
      if (i > 0) out_ += ',';
      if (i > 0 && inner_axes > 0) new_line(inner_axes > 1 ? "\n\n" : "\n", axis + 1);
      if (abbreviate_ && i == edge_elements && length > 2 * edge_elements) {
        append_word("...");
        abbreviated_ = true;
        i = length - edge_elements - 1;
      } else {
        append(axis + 1, (block * length) + i);
      }
    }
    out_ += ']';
  }

  void append_word(const std::string& word) {
    if (out_.ends_with(',')) {
      const std::size_t rank = array_.shape().size();
      if (out_.size() - line_start_ + word.size() + rank + 1 > line_width) {
        new_line("\n", rank);
      } else {
        out_ += ' ';
      }
    }
    out_ += word;
  }

  void new_line(std::string_view breaks, std::size_t indent) {
    line_start_ = out_.append(breaks).size();
    out_.append(indent, ' ');
  }

  const Array& array_;
  bool abbreviate_;
  bool abbreviated_ = false;
  std::string out_;
  std::size_t line_start_ = 0;
};

}  // namespace

std::string array_text(const Array& array, bool whole) { return Printer(array, whole).text(); }

}  // namespace kernkeep::inline v1::command
