#pragma once

#include <string>

#include "command/wrap/identity.hpp"
#include "command/wrap/result.hpp"
#include "kernkeep/store.hpp"

namespace kernkeep::inline v1::command::wrap {

/// The compiler has failed. Running the user's own command then gives its errors and its status.
class CompilerFailed : public std::exception {};

/// One source's object, from the store or else from the compiler.
class CachedCompile {
 public:
  /// Runs the preprocessor. The arguments must outlive it. Throws Uncacheable or CompilerFailed.
  CachedCompile(const Words& command, const Unit& unit, const Machine& machine,
                const Settings& settings);

  /// With diagnostics that name this command's files. Throws as above, and Error for a miss when
  /// compiling is off.
  Result get(const Store& store) const;

 private:
  std::optional<Result> peek(const Store& store, const std::string& identity) const;
  Result find_or_compile(const Store& store, const std::string& identity) const;
  Result compile() const;
  /// The lines by which `first` does not suit this compile. None if it does.
  std::string unmet_conditions(const Result& first) const;

  const Words* command_;
  const Unit* unit_;
  Machine machine_;
  const Settings* settings_;
  Words outputs_;
  Preprocessed preprocessed_;
  CompileIdentity identity_;
};

}  // namespace kernkeep::inline v1::command::wrap
