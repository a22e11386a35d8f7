#include "command/reduce/reducers.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <filesystem>
#include <limits>

#include "command/cli/failure.hpp"
#include "command/cli/file.hpp"
#include "command/cli/notation.hpp"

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

/// The words and the signs of `source`, outside its comments.
std::vector<std::string_view> tokens_of(std::string_view source) {
  const auto in_word = [](char c) { return c == '_' || std::isalnum(c & 0xff) != 0; };
  std::vector<std::string_view> tokens;
  while (!source.empty()) {
    std::size_t length = 1;
    if (source.starts_with("//")) {
      length = source.find('\n');
    } else if (source.starts_with("/*")) {
      length = std::min(source.find("*/", 2), source.size()) + 2;
    } else if (std::isspace(source.front() & 0xff) == 0) {
      if (in_word(source.front())) {
        length = std::ranges::find_if_not(source, in_word) - source.begin();
      }
      tokens.push_back(source.substr(0, length));
    }
    source.remove_prefix(std::min(length, source.size()));
  }
  return tokens;
}

/// One more than the highest `p[N]` in `source`, since a file has no other way to say how many
/// parameters it reads. An array or a member of its own that is named `p` does not count.
int parameters_read(std::string_view source) {
  const std::vector<std::string_view> tokens = tokens_of(source);
  constexpr std::array<std::string_view, 3> last_argument{"*", "p", ")"};
  if (std::ranges::search(tokens, last_argument).empty()) return 0;
  int count = 0;
  for (std::size_t i = 1; i + 2 < tokens.size(); ++i) {
    if (tokens[i] != "p" || tokens[i + 1] != "[") continue;
    if (tokens[i - 1] == "." || tokens[i - 1] == "double") continue;
    const std::string number(tokens[i + 2]);
    std::uint16_t index = 0;
    if (std::from_chars(number.data(), number.data() + number.size(), index).ec == std::errc{}) {
      count = std::max(count, index + 1);
    }
  }
  return count;
}

Reducer custom_reducer(const std::string& path, CustomReducer custom) {
  return concerning(shown(path), [&] {
    custom.name = std::filesystem::path(path).stem();
    custom.source = read_reducer_source(path);
    custom.kind = reducer_kind(custom.source);
    custom.parameters = parameters_read(custom.source);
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

CustomReducer::Kind reducer_kind(std::string_view source) {
  const bool has_state = std::ranges::count(tokens_of(source), "State") != 0;
  return has_state ? CustomReducer::Kind::mergeable : CustomReducer::Kind::gathered;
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

std::vector<Reducer> parse_reducers(const ReduceArguments& arguments, const Options& options) {
  CustomReducer custom{.skip_nan = arguments.skip_nan};
  if (arguments.result_type) {
    custom.result = as_usage([&] { return parse_dtype(*arguments.result_type); });
  }

  std::vector<Reducer> reducers;
  for (const std::string& name : parse_list({arguments.operations}, "OPERATIONS").items) {
    if (name.ends_with(".npy")) throw UsageError("the operation comes first, then the file");
    const bool is_path = name.find_first_of("./") != std::string::npos;
    reducers.push_back(is_path ? custom_reducer(name, custom)
                               : Reducer(as_usage([&] { return parse_op(name); })));
  }
  if ((arguments.skip_nan || arguments.result_type || !options.parameters.empty()) &&
      std::ranges::none_of(reducers, &Reducer::custom)) {
    throw UsageError(
        "--param, --result-type and --skip-nan are for a reducer from a file; built-in operations "
        "skip NaN under names such as nanmean");
  }
  return reducers;
}

}  // namespace kernkeep::inline v1::command
