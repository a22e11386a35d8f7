#pragma once

#include <vector>

#include "command/reduce/reduce.hpp"
#include "kernkeep/reduce.hpp"

namespace kernkeep::inline v1::command {

/// The same text, and so the same key, however an editor saved it. Throws Error.
std::string read_reducer_source(const std::string& path);
/// A reducer is mergeable if it has a `State`.
CustomReducer::Kind reducer_kind(std::string_view source);

/// The options that the command line gives, less the groups. Throws UsageError.
Options parse_options(const ReduceArguments& arguments);

/// The operations that it names, with the source of any custom one read from its file. Throws
/// UsageError, or Error for a file that cannot be read.
std::vector<Reducer> parse_reducers(const ReduceArguments& arguments, const Options& options);

}  // namespace kernkeep::inline v1::command
