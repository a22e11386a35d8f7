#pragma once

#include <set>

#include "command/bundle/selection.hpp"
#include "resolve/includes.hpp"

// What `kernkeep precompile` must know of compilers' entries, and of earlier releases' recipes.
namespace kernkeep::inline v1::command::wrap {

/// Releases up to 0.2 gave a recipe the headers whose `#include` was switched off too. Whether one
/// of theirs may have its headers from `add_includes`.
bool may_have_old_includes(const Recipe& recipe);
/// What today's `add_includes` makes of such a recipe, given its headers as one directory.
Recipe with_includes_followed(Recipe old, resolve::IncludeRecords& records);

/// Release 0.2 stored the work of kernkeep-cc as recipes. Replaces each such kernel by the entries
/// that today's kernkeep-cc makes for the commands that it may have come from. Throws Error.
void rebuild_old_recipes(Selection& selection);

/// A compiler's entry is only copied, since the rest of its input is not stored. Throws Error,
/// naming them, if some were not made for each of `targets`.
void require_entries_for(const std::set<Target>& targets, const Selection& selection);

}  // namespace kernkeep::inline v1::command::wrap
