#include "command/wrap/identity.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <map>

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

/// The digest of the file that `word`, or what follows a '=' in it, may name: a list of functions
/// for a sanitizer, say. A file that the compiler writes changes here, so no result is stored.
std::optional<std::string> with_file_contents(const std::string& word) {
  const bool is_option = word.starts_with('-');
  for (std::size_t start = is_option ? word.find('=') + 1 : 0; start > 0 || !is_option;) {
    if (const auto contents = read_file(word.substr(start))) {
      return fmt::format("{}{} <file {}>", word.substr(0, start), file_name(word.substr(start)),
                         Key::of(*contents).hex());
    }
    start = word.find('=', start) + 1;
    if (start == 0) break;
  }
  return std::nullopt;
}

std::string option_lines(const Words& job, const Renaming& placeholders) {
  std::string lines;
  // Only the order of those for one name matters.
  std::multimap<std::string, std::string> macros;
  for (std::size_t i = 1; i < job.size(); ++i) {
    const std::string& word = job[i];
    if (is_one_of(word, {"-D*", "-U*"})) {
      const bool is_split = word.size() == 2 && i + 1 < job.size();
      std::string macro = is_split ? word + job[++i] : word;
      if (macro.starts_with("-D") && macro.find('=') == std::string::npos) macro += "=1";
      macros.emplace(macro.substr(2, macro.find_first_of("=( ") - 2), placeholders.apply(macro));
      continue;
    }
    const auto with_contents = job[i - 1] == "-x" ? std::nullopt : with_file_contents(word);
    lines += fmt::format("option {}\n", with_contents.value_or(placeholders.apply(word)));
  }
  for (const auto& [name, macro] : macros) lines += fmt::format("option {}\n", macro);
  return lines;
}

/// A hit repeats the compile's warnings, so those of the preprocessor must be the same.
std::string message_lines(const Preprocessed& preprocessed, const Renaming& placeholders) {
  if (preprocessed.messages().empty()) return {};
  Renaming numbers;
  for (std::size_t i = 0; i < preprocessed.names().size(); ++i) {
    numbers.add(preprocessed.names()[i], fmt::format("<file {}>", i));
  }
  std::string lines;
  for (const std::string& line :
       pieces_of(placeholders.apply(numbers.apply(preprocessed.messages())), '\n')) {
    lines += fmt::format("message {}\n", line);
  }
  return lines;
}

std::string header_lines(const Preprocessed& preprocessed, const Renaming& placeholders) {
  std::string lines;
  for (const Preprocessed::Header& header : preprocessed.headers()) {
    // Those of the built-in compiler are no files, and count as a part of its program.
    const std::optional<std::string> text = read_file(header.path);
    if (is_stream(header.path)) throw Uncacheable("it reads a pipe", header.path);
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

bool has_option(const Unit& unit, std::initializer_list<std::string_view> patterns) {
  return std::ranges::any_of(unit.jobs, [&](const Words& job) { return has(job, patterns); });
}

std::string name_lines(const Preprocessed& preprocessed) {
  std::string lines = fmt::format("folder {}\n", os::parent_of(os::absolute_path("x")));
  for (const std::string& name : preprocessed.names()) lines += fmt::format("name {}\n", name);
  return lines;
}

/// Relocatable device code tells sources apart by a hash of their paths, and a list can pick out
/// sources by their names.
bool names_shape_the_code(const Unit& unit) {
  return has_option(unit, {"--device-c", "-fsanitize-ignorelist=*", "-fxray-attr-list=*",
                           "-fsanitize-coverage-allowlist=*", "-fsanitize-coverage-ignorelist=*",
                           "-finstrument-functions-exclude-file-list=*"});
}

bool is_for_a_debugger(const Unit& unit, const Settings& settings) {
  return has_option(unit, {"-g*", "-debug-info-kind=*"}) &&
         (settings.debug || !is_generated(unit.source));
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
  text += header_lines(preprocessed, placeholders) + message_lines(preprocessed, placeholders);
  // The digest covers these too, but `explain` could not show them.
  for (const std::size_t file : preprocessed.in_other_code()) {
    text += fmt::format("__FILE__ is {}\n", preprocessed.names()[file]);
  }
  if (names_shape_the_code(unit)) text += name_lines(preprocessed);
  text += fmt::format("preprocessed {}\n", preprocessed.digest().hex());
  text += source_lines(unit.source, placeholders);
  return {std::move(text), is_for_a_debugger(unit, settings) ? name_lines(preprocessed) : ""};
}

}  // namespace kernkeep::inline v1::command::wrap
