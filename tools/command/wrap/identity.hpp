#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "command/wrap/plan.hpp"
#include "command/wrap/preprocessed.hpp"
#include "kernkeep/settings.hpp"

// The identity of a compile: text, with one fact a line, so that `explain` can show what changed.
namespace kernkeep::inline v1::command::wrap {

inline constexpr std::string_view compiler_namespace = "compiler-1";

/// The CPU that an entry was compiled for.
struct Machine {
  /// With `is_native`, the level of that CPU. Otherwise the lowest of its architecture.
  Target level = Target::x86_64;
  bool is_native = false;

  /// From the first line of an identity, which it also removes from `identity`.
  static std::optional<Machine> take_from(std::string_view& identity);
  std::string line() const;
};

struct CompileIdentity {
  /// Holds no name of a generated folder or file.
  std::string portable;
  /// Lines to add, with the names that a debugger will look for. Empty without debug information,
  /// and for a generated source, whose folder is seldom there to look in.
  std::string debug_names;

  bool operator==(const CompileIdentity&) const = default;
};

/// Reads the programs, the source and its headers. Their whole texts count, beside what the
/// preprocessor kept, since warnings and debug information depend on comments and spacing.
/// Throws Uncacheable.
CompileIdentity identify(const Words& command, const Unit& unit, const Preprocessed& preprocessed,
                         const Machine& machine, const Settings& settings);

}  // namespace kernkeep::inline v1::command::wrap
