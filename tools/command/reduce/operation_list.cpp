#include "command/reduce/operation_list.hpp"

#include <fmt/core.h>

#include <filesystem>
#include <set>

#include "cachekey/spelling.hpp"
#include "command/cli/notation.hpp"
#include "reduce/ops/operations.hpp"

namespace kernkeep::inline v1::command {
namespace {

/// Options are taken from the end, because the name of a file may have a colon too.
ListedOperation parse_operation(const std::string& typed) {
  if (typed.ends_with(".npy")) throw UsageError("the operation comes first, then the file");
  ListedOperation operation{typed, typed};
  std::error_code absent;
  while (!operation.is_path() || !std::filesystem::exists(operation.name, absent)) {
    const std::size_t colon = operation.name.find_last_of(":/");
    if (colon == std::string::npos || operation.name[colon] == '/') break;
    operation.options.insert(operation.options.begin(), operation.name.substr(colon + 1));
    operation.name.resize(colon);
  }
  return operation;
}

}  // namespace

Reducer ListedOperation::with_options(Reducer reducer) const {
  constexpr std::string_view keys[] = {"q", "method", "param", "ddof", "min-count", "fill"};
  const std::string subject = shown(typed);
  std::vector<double> q;
  std::vector<double> parameters;
  std::set<std::string_view> seen;
  for (const std::string& option : options) {
    const std::vector<std::string_view> sides = split(option, '=');
    if (sides.size() != 2) throw expected("NAME=VALUE after a colon", option, subject);
    const std::string_view key =
        as_usage([&] { return keys[choose_name(sides[0], keys, "option")]; });
    const auto require = [&](bool takes_it) {
      if (!takes_it) throw UsageError(fmt::format("{} takes no {}", shown(name), key));
    };
    if (key == "q") {
      require(engine::takes_q(reducer));
      q.push_back(parse_real(sides[1], subject));
    } else if (key == "param") {
      require(reducer.custom() != nullptr);
      parameters.push_back(parse_real(sides[1], subject));
    } else if (!seen.insert(key).second) {
      throw UsageError(fmt::format("{}: {} is given twice", subject, key));
    } else if (key == "method") {
      require(engine::takes_q(reducer));
      reducer = reducer.with_method(as_usage([&] { return parse_quantile_method(sides[1]); }));
    } else if (key == "ddof") {
      require(engine::info_of(reducer).takes_ddof);
      reducer = reducer.with_ddof(parse_real(sides[1], subject));
    } else if (key == "min-count") {
      reducer = reducer.with_min_count(parse_integer(sides[1], subject));
    } else {
      reducer = reducer.with_fill(parse_scalar(sides[1], subject));
    }
  }
  if (!q.empty()) reducer = reducer.with_q(q.size() == 1 ? Quantiles(q.front()) : Quantiles(q));
  return parameters.empty() ? reducer : reducer.with_parameters(parameters);
}

std::vector<ListedOperation> parse_operation_list(const std::string& text) {
  std::vector<ListedOperation> operations;
  for (const std::string& item : parse_list({text}, "OPERATIONS").items) {
    if (!operations.empty() && !operations.back().options.empty() &&
        item.find_first_not_of("0123456789.+-e") == std::string::npos) {
      throw UsageError("commas part the operations; for a list, repeat the name: q=0.1:q=0.9");
    }
    operations.push_back(parse_operation(item));
  }
  return operations;
}

}  // namespace kernkeep::inline v1::command
