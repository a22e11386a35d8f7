#pragma once

#include <concepts>
#include <functional>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "os/log.hpp"

namespace kernkeep::inline v1::command {

/// The text of one JSON value, for `--json`. Strings are escaped as in the event log.
class Json {
 public:
  Json() : text_("null") {}
  Json(std::string_view text) : text_(os::json_string(text)) {}
  Json(const std::string& text) : Json(std::string_view(text)) {}
  Json(const char* text) : Json(std::string_view(text)) {}
  Json(std::same_as<bool> auto truth) : text_(truth ? "true" : "false") {}
  template <std::integral Integer>
    requires(!std::same_as<Integer, bool>)
  Json(Integer number) : text_(std::to_string(number)) {}
  template <class T>
  Json(const std::optional<T>& value) : Json(value ? Json(*value) : Json()) {}

  using Members = std::initializer_list<std::pair<std::string_view, Json>>;

  static Json object(Members members) { return Json("{}", Verbatim{}).with(members); }

  /// This object with more members.
  Json with(Members members) && {
    for (const auto& [name, value] : members) append(Json(name).text_ + ":" + value.text_);
    return std::move(*this);
  }

  /// What `describe` makes of each item.
  template <class Items, class Describe = std::identity>
  static Json array(const Items& items, const Describe& describe = {}) {
    Json result("[]", Verbatim{});
    for (const auto& item : items) result.append(Json(describe(item)).text_);
    return result;
  }

  std::string line() const { return text_ + '\n'; }

 private:
  struct Verbatim {};
  Json(const char* text, Verbatim) : text_(text) {}

  void append(const std::string& item) {
    text_.insert(text_.size() - 1, text_.size() > 2 ? "," + item : item);
  }

  std::string text_;
};

}  // namespace kernkeep::inline v1::command
