#include "command/reduce/reducers.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <limits>

#include "cachekey/spelling.hpp"
#include "command/cli/failure.hpp"
#include "command/cli/file.hpp"
#include "command/cli/notation.hpp"
#include "command/reduce/reducer_probe.hpp"
#include "reduce/array/types.hpp"

namespace kernkeep::inline v1::command {
namespace {

constexpr std::size_t longest_source = 1 << 20;

std::int64_t parse_count(const std::string& text, std::string_view option, std::int64_t most) {
  const std::int64_t count = parse_integer(text, option);
  if (count < 0 || count > most) {
    throw UsageError(fmt::format("{}: expected 0 to {}, not {}", option, most, count));
  }
  return count;
}

std::vector<double> reals(const List& list, std::string_view option) {
  std::vector<double> values;
  values.reserve(list.items.size());
  for (const std::string& item : list.items) values.push_back(parse_real(item, option));
  return values;
}

std::optional<Windows> parse_windows(const ReduceArguments& arguments) {
  constexpr std::string_view all[] = {"all"};
  const bool has_size = arguments.window && !find_name(*arguments.window, all);
  if (arguments.center && !has_size) throw UsageError("--center needs a --window of some size");
  if (!has_size) return arguments.window ? std::optional(Windows()) : std::nullopt;
  const std::int64_t size = parse_integer(*arguments.window, "--window");
  return as_usage([&] { return arguments.center ? Windows::centered(size) : Windows(size); });
}

Reducer custom_reducer(const std::string& path, CustomReducer custom) {
  return concerning(shown(path), [&] {
    custom.name = std::filesystem::path(path).stem();
    custom.source = read_reducer_source(path);
    return Reducer(std::move(custom));
  });
}

}  // namespace

std::string read_reducer_source(const std::string& path) {
  const std::string source = InputFile(path).read(longest_source + 1);
  if (source.find('\0') != std::string::npos) {
    throw Error(ErrorCode::io, "not C++ source in UTF-8, as the file of a reducer must be");
  }
  if (source.size() > longest_source) throw Error(ErrorCode::io, "a reducer may be at most 1 MiB");
  return plain_text(source);
}

CustomReducer::Kind parse_kind(std::string_view name) {
  constexpr std::string_view names[] = {"mergeable", "gathered"};
  return choose_name(name, names, "kind") == 0 ? CustomReducer::Kind::mergeable
                                               : CustomReducer::Kind::gathered;
}

Options parse_options(const ReduceArguments& arguments) {
  Options options{.keepdims = arguments.keepdims};
  if (!arguments.axes.empty()) {
    Dims& axes = options.axes.emplace();
    for (const std::string& item : parse_list(arguments.axes, "--axis").items) {
      as_usage([&] { axes.push_back(parse_integer(item, "--axis")); });
    }
  }
  if (const List q = parse_list(arguments.q, "--q"); q.explicit_list) {
    options.q = reals(q, "--q");
  } else if (!q.items.empty()) {
    options.q = parse_real(q.items.front(), "--q");
  }
  if (arguments.ddof) options.ddof = parse_real(*arguments.ddof, "--ddof");
  if (arguments.min_count) {
    options.min_count = parse_count(*arguments.min_count, "--min-count", INT64_MAX);
  }
  if (arguments.fill) options.fill = parse_scalar(*arguments.fill, "--fill");
  options.parameters = reals(parse_list(arguments.parameters, "--param"), "--param");
  if (arguments.threads) {
    options.execution.threads = static_cast<int>(
        parse_count(*arguments.threads, "--threads", std::numeric_limits<int>::max()));
  }
  return options;
}

ListedReducers::ListedReducers(const ReduceArguments& arguments, const Options& options)
    : listed_(parse_operation_list(arguments.operations)),
      kind_is_given_(arguments.kind.has_value()),
      windows_(parse_windows(arguments)) {
  CustomReducer custom{.skip_nan = arguments.skip_nan};
  if (arguments.kind) custom.kind = as_usage([&] { return parse_kind(*arguments.kind); });
  if (arguments.result_type) {
    custom.result =
        as_usage([&] { return engine::parse_unambiguous_dtype(*arguments.result_type); });
  }

  for (const ListedOperation& operation : listed_) {
    const std::string& name = operation.name;
    reducers_.push_back(with_options(
        operation, operation.is_path() ? custom_reducer(name, custom)
                                       : Reducer(as_usage([&] { return parse_op(name); }))));
  }
  if ((arguments.kind || arguments.skip_nan || arguments.result_type ||
       !options.parameters.empty()) &&
      std::ranges::none_of(reducers_, &Reducer::custom)) {
    throw UsageError(
        "--kind, --param, --result-type and --skip-nan are for a reducer from a file; built-in "
        "operations "
        "skip NaN under names such as nanmean");
  }
}

Reducer ListedReducers::with_options(const ListedOperation& operation,
                                     const Reducer& reducer) const {
  return operation.with_options(windows_ ? reducer.with_windows(*windows_) : reducer);
}

std::string ListedReducers::label(std::size_t position) const {
  const ListedOperation& operation = listed_[position];
  return escaped(std::string(reducers_[position].name()) +
                 operation.typed.substr(operation.name.size()));
}

void ListedReducers::probe(DType type, const Settings& settings) {
  for (std::size_t i = 0; i < reducers_.size(); ++i) {
    if (!reducers_[i].custom()) continue;
    CustomReducer custom = *reducers_[i].custom();
    try {
      const ReducerProbe found(custom, type, settings);
      if (!kind_is_given_) custom.kind = found.kind();
      custom.parameters = found.parameters(custom.kind);
    } catch (const Error& error) {
      // The kernel itself may still be cached. If it is not, its own error says more.
      if (kind_is_given_) continue;
      if (error.code() != ErrorCode::not_cached) throw;
      throw Error(
          error.code(),
          fmt::format(
              "reducer {} is in no cache for {}, and cannot be compiled here; "
              "list its file in a manifest, bring an earlier release's bundle up to date with "
              "`kernkeep precompile OLD.kkb -o NEW.kkb`, or give --kind to learn more",
              quote(custom.name), name_of(type)));
    }
    reducers_[i] = with_options(listed_[i], std::move(custom));
  }
}

}  // namespace kernkeep::inline v1::command
