#include "command/cli/subcommands.hpp"

#include <utility>

#include "command/reduce/reduce.hpp"
#include "reduce/ops/operations.hpp"

namespace kernkeep::inline v1::command {
namespace {

std::string operation_names() {
  constexpr std::size_t width = 80;
  std::string lines;
  std::string line = " ";
  for (const engine::OpInfo& operation : engine::operations()) {
    if (line.size() + operation.name.size() >= width) lines += std::exchange(line, " ") + '\n';
    line.append(" ").append(operation.name);
  }
  return lines + line;
}

}  // namespace

void declare_reduce(Subcommand& command) {
  ReduceArguments& a = command.runs(run_reduce);
  command.operand("OPERATIONS", a.operations, "One, or several with commas; see below");
  command.operands("FILE", a.files, 1, "A .npy file, or - for standard input");

  command.heading("Reduction");
  command.values("--axis", "N,...", a.axes,
                 "Axes to reduce (default: all; groups and windows: the last)");
  command.flag("--keepdims", a.keepdims, "Keep reduced axes, with length 1");
  command.values("--q", "Q,...", a.q, "For quantile (0 to 1) and percentile (0 to 100)");
  command.value("--ddof", "D", a.ddof, "var and std divide by the count less D (default: 0)");
  command.value("--min-count", "N", a.min_count, "A result from fewer values is missing");
  command.value("--fill", "VALUE", a.fill, "What a missing or empty result is given");
  command.value("--threads", "N", a.threads, "The most threads to use");

  command.heading("Values");
  command.values("--slice", "INDEX", a.slices, "Part of the array, as in Python: '0, ..., ::2'");
  command.values("--as", "TYPE", a.casts, "Convert each value as it is read, as in --as float64");
  command.value("--expr", "FORMULA", a.expression,
                "Reduce a formula over files given as NAME=FILE");
  command.value("--where", "FILE", a.where, "Only the values where this mask is true");
  command.value("--weights", "FILE", a.weights, "Weights for sum, mean, var and std");

  command.heading("Groups, each reduced to one result along the axis");
  command.value("--offsets", "FILE", a.offsets, "Group g is indices[offsets[g]:offsets[g + 1]]");
  command.value("--indices", "FILE", a.indices, "Positions on the axis (default: 0, 1, 2, ...)");
  command.value("--starts", "FILE", a.starts, "Group g is indices[starts[g]:][:counts[g]]");
  command.value("--counts", "FILE", a.counts, "Goes with --starts");
  command.value("--labels", "FILE", a.labels,
                "Position i is in group labels[i]; negative for none.\n"
                "Labels of several axes group as many");
  command.value("--entry-weights", "FILE", a.entry_weights, "A weight for each of --indices");

  command.heading("Windows, one at each position of the axis");
  command.value("--window", "N", a.window, "Each value and those before it: N in all, or 'all'");
  command.flag("--center", a.center, "Each window lies around its position");

  command.heading("A reducer from a file");
  command.value("--kind", "KIND", a.kind, "mergeable or gathered (default: what it defines)");
  command.values("--param", "P,...", a.parameters, "Its run-time parameters p[0], p[1], ...");
  command.value("--result-type", "TYPE", a.result_type,
                "The type of its result (default: float64)");
  command.flag("--skip-nan", a.skip_nan, "Leave NaN out of its values");

  command.heading("Output");
  command.values("-o,--output", "FILE", a.outputs,
                 "Write .npy instead of printing; - is standard output.\n"
                 "Several results are stacked, or take an -o each");
  command.flag("--all", a.print_all, "Print every value of a large result");
  command.flag("--time", a.time, "Show on standard error where the time went");

  command.footer("Operations, which skip NaN if they have nan in their names:\n" +
                 operation_names() +
                 R"(
  the path of a C++ file, such as rms.cpp, for a reducer of your own
Each may have its own q, method, ddof, min-count, fill or param:
  std:ddof=1,quantile:q=0.1:q=0.9:method=hazen

Examples:
  kernkeep reduce mean field.npy --axis 0 -o out.npy
  kernkeep reduce percentile field.npy --q 90 --offsets offsets.npy --indices indices.npy
  kernkeep reduce nanmedian field.npy --axis 0 --window 31 --center -o smooth.npy
  kernkeep reduce mean,std field.npy --slice '::2,1::3' --as float64 --ddof 1
  kernkeep reduce mean x=model.npy y=observed.npy --expr '(x - y) * (x - y)')");
}

}  // namespace kernkeep::inline v1::command
