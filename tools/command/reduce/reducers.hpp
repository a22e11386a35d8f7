#pragma once

#include <vector>

#include "command/reduce/reduce.hpp"
#include "kernkeep/reduce.hpp"

namespace kernkeep::inline v1::command {

/// The same text, and so the same key, however an editor saved it. Throws Error.
std::string read_reducer_source(const std::string& path);
/// "mergeable" or "gathered". Throws Error.
CustomReducer::Kind parse_kind(std::string_view name);

/// The options that the command line gives, less the groups. Throws UsageError.
Options parse_options(const ReduceArguments& arguments);

/// The operations that it names, with the source of any custom one read from its file. Throws
/// UsageError, or Error for a file that cannot be read.
std::vector<Reducer> parse_reducers(const ReduceArguments& arguments, const Options& options);

/// Gives each reducer from a file the kind, unless that was typed, and the number of parameters
/// that the compiler finds in it for values of `type`. Throws Error.
void probe_reducers(std::vector<Reducer>& reducers, const ReduceArguments& arguments, DType type,
                    const Settings& settings);

}  // namespace kernkeep::inline v1::command
