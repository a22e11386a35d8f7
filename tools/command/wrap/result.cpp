#include "command/wrap/result.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include "cachekey/bytes.hpp"
#include "command/wrap/elf.hpp"
#include "command/wrap/renaming.hpp"
#include "os/host.hpp"

namespace kernkeep::inline v1::command::wrap {
namespace {

/// With -g, Clang also tells OpenMP's library where each region is, as ";FILE;FUNCTION;...". That
/// is debug information like any other.
Result::Reach reach_of(const std::string& name, std::string_view data) {
  const std::string_view last_part = file_name(name);
  Result::Reach reach = Result::nothing;
  if (last_part.empty()) return reach;
  for (std::size_t at = data.find(last_part); at != std::string_view::npos;
       at = data.find(last_part, at + 1)) {
    const std::string_view before = data.substr(0, at + last_part.size());
    if (before.ends_with(';' + name) && data.substr(before.size()).starts_with(';')) continue;
    if (before.ends_with(name)) return Result::whole;
    reach = Result::last_part;
  }
  return reach;
}

}  // namespace

Result Result::of(std::string object, std::string diagnostics, const Preprocessed& preprocessed) {
  Result result{std::move(object), std::move(diagnostics), current_message_style(),
                preprocessed.names()};
  const auto data = preprocessed.asks_for_names() ? std::nullopt : data_of(result.object);
  for (const std::string& name : result.names) {
    const bool is_working_directory = name.ends_with("//");
    const Reach reach = data || is_working_directory ? reach_of(name, data ? *data : "") : whole;
    result.reach.push_back(reach);
  }
  // A second pass is for a device, whose code may be compressed.
  for (const std::size_t file : preprocessed.in_assertions()) {
    result.reach[file] = data && preprocessed.passes() == 1 ? replaceable : whole;
  }
  return result;
}

std::string Result::encode() const {
  std::string payload;
  for (const std::string* text : {&object, &diagnostics, &message_style, &reach}) {
    put_text(payload, *text);
  }
  for (const std::string& name : names) put_text(payload, name);
  return payload;
}

std::optional<Result> Result::decode(std::string_view payload) {
  ByteReader reader(payload);
  Result result;
  for (std::string* field :
       {&result.object, &result.diagnostics, &result.message_style, &result.reach}) {
    const auto text = reader.text();
    if (!text) return std::nullopt;
    *field = *text;
  }
  while (const auto name = reader.text()) result.names.emplace_back(*name);
  if (result.names.size() != result.reach.size()) return std::nullopt;
  return result;
}

std::string Result::name_conditions(const Words& file_names) const {
  std::string lines;
  for (std::size_t i = 0; i < reach.size() && i < file_names.size(); ++i) {
    if (reach[i] == nothing || reach[i] == replaceable) continue;
    const std::string_view name = file_names[i];
    lines += fmt::format("name in the code {}\n", reach[i] == whole ? name : file_name(name));
  }
  return lines;
}

std::string Result::message_conditions(std::string_view style) const {
  return diagnostics.empty() ? "" : fmt::format("messages{}\n", style);
}

void Result::rename_files(const Words& file_names) {
  Renaming renaming;
  for (std::size_t i = 0; i < names.size() && i < file_names.size(); ++i) {
    if (names[i] == file_names[i]) continue;
    if (!diagnostics.empty()) renaming.add(names[i], file_names[i]);
    if (reach[i] != replaceable) continue;
    const std::string old_name = names[i] + '\0';
    for (std::size_t at = object.find(old_name); at != std::string::npos;
         at = object.find(old_name, at + old_name.size())) {
      object.replace(at, names[i].size(), file_names[i]);
    }
  }
  diagnostics = renaming.apply(diagnostics);
}

bool is_colour_terminal() {
  return ::isatty(STDERR_FILENO) != 0 && !is_one_of(os::variable("TERM"), {"", "dumb"}) &&
         os::variable("NO_COLOR").empty();
}

std::string current_message_style() {
  std::string style = is_colour_terminal() ? " terminal" : "";
  for (const char* name : {"LC_ALL", "LC_MESSAGES", "LC_CTYPE", "LANG", "LANGUAGE", "GCC_COLORS"}) {
    const std::string value = os::variable(name);
    if (!value.empty()) style += fmt::format(" {}={}", name, value);
  }
  return style;
}

}  // namespace kernkeep::inline v1::command::wrap
