#include "command/cli/json.hpp"

#include <nlohmann/json.hpp>

#include "command/cli/escapes.hpp"
#include "command/cli/file.hpp"

namespace kernkeep::inline v1::command {

using Value = nlohmann::ordered_json;

Json::Json() : value_(std::make_shared<Value>()) {}
Json::Json(std::string_view text) : value_(std::make_shared<Value>(text)) {}
Json::Json(bool truth) : value_(std::make_shared<Value>(truth)) {}
Json::Json(std::int64_t number) : value_(std::make_shared<Value>(number)) {}
Json::Json(std::uint64_t number) : value_(std::make_shared<Value>(number)) {}
Json::Json(double number) : value_(std::make_shared<Value>(number)) {}

Json Json::with(Members members) const {
  Json result;
  *result.value_ = *value_;
  for (const auto& [name, member] : members) (*result.value_)[std::string(name)] = *member.value_;
  return result;
}

Json Json::empty_array() {
  Json result;
  *result.value_ = Value::array();
  return result;
}

void Json::append(const Json& item) { value_->push_back(*item.value_); }

void Json::print() const {
  const std::string text = value_->dump(-1, ' ', false, Value::error_handler_t::replace);
  command::print(with_unicode_escapes(text) + '\n');
}

}  // namespace kernkeep::inline v1::command
