#include "command/bundle/depfile.hpp"

#include <fmt/core.h>
#include <glob.h>

#include <filesystem>

#include "cachekey/text.hpp"
#include "command/cli/failure.hpp"

// Make and Ninja agree on four escapes only: for a blank, '#', ':' and '$'. A path that Make would
// misread is refused, since the price would be a stale bundle.
namespace kernkeep::inline v1::command {
namespace {

/// On the left of a rule, Make takes these for an assignment and for a pattern.
constexpr std::string_view not_in_targets = "=%";

[[noreturn]] void refuse(const std::string& path, std::string_view reason) {
  throw bad_input("Make would misread {}, because {}", shown(path), reason);
}

/// Make expands wildcards, and keeps a name as it is only if nothing matches.
bool stands_for_other_files(const std::string& path) {
  if (path.find('[') == std::string::npos) return false;  // '*' and '?' match themselves.
  glob_t found{};
  // NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread runs yet.
  const bool matches = ::glob(path.c_str(), GLOB_NOSORT, nullptr, &found) == 0;
  ::globfree(&found);
  return matches;
}

}  // namespace

std::string rule_word(const std::string& path) {
  if (escaped(path) != path) refuse(path, "it has a control character");
  if (const std::size_t at = path.find_first_of("\\;|"); at != std::string::npos) {
    refuse(path, "it has " + quote(path.substr(at, 1)));
  }
  if (path.starts_with('~') || path.starts_with("./~")) refuse(path, "it starts with '~'");
  if (path.find_last_of("):& ") == path.size() - 1) {
    refuse(path, "it ends with " + quote(path.substr(path.size() - 1)));
  }
  if (stands_for_other_files(path)) refuse(path, "as a wildcard it matches another file");
  std::string word;
  for (const char c : path) {
    if (c == ' ' || c == '#' || c == ':') word += '\\';
    if (c == '$') word += '$';
    word += c;
  }
  return word;
}

std::string dependency_rule(const std::string& output, const std::set<std::string>& files) {
  if (const std::size_t at = output.find_first_of(not_in_targets); at != std::string::npos) {
    refuse(output, fmt::format("it has '{}'; give -o a relative path without one", output[at]));
  }
  const bool absolute = std::filesystem::path(output).is_absolute();
  std::string inputs;
  std::string empty_rules;  // So that a file which is no longer used may be deleted.
  for (const std::string& file : files) {
    const std::string word = rule_word(absolute ? std::filesystem::absolute(file).string() : file);
    // An '=' in the first input would make the rule an assignment. So the shell goes before it,
    // which every build tool needs anyway.
    if (inputs.empty() && word.find('=') != std::string::npos) inputs = " /bin/sh";
    inputs += " \\\n  " + word;
    if (word.find_first_of(not_in_targets) == std::string::npos) empty_rules += word + ":\n";
  }
  return fmt::format("{}:{}\n{}", rule_word(output), inputs, empty_rules);
}

}  // namespace kernkeep::inline v1::command
