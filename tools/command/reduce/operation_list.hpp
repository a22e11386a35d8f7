#pragma once

#include <string>
#include <vector>

#include "kernkeep/reducer.hpp"

// The first argument of `kernkeep reduce`, such as "mean,std:ddof=1,rms.cpp:param=2".
namespace kernkeep::inline v1::command {

struct ListedOperation {
  std::string typed;
  /// The name of an operation, or the path of a reducer's file.
  std::string name;
  /// Each of the form NAME=VALUE.
  std::vector<std::string> options{};

  bool is_path() const { return name.find_first_of("./") != std::string::npos; }

  /// `reducer` with those options as its own. Throws UsageError.
  Reducer with_options(Reducer reducer) const;
};

/// Throws UsageError.
std::vector<ListedOperation> parse_operation_list(const std::string& text);

}  // namespace kernkeep::inline v1::command
