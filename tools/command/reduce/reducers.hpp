#pragma once

#include <optional>
#include <vector>

#include "command/reduce/operation_list.hpp"
#include "command/reduce/reduce.hpp"
#include "kernkeep/reduce.hpp"

namespace kernkeep::inline v1::command {

/// The same text, and so the same key, however an editor saved it. Throws Error.
std::string read_reducer_source(const std::string& path);
/// "mergeable" or "gathered". Throws Error.
CustomReducer::Kind parse_kind(std::string_view name);

/// The options that the command line gives, less the groups. Throws UsageError.
Options parse_options(const ReduceArguments& arguments);

/// The operations of the list, with the source of any custom one read from its file.
class ListedReducers {
 public:
  /// Throws UsageError, or Error for a file that cannot be read.
  ListedReducers(const ReduceArguments& arguments, const Options& options);

  /// Gives each reducer from a file the kind, unless that was typed, and the number of parameters
  /// that the compiler finds in it for values of `type`. Throws Error.
  void probe(DType type, const Settings& settings);

  const std::vector<Reducer>& all() const noexcept { return reducers_; }
  /// Its name, and its own options as they were typed.
  std::string label(std::size_t position) const;

 private:
  Reducer with_options(const ListedOperation& operation, const Reducer& reducer) const;

  std::vector<ListedOperation> listed_;
  std::vector<Reducer> reducers_;
  bool kind_is_given_;
  std::optional<Windows> windows_;
};

}  // namespace kernkeep::inline v1::command
