#include "command/bundle/toml.hpp"

#include <fmt/core.h>
#include <iconv.h>

#include <algorithm>

// Compiled in, so that the command needs no further library where it runs.
#define TOML_HEADER_ONLY 1
#define TOML_ENABLE_FORMATTERS 0
#include <toml++/toml.h>

#include "cachekey/text.hpp"
#include "command/cli/file.hpp"

namespace kernkeep::inline v1::command {
namespace {

constexpr int most_depth = 16;
constexpr std::string_view bare_word_complaints[] = {"Error while parsing value",
                                                     "Error while parsing boolean",
                                                     "Error while parsing floating-point"};
constexpr std::string_view toml_truths[] = {"false", "true"};

[[noreturn]] void refuse_at(std::string_view place, std::string_view problem) {
  throw bad_input("{}: {}", place, problem);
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

/// The length of the comment or string that starts `text`, or else 1.
std::size_t token_length(std::string_view text) {
  const char mark = text.front();
  if (mark == '#') return std::min(text.find('\n'), text.size());
  if (mark != '"' && mark != '\'') return 1;
  const std::string triple(3, mark);
  const std::string_view close = std::string_view(triple).substr(text.starts_with(triple) ? 0 : 2);
  std::size_t end = close.size();
  while (end < text.size() && !text.substr(end).starts_with(close)) {
    end += mark == '"' && text[end] == '\\' ? 2 : 1;
  }
  // A string of many lines may end with quotes of its own.
  return std::min(close == triple ? text.find_first_not_of(mark, end) : end + 1, text.size());
}

/// toml++ limits the nesting of values, but recurses over dotted keys until the stack ends.
void check_dotted_keys(std::string_view text, const std::string& name) {
  int dots = 0;
  for (std::size_t at = 0; at < text.size(); at += token_length(text.substr(at))) {
    if (text[at] == '\n' || text[at] == '=' || text[at] == ',') dots = 0;
    if (text[at] == '.' && ++dots > most_depth) {
      const auto line = 1 + std::ranges::count(text.substr(0, at), '\n');
      refuse_at(fmt::format("{}:{}", name, line), "it nests too deeply");
    }
  }
}

std::string_view advice_on(const toml::parse_error& error, std::string_view text) {
  for (std::size_t line = 1; line < error.source().begin.line; ++line) {
    text.remove_prefix(std::min(text.find('\n'), text.size() - 1) + 1);
  }
  if (text.substr(0, text.find('\n')).find("\u00a0") != std::string_view::npos) {
    return "; the line has a no-break space, as text pasted from a web page may";
  }
  // toml++ takes a bare word for whichever kind of value starts with its first letter.
  const bool in_value = std::ranges::any_of(bare_word_complaints, [&](std::string_view start) {
    return error.description().starts_with(start);
  });
  return in_value ? "; text needs straight quotes, and true is in lower case" : "";
}

using SharedText = std::shared_ptr<const std::string>;

SharedText shared(std::string_view text) { return std::make_shared<const std::string>(text); }

TomlValue convert(const toml::node& node, const SharedText& key, const SharedText& name,
                  int depth) {
  TomlValue value{.line = node.source().begin.line, .file_name = name, .key_name = key};
  if (depth > most_depth) value.refuse("it nests too deeply");
  if (const auto* const text = node.as_string()) {
    value.kind = TomlValue::Kind::text;
    value.spelling = text->get();
  } else if (const auto* const integer = node.as_integer()) {
    value.kind = TomlValue::Kind::integer;
    value.spelling = std::to_string(integer->get());
  } else if (const auto* const truth = node.as_boolean()) {
    value.kind = TomlValue::Kind::truth;
    value.spelling = truth->get() ? "true" : "false";
  } else if (const auto* const list = node.as_array()) {
    value.kind = TomlValue::Kind::list;
    value.children.reserve(list->size());
    for (const toml::node& item : *list) {
      value.children.push_back(convert(item, key, name, depth + 1));
    }
  } else if (const auto* const table = node.as_table()) {
    value.kind = TomlValue::Kind::table;
    for (const auto& [its_key, member] : *table) {
      value.children.push_back(convert(member, shared(its_key.str()), name, depth + 1));
    }
  }
  return value;
}

}  // namespace

std::string TomlValue::place() const { return fmt::format("{}:{}", *file_name, line); }

void TomlValue::refuse(std::string_view problem) const { refuse_at(place(), problem); }

const std::string& TomlValue::text() const {
  if (kind != TomlValue::Kind::text) refuse(quote(key()) + " takes a string, in quotes");
  return spelling;
}

bool TomlValue::is_truth() const { return find_name(spelling, toml_truths).has_value(); }

bool TomlValue::truth() const {
  const auto found = find_name(spelling, toml_truths);
  if (!found) refuse(quote(key()) + " takes true or false");
  return *found == 1;
}

std::span<const TomlValue> TomlValue::items() const {
  return kind == TomlValue::Kind::list ? std::span(children) : std::span(this, 1);
}

std::span<const TomlValue> TomlValue::members() const {
  if (kind != TomlValue::Kind::table)
    refuse(quote(key()) + " takes a table, such as { name = value }");
  return children;
}

TomlValue::Fields TomlValue::fields(std::initializer_list<std::string_view> keys) const {
  Fields found;
  for (const TomlValue& member : members()) {
    const auto position =
        concerning(member.place(), [&] { return choose_name(member.key(), keys, "key"); });
    if (!found.emplace(keys.begin()[position], &member).second) {
      member.refuse(quote(member.key()) + " is given twice, in different spellings");
    }
  }
  return found;
}

TomlValue parse_toml(std::string_view bytes, const std::string& name) {
  const std::string text = plain_text(as_utf8(std::string(bytes), name));
  check_dotted_keys(text, name);
  try {
    return convert(toml::parse(text), shared(""), shared(name), 0);
  } catch (const toml::parse_error& error) {
    const toml::source_position& at = error.source().begin;
    refuse_at(fmt::format("{}:{}", name, at.line),
              fmt::format("not valid TOML, at column {}: {}{}", at.column,
                          shown(error.description()), advice_on(error, text)));
  }
}

}  // namespace kernkeep::inline v1::command
