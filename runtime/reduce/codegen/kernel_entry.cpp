#include "reduce/codegen/kernel_entry.hpp"

#include <fmt/core.h>

#include "resolve/manifest_entry.hpp"

namespace kernkeep::inline v1::engine {
namespace {

using resolve::toml_string;

std::string reducer_text(const Reducer& reducer) {
  const CustomReducer* const custom = reducer.custom();
  if (!custom) return toml_string(reducer.name());
  return fmt::format(R"({{name = {}, kind = "{}", result = "{}", skip_nan = {}, source = {}}})",
                     toml_string(custom->name), reducer.mergeable() ? "mergeable" : "gathered",
                     name_of(custom->result), custom->skip_nan, toml_string(custom->source));
}

std::string type_text(const ViewType& view) {
  std::string text = view.order == std::endian::native ? "" : "big-endian ";
  text += name_of(view.stored);
  for (const DType type : view.casts) text.append(" as ").append(name_of(type));
  return toml_string(text);
}

}  // namespace

std::string kernel_entry(const Pass& pass) {
  const std::vector<Reducer> reducers = pass.compiled();
  std::string ops;
  for (const Reducer& reducer : reducers) ops += (ops.empty() ? "" : ", ") + reducer_text(reducer);
  std::string entry =
      fmt::format("[[reduction]]\nops = [{}]\n", reducers.size() > 1 ? "[" + ops + "]" : ops);

  const InputType& values = pass.values;
  const ViewType* view = values.views.data();
  if (values.formula) {
    entry += fmt::format("expression = {}\n", toml_string(values.formula->spelling));
    for (std::size_t i = 0; i < values.formula->views.size(); ++i) {
      entry += fmt::format("views.x{} = {}\n", i, type_text(*view++));
    }
  } else {
    entry += fmt::format("dtypes = [{}]\n", type_text(*view++));
  }
  if (values.has_mask) entry += fmt::format("mask = {}\n", type_text(*view++));
  if (values.has_weights) {
    entry +=
        fmt::format("{}weights = {}\n", values.weights_by_entry ? "entry_" : "", type_text(*view));
  }
  if (pass.windows) entry += "domains = [\"windows\"]\n";
  return entry;
}

}  // namespace kernkeep::inline v1::engine
