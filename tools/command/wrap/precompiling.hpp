#pragma once

#include <set>

#include "command/bundle/selection.hpp"

// What `kernkeep precompile` must know of compilers' entries.
namespace kernkeep::inline v1::command::wrap {

/// Release 0.2 stored the work of kernkeep-cc as recipes. Replaces each such kernel by the entries
/// that today's kernkeep-cc makes for the commands that it may have come from. Throws Error.
void rebuild_old_recipes(Selection& selection);

/// A compiler's entry is only copied, since the rest of its input is not stored. Throws Error,
/// naming them, if some were not made for each of `targets`.
void require_entries_for(const std::set<Target>& targets, const Selection& selection);

}  // namespace kernkeep::inline v1::command::wrap
