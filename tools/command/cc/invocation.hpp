#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "kernkeep/recipe.hpp"

namespace kernkeep::inline v1::command::cc {

/// What `-M` and its relatives ask for.
struct MakeRule {
  bool wanted = false;
  bool with_system_headers = true;
  bool with_empty_rules = false;
  std::string file{};
  std::vector<std::string> targets{};
};

/// A C compiler's command line, sorted by what each word is for.
struct Invocation {
  /// Where the work stops. Of several, the earliest wins.
  enum class Goal : std::uint8_t { make_rule, object, shared_object, program };

  Goal goal = Goal::program;
  /// `--version` or the like, which is answered in place of any work.
  std::string question{};
  /// Sources and objects.
  std::vector<std::string> inputs{};
  /// From the `-x` before the first input.
  std::optional<Language> language{};
  std::string output{};
  MakeRule rule{};

  std::map<std::string, std::string> defines{};
  std::vector<std::string> include_directories{};
  std::vector<std::string> system_include_directories{};
  /// Whether /usr/include and the like are searched.
  bool installed_headers = true;
  /// In the spelling of a Recipe, which may yet refuse them.
  std::vector<std::string> options{};
  /// Those that choose the instruction set.
  std::vector<std::string> machine_options{};

  /// Each is what follows `-l`.
  std::vector<std::string> libraries{};
  std::vector<std::string> library_directories{};
  std::vector<std::string> run_path{};
};

/// Throws UsageError, which names the word that is wrong or cannot be obeyed.
Invocation parse_invocation(std::span<const std::string> words);

}  // namespace kernkeep::inline v1::command::cc
