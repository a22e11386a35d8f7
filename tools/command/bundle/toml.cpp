#include "command/bundle/toml.hpp"

#include <fmt/core.h>
#include <iconv.h>

#include <algorithm>

// Compiled in, so that the command needs no further library where it runs.
#define TOML_HEADER_ONLY 1
#define TOML_ENABLE_FORMATTERS 0
#include <toml++/toml.h>

#include "cachekey/spelling.hpp"
#include "command/cli/file.hpp"

namespace kernkeep::inline v1::command {
namespace {

using Kind = TomlValue::Kind;

constexpr int most_depth = 16;
constexpr int most_dots = 1000;
constexpr std::string_view bare_word_complaints[] = {"Error while parsing value",
                                                     "Error while parsing boolean",
                                                     "Error while parsing floating-point"};
constexpr std::string_view truths[] = {"false", "true"};

[[noreturn]] void refuse_at(std::string_view place, std::string_view problem) {
  throw Error(ErrorCode::invalid_argument, fmt::format("{}: {}", place, problem));
}

/// Windows PowerShell writes UTF-16.
std::string as_utf8(std::string bytes, const std::string& name) {
  if (!bytes.starts_with("\xff\xfe") && !bytes.starts_with("\xfe\xff")) return bytes;
  std::string text(2 * bytes.size(), '\0');
  char* from = bytes.data();
  char* to = text.data();
  std::size_t unread = bytes.size();
  std::size_t room = text.size();
  if (iconv_t converter = ::iconv_open("UTF-8", "UTF-16");
      reinterpret_cast<std::intptr_t>(converter) != -1) {
    ::iconv(converter, &from, &unread, &to, &room);
    ::iconv_close(converter);
  }
  if (unread != 0) refuse_at(name, "it is in an unknown encoding; save it as UTF-8");
  return text.substr(0, text.size() - room);
}

/// toml++ limits the nesting of values, but recurses over dotted keys until the stack ends.
void check_dots(std::string_view text, const std::string& name) {
  int line = 1;
  int dots = 0;
  for (const char c : text) {
    if (c == '\n') ++line;
    if (c == '\n' || c == '=' || c == ',') dots = 0;
    if (c == '.' && ++dots > most_dots) {
      refuse_at(fmt::format("{}:{}", name, line), "it nests too deeply");
    }
  }
}

TomlValue convert(const toml::node& node, std::string_view key, const std::string& name,
                  int depth) {
  TomlValue value{.place = fmt::format("{}:{}", name, node.source().begin.line),
                  .key = std::string(key)};
  if (depth > most_depth) value.refuse("it nests too deeply");
  if (const auto* const text = node.as_string()) {
    value.kind = Kind::text;
    value.spelling = text->get();
  } else if (const auto* const integer = node.as_integer()) {
    value.kind = Kind::integer;
    value.spelling = std::to_string(integer->get());
  } else if (const auto* const truth = node.as_boolean()) {
    value.kind = Kind::truth;
    value.spelling = truth->get() ? "true" : "false";
  } else if (const auto* const list = node.as_array()) {
    value.kind = Kind::list;
    for (const toml::node& item : *list) {
      value.children.push_back(convert(item, key, name, depth + 1));
    }
  } else if (const auto* const table = node.as_table()) {
    value.kind = Kind::table;
    for (const auto& [its_key, member] : *table) {
      value.children.push_back(convert(member, its_key.str(), name, depth + 1));
    }
  }
  return value;
}

}  // namespace

void TomlValue::refuse(std::string_view problem) const { refuse_at(place, problem); }

const std::string& TomlValue::text() const {
  if (kind != Kind::text) refuse(quote(key) + " takes a string, in quotes");
  return spelling;
}

bool TomlValue::is_truth() const { return find_name(spelling, truths).has_value(); }

bool TomlValue::truth() const {
  const auto found = find_name(spelling, truths);
  if (!found) refuse(quote(key) + " takes true or false");
  return *found == 1;
}

std::span<const TomlValue> TomlValue::items() const {
  return kind == Kind::list ? std::span(children) : std::span(this, 1);
}

std::span<const TomlValue> TomlValue::members() const {
  if (kind != Kind::table) refuse(quote(key) + " takes a table, such as { name = value }");
  return children;
}

TomlValue::Fields TomlValue::fields(std::initializer_list<std::string_view> keys) const {
  Fields found;
  for (const TomlValue& member : members()) {
    const auto position =
        concerning(member.place, [&] { return choose_name(member.key, keys, "key"); });
    if (!found.emplace(keys.begin()[position], &member).second) {
      member.refuse(quote(member.key) + " is given twice, in different spellings");
    }
  }
  return found;
}

TomlValue parse_toml(std::string_view bytes, const std::string& name) {
  const std::string text = plain_text(as_utf8(std::string(bytes), name));
  check_dots(text, name);
  try {
    return convert(toml::parse(text), "", name, 0);
  } catch (const toml::parse_error& error) {
    const toml::source_position& at = error.source().begin;
    // toml++ takes a bare word for whichever kind of value starts with its first letter.
    const bool in_value = std::ranges::any_of(bare_word_complaints, [&](std::string_view start) {
      return error.description().starts_with(start);
    });
    refuse_at(
        fmt::format("{}:{}", name, at.line),
        fmt::format("not valid TOML, at column {}: {}{}", at.column, shown(error.description()),
                    in_value ? "; text needs straight quotes, and true is in lower case" : ""));
  }
}

}  // namespace kernkeep::inline v1::command
