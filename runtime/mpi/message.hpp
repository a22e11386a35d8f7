#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "cachekey/bytes.hpp"
#include "kernkeep/array.hpp"
#include "kernkeep/error.hpp"

namespace kernkeep::inline v1::mpi {

/// Appends numbers and texts to a message.
template <class... Fields>
void put(std::string& message, const Fields&... fields) {
  const auto put_one = [&]<class Field>(const Field& field) {
    if constexpr (std::is_convertible_v<Field, std::string_view>) {
      put_text(message, field);
    } else {
      put_integer(message, static_cast<std::uint64_t>(field));
    }
  };
  (put_one(fields), ...);
}

inline void put_dims(std::string& message, const Dims& dims) {
  put(message, dims.size());
  for (const std::int64_t number : dims) put(message, number);
}

inline void put_array(std::string& message, const Array& array) {
  put(message, array.dtype());
  put_dims(message, array.shape());
  put(message,
      std::string_view(static_cast<const char*>(array.data()),
                       array.size() * size_of(array.dtype())),
      array.missing() != nullptr);
  if (array.missing()) put_array(message, *array.missing());
}

/// Reads what those wrote. Throws Error past the end.
class MessageReader {
 public:
  explicit MessageReader(std::string_view message) noexcept : reader_(message) {}

  bool more() const noexcept { return !reader_.rest().empty(); }
  std::string_view text() { return present(reader_.text()); }
  template <class Number>
  Number number() {
    return static_cast<Number>(present(reader_.integer<std::uint64_t>()));
  }
  Dims dims() {
    Dims numbers;
    for (auto count = number<int>(); count > 0; --count) numbers.push_back(number<std::int64_t>());
    return numbers;
  }
  Array array() {
    const auto type = number<DType>();
    Array made(type, dims());
    text().copy(static_cast<char*>(made.data()), made.size() * size_of(type));
    return number<bool>() ? made.with_missing(array()) : made;
  }

 private:
  template <class Field>
  static Field present(std::optional<Field> field) {
    if (!field) throw Error(ErrorCode::internal, "a message from another rank is cut short");
    return *field;
  }

  ByteReader reader_;
};

}  // namespace kernkeep::inline v1::mpi
