#include "reduce/codegen/kernel_recipe.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "reduce/array/types.hpp"
#include "reduce/codegen/kernel_entry.hpp"
#include "reduce/ops/operations.hpp"
#include "reduce/ops/reducer_options.hpp"
#include "reduce/ops/result_types.hpp"
#include "resolve/manifest_entry.hpp"

// Bundles match by key, so every character that this file writes into a recipe is a stored format.
// It writes words and not the names of classes or files, so those can change without stranding one.
namespace kernkeep::inline v1::engine {
namespace {

constexpr std::size_t longest_name = 48;

/// Of the words that no table has a row for.
constexpr int expression_revision = 1;
constexpr int together_revision = 1;
constexpr int whole_quantile_revision = 1;
constexpr int total_weight_revision = 1;

/// A reducer's name, as text that is safe in a file's name and in source.
std::string label_of(const Reducer& reducer) {
  std::string label(reducer.name().substr(0, longest_name));
  const auto unsafe = [](char c) {
    return (c < 'a' || c > 'z') && (c < 'A' || c > 'Z') && (c < '0' || c > '9');
  };
  std::ranges::replace_if(label, unsafe, '_');
  return label.empty() ? "custom" : label;
}

std::string kernel_name(std::span<const Reducer> reducers, const InputType& values,
                        LoopShape shape) {
  std::string labels = label_of(reducers[0]);
  for (const Reducer& reducer : reducers.subspan(1)) (labels += '+') += label_of(reducer);
  std::string loop(info_of(shape).word);
  std::ranges::replace(loop, '_', '-');
  return fmt::format("{}-{}{}{}{}{}-{}", labels.substr(0, longest_name), name_of(values.dtype()),
                     values.formula ? "-expression" : "", values.has_mask ? "-masked" : "",
                     values.weights_by_entry ? "-entry" : "", values.has_weights ? "-weighted" : "",
                     loop);
}

/// The define brings in the header that has the word, and puts its revision in the key.
void use(Recipe& recipe, std::string_view word, int revision) {
  recipe.defines[fmt::format("KERNKEEP_USES_{}", word)] = std::to_string(revision);
}

std::string view_term(const ViewType& view, std::size_t stream) {
  std::string term =
      fmt::format("{}<{}, {}>", view.order == std::endian::native ? "view" : "swapped_view", stream,
                  word_of(view.stored));
  for (const DType type : view.casts) term = fmt::format("as<{}, {}>", word_of(type), term);
  return term;
}

/// Defines `values`.
void add_values(Recipe& recipe, const Pass& pass) {
  const InputType& values = pass.values;
  const std::size_t views = values.views.size();
  std::string lines;
  for (std::size_t i = 0; i < views; ++i) {
    const std::string term =
        values.weights_by_entry && i == views - 1
            ? fmt::format("entry_weight<{}, {}>", i, word_of(values.views[i].stored))
            : view_term(values.views[i], i);
    lines += fmt::format("using x{} = {};\n", i, term);
  }
  std::string value = "x0";
  if (values.formula) {
    use(recipe, "expression", expression_revision);
    lines += fmt::format(
        "constexpr auto formula = [](const auto& access) __attribute__((always_inline)) "
        "{{\n{}}};\n",
        values.formula->statements);
    value = fmt::format("expression<{}, formula>", word_of(values.dtype()));
  }
  const auto view_if = [](bool present, std::size_t i) {
    return present ? fmt::format("x{}", i) : "none";
  };
  recipe.source += fmt::format(
      "namespace kernkeep::words {{\n{}using values = input<{}, {}, {}, {}, {}>;\n}}\n", lines,
      pass.inputs(), value, view_if(values.has_mask, views - (values.has_weights ? 2 : 1)),
      view_if(values.has_weights, views - 1),
      pass.needs_positions() ? fmt::format("position<{}>", views) : "none");
}

/// The user's source is a header of its own, so that messages give its name and its line numbers.
void add_custom(Recipe& recipe, const Reducer& reducer, std::size_t slot) {
  const std::string header = fmt::format("reducer{}/{}", slot, label_of(reducer));
  recipe.headers[header] = reducer.custom()->source;
  recipe.source += fmt::format(
      "#include <cmath>\n"
      "#include <cstdint>\n"
      "namespace reducer{} {{\n"
      "using T = kernkeep::words::element<kernkeep::words::values>;\n"
      "using Index = kernkeep::words::index;\n"
      "#include \"{}\"\n"
      "}}\n",
      slot, header);
  recipe.options = {"-O2"};
}

std::string reducer_term(const Reducer& reducer, std::size_t slot, const InputType& values) {
  const std::string_view word = info_of(reducer).word;
  const std::string_view type = word_of(kernel_dtype(reducer, values));
  const std::string_view nan = skips_nan(reducer) ? "skip_nan" : "keep_nan";
  const std::string own = fmt::format("::reducer{}", slot);
  if (!reducer.mergeable()) {
    return fmt::format("{}<values, {}, {}{}>", word, type, nan,
                       reducer.custom() ? fmt::format(", {}::reduce", own) : "");
  }
  const std::string arguments =
      reducer.custom()
          ? fmt::format("{0}::State, {0}::init, {0}::step, {0}::merge, {0}::finish", own)
          : std::string(nan);
  return fmt::format("result<{}, values, {}, {}, {}<values, {}>>", slot, type, nan, word,
                     arguments);
}

}  // namespace

Recipe kernel_recipe(const Pass& pass, LoopShape shape) {
  const std::vector<Reducer> reducers = pass.compiled();
  Recipe recipe{.name = kernel_name(reducers, pass.values, shape),
                .source = "#include <kernkeep/reduction>\n",
                .headers = {{resolve::entry_header, kernel_entry(pass)}},
                .defines = {{resolve::abi_define, std::to_string(kernels::abi_revision)}},
                .options = {"-Ovector"},
                .entries = {std::string(table_symbol)}};
  use(recipe, info_of(shape).word, info_of(shape).revision);
  add_values(recipe, pass);

  std::string terms;
  for (std::size_t slot = 0; slot < reducers.size(); ++slot) {
    const Reducer& reducer = reducers[slot];
    use(recipe, info_of(reducer).word, info_of(reducer).revision);
    if (takes_q(reducer) && pass.values.dtype() == DType::int64)
      use(recipe, "whole_quantile", whole_quantile_revision);
    if (pass.values.has_weights && divides_by_weights(reducer))
      use(recipe, "total_weight", total_weight_revision);
    if (reducer.custom()) add_custom(recipe, reducer, slot);
    terms += (slot == 0 ? "" : ",\n  ") + reducer_term(reducer, slot, pass.values);
  }
  if (pass.mergeable()) {
    use(recipe, "together", together_revision);
    terms = fmt::format("together<\n  {}>", terms);
  }
  recipe.source += fmt::format(
      "namespace kernkeep::words {{\n"
      "extern \"C\" constexpr auto {} = kernel<{}, values, {}>();\n"
      "}}\n",
      table_symbol, info_of(shape).word, terms);
  return recipe;
}

void add_recipes(std::vector<Recipe>& recipes, const Pass& pass, LoopShapeSet shapes) {
  shapes.for_each([&](LoopShape shape) {
    Recipe recipe = kernel_recipe(pass, shape);
    if (std::ranges::find(recipes, recipe) == recipes.end()) recipes.push_back(std::move(recipe));
  });
}

Key kernel_alias(const Pass& pass, LoopShape shape) {
  const InputType& values = pass.values;
  const std::vector<Reducer> reducers = pass.compiled();
  std::string bytes;  // The common ones are short enough not to allocate.
  const auto put = [&](auto... small) { (bytes.push_back(static_cast<char>(small)), ...); };
  put(shape, values.has_mask, values.has_weights, values.weights_by_entry, values.views.size(),
      reducers.size());
  for (const ViewType& view : values.views) {
    put(view.stored, view.order == std::endian::native, view.casts.size());
    for (const DType type : view.casts) put(type);
  }
  for (const Reducer& reducer : reducers) {
    put(reducer.custom() != nullptr, reducer.op().value_or(Op{}));
    if (reducer.custom()) bytes += reducer.details()->digest.hex();
  }
  if (values.formula) bytes += values.formula->spelling;
  return Key::of(bytes);
}

}  // namespace kernkeep::inline v1::engine
