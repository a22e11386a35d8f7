#pragma once

#include <optional>
#include <string>
#include <vector>

namespace kernkeep::inline v1::command {

/// The command line of `kernkeep reduce`, as typed. `--help` says what each part means.
struct ReduceArguments {
  using Text = std::optional<std::string>;
  using Texts = std::vector<std::string>;

  std::string operations;
  Texts files;

  Texts axes;
  bool keepdims = false;
  Texts q;
  Text ddof;
  Text min_count;
  Text fill;

  Texts slices;
  Texts casts;
  Text expression;
  Text where;
  Text weights;

  Text offsets;
  Text indices;
  Text starts;
  Text counts;
  Text labels;
  Text entry_weights;

  Text window;
  bool center = false;

  Text kind;
  Texts parameters;
  Text result_type;
  bool skip_nan = false;

  Texts outputs;
  bool print_all = false;
  Text threads;
  bool time = false;
};

/// Runs `kernkeep reduce`. Throws UsageError or Error.
void run_reduce(const ReduceArguments& arguments);

}  // namespace kernkeep::inline v1::command
