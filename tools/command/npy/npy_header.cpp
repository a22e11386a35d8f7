#include "command/npy/npy_header.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <optional>

#include "cachekey/bytes.hpp"
#include "cachekey/spelling.hpp"
#include "reduce/array/geometry.hpp"

namespace kernkeep::inline v1::command {
namespace {

/// NumPy's codes, in the order of DType.
constexpr std::string_view type_codes[] = {"b1", "i1", "i2", "i4", "i8", "u1",
                                           "u2", "u4", "u8", "f2", "f4", "f8"};

Error damaged(std::string_view cause) {
  return {ErrorCode::io, fmt::format("damaged .npy header: {}", cause)};
}

Error unsupported(std::string_view kind) {
  return {ErrorCode::unsupported_type,
          fmt::format("{} are not supported, only bool, integers and float16, 32 and 64", kind)};
}

std::string_view kind_of(std::string_view code) {
  if (code == "f12" || code == "f16") return "long double arrays";
  switch (code.empty() ? '\0' : code.front()) {
    case 'O':
      return "object arrays";
    case 'c':
      return "complex arrays";
    case 'S':
    case 'U':
    case 'a':
      return "string arrays";
    case 'M':
      return "datetime arrays";
    case 'm':
      return "timedelta arrays";
    case 'V':
      return "void arrays";
    default:
      return "arrays of this type";
  }
}

void set_type(NpyHeader& header, std::string_view descr) {
  std::string_view code = descr;
  if (code.starts_with('<')) header.byte_order = std::endian::little;
  if (code.starts_with('>')) header.byte_order = std::endian::big;
  if (code.find_first_of("<>|=") == 0) code.remove_prefix(1);
  const auto* found = std::ranges::find(type_codes, code == "?" ? "b1" : code);
  if (found == std::end(type_codes)) {
    throw unsupported(fmt::format("{} ({})", kind_of(code), quote(descr)));
  }
  header.dtype = static_cast<DType>(found - std::begin(type_codes));
  if (size_of(header.dtype) == 1) header.byte_order = std::endian::native;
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
    if (end == std::string_view::npos) throw damaged("a string does not end");
    const std::string_view text = rest_.substr(1, end - 1);
    rest_.remove_prefix(end + 1);
    return text;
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
    return damaged(fmt::format("expected {} at {}", what,
                               rest_.empty() ? "its end" : quote(rest_.substr(0, 24))));
  }

  std::string_view rest_;
};

template <class T>
const T& required(const std::optional<T>& value, std::string_view key) {
  if (!value) throw damaged(fmt::format("it has no '{}'", key));
  return *value;
}

/// The other lengths of an empty array count too, since strides are made of them.
void check_size(const NpyHeader& header) {
  auto size = static_cast<std::int64_t>(size_of(header.dtype));
  for (const std::int64_t length : header.shape) {
    if (__builtin_mul_overflow(size, std::max<std::int64_t>(length, 1), &size)) {
      throw damaged(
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
      if (literals.accept("[") || literals.accept("(")) throw unsupported("structured arrays");
      descr = literals.string();
    } else if (key == "fortran_order") {
      fortran_order = literals.boolean();
    } else if (key == "shape") {
      shape = literals.shape();
    } else {
      throw damaged("unknown key " + quote(key));
    }
  });
  literals.expect_end();

  NpyHeader header{.fortran_order = required(fortran_order, "fortran_order"),
                   .shape = required(shape, "shape")};
  set_type(header, required(descr, "descr"));
  check_size(header);
  return header;
}

std::string npy_preamble(DType type, const Dims& shape) {
  constexpr std::size_t alignment = 64;
  constexpr char native = std::endian::native == std::endian::little ? '<' : '>';
  std::string dictionary =
      fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': {}, }}",
                  size_of(type) == 1 ? '|' : native, type_codes[static_cast<int>(type)],
                  engine::to_string(shape));
  std::string out = std::string(npy_magic) + '\1' + '\0';  // Version 1 has room for any shape.
  const std::size_t used = out.size() + sizeof(std::uint16_t) + dictionary.size() + 1;
  dictionary.append((alignment - (used % alignment)) % alignment, ' ').push_back('\n');
  put_integer(out, static_cast<std::uint16_t>(dictionary.size()));
  return out + dictionary;
}

}  // namespace kernkeep::inline v1::command
