#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "cachekey/bytes.hpp"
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

/// Reads what `put` wrote. Throws Error past the end.
class MessageReader {
 public:
  explicit MessageReader(std::string_view message) noexcept : reader_(message) {}

  bool more() const noexcept { return !reader_.rest().empty(); }
  std::string_view text() { return present(reader_.text()); }
  template <class Number>
  Number number() {
    return static_cast<Number>(present(reader_.integer<std::uint64_t>()));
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
