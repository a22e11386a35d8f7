#include "command/npy/npy_header.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <optional>
#include <tuple>

#include "cachekey/bytes.hpp"
#include "cachekey/spelling.hpp"
#include "command/npy/descr.hpp"
#include "reduce/array/geometry.hpp"

namespace kernkeep::inline v1::command {
namespace {

Error damaged_header(std::string_view cause) {
  return {ErrorCode::io, fmt::format("damaged .npy header: {}", cause)};
}

/// Reads the few Python literals that a header holds. None nests, so neither does this.
class Literals {
 public:
  explicit Literals(std::string_view text) noexcept : rest_(text) {}

  bool accept(std::string_view token) {
    skip_blanks();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) throw expected(quote(token));
  }

  void expect_end() {
    skip_blanks();
    if (!rest_.empty()) throw expected("nothing more");
  }

  /// Calls `item` for each item of a list that ends with `close`, perhaps after a last comma.
  void items(std::string_view close, const auto& item) {
    while (!accept(close)) {
      item();
      if (accept(",")) continue;
      expect(close);
      break;
    }
  }

  std::string_view string() {
    accept("u");  // Python 2
    if (rest_.find_first_of("'\"") != 0) throw expected("a string");
    const std::size_t end = rest_.find(rest_.front(), 1);
    if (end == std::string_view::npos) throw damaged_header("a string does not end");
    const std::string_view text = rest_.substr(1, end - 1);
    rest_.remove_prefix(end + 1);
    return text;
  }

  /// A type is a string, or a pair of a string and the shape `()`.
  std::string_view descr() {
    if (accept("[")) throw unsupported_arrays("structured arrays");
    if (!accept("(")) return string();
    if (accept("[") || accept("(")) throw unsupported_arrays("structured arrays");
    const std::string_view type = string();
    if (accept(",") && !shape().empty()) throw unsupported_arrays("structured arrays");
    accept(",");
    expect(")");
    return type;
  }

  bool boolean() {
    if (accept("True")) return true;
    if (accept("False")) return false;
    throw expected("True or False");
  }

  Dims shape() {
    Dims lengths;
    expect("(");
    items(")", [&] { lengths.push_back(length()); });
    return lengths;
  }

 private:
  std::int64_t length() {
    skip_blanks();
    std::int64_t value = 0;
    const auto [end, error] = std::from_chars(rest_.begin(), rest_.end(), value);
    if (error != std::errc{} || value < 0) throw expected("a length from 0 to 2^63 - 1");
    rest_ = {end, rest_.end()};
    accept("L");  // Python 2
    return value;
  }

  // Not '\r': it marks a transfer in text mode, which has changed the data too.
  void skip_blanks() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\n"), rest_.size()));
  }

  Error expected(std::string_view what) const {
    return damaged_header(fmt::format("expected {} at {}", what,
                                      rest_.empty() ? "its end" : quote(rest_.substr(0, 24))));
  }

  std::string_view rest_;
};

template <class T>
const T& required(const std::optional<T>& value, std::string_view key) {
  if (!value) throw damaged_header(fmt::format("it has no '{}'", key));
  return *value;
}

/// The other lengths of an empty array count too, since strides are made of them.
void check_size(const NpyHeader& header) {
  auto size = static_cast<std::int64_t>(size_of(header.dtype));
  for (const std::int64_t length : header.shape) {
    if (__builtin_mul_overflow(size, std::max<std::int64_t>(length, 1), &size)) {
      throw damaged_header(
          fmt::format("shape {} is too large for any array", engine::to_string(header.shape)));
    }
  }
}

}  // namespace

std::int64_t NpyHeader::data_size() const noexcept {
  auto size = static_cast<std::int64_t>(size_of(dtype));
  for (const std::int64_t length : shape) size *= length;
  return size;
}

Dims NpyHeader::strides() const {
  Dims steps = shape;
  auto step = static_cast<std::int64_t>(size_of(dtype));
  for (std::size_t i = 0; i < shape.size(); ++i) {
    const std::size_t axis = fortran_order ? i : shape.size() - 1 - i;
    steps[axis] = step;
    step *= std::max<std::int64_t>(shape[axis], 1);
  }
  return steps;
}

NpyHeader parse_npy_header(std::string_view dictionary) {
  std::optional<std::string_view> descr;
  std::optional<bool> fortran_order;
  std::optional<Dims> shape;
  Literals literals(dictionary);
  literals.expect("{");
  literals.items("}", [&] {
    const std::string_view key = literals.string();
    literals.expect(":");
    if (key == "descr") {
      descr = literals.descr();
    } else if (key == "fortran_order") {
      fortran_order = literals.boolean();
    } else if (key == "shape") {
      shape = literals.shape();
    } else {
      throw damaged_header("unknown key " + quote(key));
    }
  });
  literals.expect_end();

  NpyHeader header{.fortran_order = required(fortran_order, "fortran_order"),
                   .shape = required(shape, "shape")};
  std::tie(header.dtype, header.byte_order) = parse_descr(required(descr, "descr"));
  check_size(header);
  return header;
}

std::string npy_preamble(DType type, const Dims& shape) {
  constexpr std::size_t alignment = 64;
  std::string dictionary = fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': {}, }}",
                                       descr_of(type), engine::to_string(shape));
  std::string out = std::string(npy_magic) + '\1' + '\0';  // Version 1 has room for any shape.
  const std::size_t used = out.size() + sizeof(std::uint16_t) + dictionary.size() + 1;
  dictionary.append((alignment - (used % alignment)) % alignment, ' ').push_back('\n');
  put_integer(out, static_cast<std::uint16_t>(dictionary.size()));
  return out + dictionary;
}

}  // namespace kernkeep::inline v1::command
