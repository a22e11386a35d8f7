#include "reduce/partial/description.hpp"

#include <fmt/ranges.h>

#include "reduce/expression/formula.hpp"
#include "reduce/ops/operations.hpp"
#include "reduce/ops/reducer_options.hpp"

namespace kernkeep::inline v1::engine {
namespace {

std::string option_text(std::string_view option, const Reducer::Scalar& value) {
  const auto text = [&]<class Number>(const Number& number) -> std::string {
    if constexpr (std::is_arithmetic_v<Number>) return fmt::format(", {} {}", option, number);
    return "";
  };
  return std::visit(text, value);
}

/// With the options that hold for it, be they its own or the list's: "var [ddof 1]".
std::string reducer_with_options(const Reducer& reducer, const Options& list_options,
                                 Detail detail) {
  const ReducerOptions options(reducer, list_options);
  const OpInfo& info = info_of(reducer);
  const bool all = detail == Detail::results;
  std::string text;
  if (all && options.ddof != 0) text += option_text("ddof", options.ddof);
  // `any` and `all` stop counting at the value that decides them, unless the count matters.
  if (all ? options.min_count != 0 : options.min_count > 1 && info.yields == Yields::truth) {
    text += option_text("min_count", options.min_count);
  }
  if (all) text += option_text("fill", options.fill) + option_text("initial", options.initial);
  if (options.dtype) text += fmt::format(", dtype {}", name_of(*options.dtype));
  if ((all || info.needs_positions) && list_options.origin != 0)
    text += option_text("origin", list_options.origin);

  std::string name(reducer.name());
  if (reducer.custom()) {
    name += fmt::format(" (source {})", options.own->digest.hex());
    for (const double parameter : options.parameters) text += option_text("parameter", parameter);
  }
  return text.empty() ? name : fmt::format("{} [{}]", name, text.substr(2));
}

/// The stored type is left out: a cast is how ranks that store different types come to agree.
std::string view_text(const View& view) {
  std::string text(name_of(view.dtype()));
  for (std::size_t i = 0; i + 1 < view.casts().size(); ++i) {
    text += fmt::format(" through {}", name_of(view.casts()[i]));
  }
  return text;
}

/// As in "x0 * x1 over (a: float32, b: int8), masked".
std::string input_text(const Input& piece) {
  const std::span<const View> views = piece.views();
  std::string text = view_text(views.front());
  if (const Formula* formula = piece.formula();
      formula && (formula->spelling != "x0" || !formula->names.empty())) {
    std::vector<std::string> operands;
    for (std::size_t i = 0; i < formula->views.size(); ++i) {
      const std::string name = formula->names.empty() ? "" : formula->names[i] + ": ";
      operands.push_back(name + view_text(views[i]));
    }
    text = fmt::format("{} over ({})", formula->spelling, fmt::join(operands, ", "));
  }
  if (piece.has_mask()) text += ", masked";
  if (piece.has_weights()) text += ", weighted by " + view_text(views.back());
  return text;
}

}  // namespace

std::string describe(std::span<const Reducer> reducers, const Options& options, const Input& input,
                     Detail detail) {
  std::vector<std::string> names;
  for (const Reducer& reducer : reducers)
    names.push_back(reducer_with_options(reducer, options, detail));
  return fmt::format("{} of {}", fmt::join(names, ", "), input_text(input));
}

}  // namespace kernkeep::inline v1::engine
