#include "command/reduce/array_text.hpp"

#include <fmt/core.h>

#include <cmath>
#include <cstdint>
#include <cstdlib>

#include "reduce/array/geometry.hpp"
#include "reduce/array/scalar.hpp"
#include "reduce/array/types.hpp"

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

/// The fewest digits that read back as the same float16.
std::string half_text(std::uint16_t bits) {
  const double value = engine::half_to_double(bits);
  if (!std::isfinite(value)) return real_text(value);
  for (int digits = 0;; ++digits) {
    const double rounded = std::strtod(fmt::format("{:.{}e}", value, digits).c_str(), nullptr);
    if (engine::double_to_half(rounded) == bits) return real_text(rounded);
  }
}

std::string element_text(const Array& array, std::int64_t index) {
  const DType type = array.dtype();
  const std::uint64_t bits =
      engine::load_bits(static_cast<const char*>(array.data()) + (index * size_of(type)), type);
  if (type == DType::boolean) return bits != 0 ? "True" : "False";
  if (engine::is_integer(type)) return fmt::format("{}", engine::whole_value(bits, type));
  if (type == DType::float16) return half_text(static_cast<std::uint16_t>(bits));
  const double value = engine::real_value(bits, type);
  return type == DType::float32 ? real_text(static_cast<float>(value)) : real_text(value);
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
