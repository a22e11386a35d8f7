#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace kernkeep::inline v1::command {

/// One JSON value, for `--json`. nlohmann/json is slow to compile, so only json.cpp includes it.
class Json {
 public:
  Json();
  Json(std::string_view text);
  Json(const std::string& text) : Json(std::string_view(text)) {}
  Json(const char* text) : Json(std::string_view(text)) {}
  Json(bool truth);
  Json(std::int64_t number);
  Json(std::uint64_t number);
  explicit Json(double number);
  template <std::integral Integer>
  Json(Integer number)
      : Json(std::conditional_t<std::is_signed_v<Integer>, std::int64_t, std::uint64_t>{number}) {}
  template <class T>
  Json(const std::optional<T>& value) : Json(value ? Json(*value) : Json()) {}

  using Members = std::initializer_list<std::pair<std::string_view, Json>>;

  static Json object(Members members) { return Json().with(members); }

  /// This object with more members.
  Json with(Members members) const;

  /// What `describe` makes of each item.
  template <class Items, class Describe = std::identity>
  static Json array(const Items& items, const Describe& describe = {}) {
    Json result = empty_array();
    for (const auto& item : items) result.append(describe(item));
    return result;
  }

  /// As one line. Bytes that are not UTF-8 become U+FFFD, and every control character is escaped.
  void print() const;

 private:
  static Json empty_array();
  void append(const Json& item);

  // Copies share it. Only a value that has just been made is changed.
  std::shared_ptr<nlohmann::ordered_json> value_;
};

}  // namespace kernkeep::inline v1::command
