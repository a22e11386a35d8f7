#pragma once

#include <optional>
#include <string>

#include "kernkeep/recipe.hpp"
#include "kernkeep/reducer.hpp"
#include "kernkeep/settings.hpp"

// A reducer's file does not say what kind it is, or how many parameters it reads. The compiler
// tells both through a probe: a tiny kernel that is cached and bundled like any other, and never
// run.
namespace kernkeep::inline v1::command {

/// The probe of `reducer` for values of `type`. Only its name and its source matter.
Recipe probe_recipe(const CustomReducer& reducer, DType type);

bool is_probe(const Recipe& recipe);

class ReducerProbe {
 public:
  /// Finds or compiles the probe. Throws Error if it can do neither.
  ReducerProbe(const CustomReducer& reducer, DType type, const Settings& settings);

  /// Mergeable if it is both. Throws Error if it is neither.
  CustomReducer::Kind kind() const;
  /// One more than the highest index that it reads, or 1 if only a run can tell the indices.
  int parameters(CustomReducer::Kind kind) const;

 private:
  bool has_marker(CustomReducer::Kind kind, std::string_view what) const;

  std::string name_;
  std::string object_;
};

}  // namespace kernkeep::inline v1::command
