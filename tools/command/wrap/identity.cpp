#include "command/wrap/identity.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "cachekey/spelling.hpp"
#include "cachekey/targets.hpp"
#include "command/wrap/files.hpp"
#include "command/wrap/program_digest.hpp"
#include "command/wrap/renaming.hpp"
#include "command/wrap/role.hpp"
#include "os/directory.hpp"

namespace kernkeep::inline v1::command::wrap {
namespace {

/// A longer source is in the identity by its digest alone.
constexpr std::size_t longest_quoted_source = 4 << 20;

/// Generators write their own folder and file name into comments and options. Where one reaches
/// the code as well, the preprocessor's output or the object shows it.
Renaming placeholders_for(const std::string& source) {
  Renaming renaming;
  if (source == "-") return renaming;
  const std::string whole = std::filesystem::path(os::absolute_path(source)).lexically_normal();
  renaming.add(std::string(file_name(source)), "<source>");
  for (const std::string& folder : {os::parent_of(whole), os::parent_of(os::absolute_path("x"))}) {
    if (is_generated(folder)) renaming.add(folder, "<folder>");
  }
  return renaming;
}

std::string program_line(std::string_view role, const std::string& name) {
  const std::optional<std::string> path = find_compiler(name);
  const std::optional<Key> digest = path ? digest_of_program(*path) : std::nullopt;
  if (!digest) throw Uncacheable("a program of the compiler cannot be read", name);
  return fmt::format("{} {}\n", role, digest->hex());
}

std::string option_lines(const Words& job, const Renaming& placeholders) {
  std::string lines;
  Words macros;
  for (std::size_t i = 1; i < job.size(); ++i) {
    const std::string& word = job[i];
    if (is_one_of(word, {"-D*", "-U*"})) {
      const bool is_split = word.size() == 2 && i + 1 < job.size();
      std::string macro = is_split ? word + job[++i] : word;
      if (macro.starts_with("-D") && macro.find('=') == std::string::npos) macro += "=1";
      macros.push_back(placeholders.apply(macro));
      continue;
    }
    // Such as a list of functions for a sanitizer. A file that the compiler writes changes here,
    // which keeps its result from being stored.
    const std::size_t start = word.starts_with('-') ? word.find('=') + 1 : 0;
    const bool may_be_file = (start > 0 || !word.starts_with('-')) && job[i - 1] != "-x";
    const auto contents = may_be_file ? read_file(word.substr(start)) : std::nullopt;
    lines += contents ? fmt::format("option {}<file {}>\n", word.substr(0, start),
                                    Key::of(*contents).hex())
                      : fmt::format("option {}\n", placeholders.apply(word));
  }
  // Their order shows in the preprocessor's output, if it matters.
  std::ranges::sort(macros);
  for (const std::string& macro : macros) lines += fmt::format("option {}\n", macro);
  return lines;
}

std::string header_lines(const Preprocessed& preprocessed, const Renaming& placeholders) {
  std::string lines;
  for (const Preprocessed::Header& header : preprocessed.headers()) {
    // Those of the built-in compiler are no files, and count as a part of its program.
    const std::optional<std::string> text = read_file(header.path);
    if (!text) continue;
    const Key digest = Key::of(header.is_system ? *text : placeholders.apply(*text));
    lines += fmt::format("header {} {}\n", file_name(header.path), digest.hex());
  }
  return lines;
}

std::string source_lines(const std::string& source, const Renaming& placeholders) {
  const auto read = source == "-" ? read_file(STDIN_FILENO) : read_file(source);
  if (!read) throw Uncacheable("a source is not a regular file", source);
  const std::string text = placeholders.apply(*read);
  return text.size() > longest_quoted_source ? fmt::format("source {}\n", Key::of(text).hex())
                                             : "source\n" + text;
}

std::string debug_name_lines(const Unit& unit, const Preprocessed& preprocessed,
                             const Settings& settings) {
  const bool has_debug_information = std::ranges::any_of(
      unit.jobs, [](const Words& job) { return has(job, {"-g*", "-debug-info-kind=*"}); });
  // Relocatable device code tells sources apart by a hash of their paths.
  const bool is_relocatable_device_code =
      std::ranges::any_of(unit.jobs, [](const Words& job) { return has(job, {"--device-c"}); });
  if (!is_relocatable_device_code &&
      (!has_debug_information || (is_generated(unit.source) && !settings.debug))) {
    return {};
  }
  std::string lines = fmt::format("folder {}\n", os::parent_of(os::absolute_path("x")));
  for (const std::string& name : preprocessed.names()) lines += fmt::format("name {}\n", name);
  return lines;
}

}  // namespace

std::optional<Machine> Machine::take_from(std::string_view& identity) {
  for (const Target level : all_targets) {
    for (const bool is_native : {false, true}) {
      const Machine machine{level, is_native};
      if (!identity.starts_with(machine.line())) continue;
      identity.remove_prefix(machine.line().size());
      return machine;
    }
  }
  return std::nullopt;
}

std::string Machine::line() const {
  return fmt::format("machine {}{}\n", name_of(level), is_native ? " native" : "");
}

CompileIdentity identify(const Words& command, const Unit& unit, const Preprocessed& preprocessed,
                         const Machine& machine, const Settings& settings) {
  const Renaming placeholders = placeholders_for(unit.source);
  std::string text = machine.line() + program_line("compiler", command.front());
  for (const Words& job : unit.jobs) {
    text += program_line("program", job.front()) + option_lines(job, placeholders);
  }
  text += header_lines(preprocessed, placeholders);
  text += fmt::format("preprocessed {}\n", preprocessed.digest().hex());
  text += source_lines(unit.source, placeholders);
  return {std::move(text), debug_name_lines(unit, preprocessed, settings)};
}

}  // namespace kernkeep::inline v1::command::wrap
