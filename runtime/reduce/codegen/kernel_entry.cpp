#include "reduce/codegen/kernel_entry.hpp"

#include <fmt/core.h>

#include "reduce/expression/formula.hpp"
#include "reduce/ops/operations.hpp"
#include "resolve/manifest_entry.hpp"

namespace kernkeep::inline v1::engine {
namespace {

using resolve::toml_string;

std::string reducer_text(const Reducer& reducer) {
  // Percentiles and quantiles share their kernels.
  if (takes_q(reducer)) return skips_nan(reducer) ? R"("nanquantile")" : R"("quantile")";
  const CustomReducer* const custom = reducer.custom();
  if (!custom) return toml_string(reducer.name());
  return fmt::format(R"({{name = {}, kind = "{}", result = "{}", skip_nan = {}, source = {}}})",
                     toml_string(custom->name), reducer.mergeable() ? "mergeable" : "gathered",
                     name_of(custom->result), custom->skip_nan, toml_string(custom->source));
}

std::string type_text(const View& view) {
  std::string text = view.byte_order() == std::endian::native ? "" : "big-endian ";
  text += name_of(view.stored_dtype());
  for (const DType type : view.casts()) text.append(" as ").append(name_of(type));
  return toml_string(text);
}

}  // namespace

std::string kernel_entry(const Pass& pass, const Input& input) {
  std::string ops = reducer_text(pass[0]);
  for (std::size_t slot = 1; slot < pass.size(); ++slot) ops += ", " + reducer_text(pass[slot]);
  std::string entry =
      fmt::format("[[reduction]]\nops = [{}]\n", pass.size() > 1 ? "[" + ops + "]" : ops);

  const View* view = input.views().data();
  if (const Formula* const formula = input.formula()) {
    entry += fmt::format("expression = {}\n", toml_string(formula->spelling));
    for (std::size_t i = 0; i < formula->views.size(); ++i) {
      entry += fmt::format("views.x{} = {}\n", i, type_text(*view++));
    }
  } else {
    entry += fmt::format("dtypes = [{}]\n", type_text(*view++));
  }
  if (input.has_mask()) entry += fmt::format("mask = {}\n", type_text(*view++));
  if (input.has_weights()) entry += fmt::format("weights = {}\n", type_text(*view));
  return entry;
}

}  // namespace kernkeep::inline v1::engine
