#include "reduce/codegen/kernel_recipe.hpp"

#include <algorithm>
#include <array>
#include <set>

#include <fmt/core.h>

#include "cachekey/bytes.hpp"
#include "reduce/array/types.hpp"
#include "reduce/codegen/kernel_entry.hpp"
#include "reduce/expression/formula.hpp"
#include "reduce/ops/operations.hpp"
#include "resolve/manifest_entry.hpp"

// Bundles match by key, so every character that this file writes into a recipe is a stored format.
namespace kernkeep::inline v1::engine {
namespace {

constexpr std::array<std::string_view, kernels::loop_shape_count> shape_names{
    "along",       "along_strided", "along_listed",   "across", "across_strided",
    "across_rows", "groups",        "groups_strided", "stack"};

constexpr std::size_t longest_name = 48;

/// A reducer's name, as text that is safe in a file's name and in source.
std::string label_of(const Reducer& reducer) {
  if (takes_q(reducer)) return skips_nan(reducer) ? "nanquantile" : "quantile";
  std::string label(reducer.name().substr(0, longest_name));
  const auto unsafe = [](char c) {
    return (c < 'a' || c > 'z') && (c < 'A' || c > 'Z') && (c < '0' || c > '9');
  };
  std::ranges::replace_if(label, unsafe, '_');
  return label.empty() ? "custom" : label;
}

std::string kernel_name(const Pass& pass, const Input& input, LoopShape shape) {
  std::string name = label_of(pass[0]);
  for (std::size_t slot = 1; slot < pass.size(); ++slot) (name += '+') += label_of(pass[slot]);
  name.resize(std::min(name.size(), longest_name));
  name += fmt::format("-{}{}{}{}-{}", name_of(input.dtype()), input.formula() ? "-expression" : "",
                      input.has_mask() ? "-masked" : "", input.has_weights() ? "-weighted" : "",
                      shape_names[static_cast<std::size_t>(shape)]);
  const auto shape_name = name.end() - std::ssize(shape_names[static_cast<std::size_t>(shape)]);
  std::replace(shape_name, name.end(), '_', '-');
  return name;
}

std::string include_lines(const Pass& pass, const Input& input, LoopShape shape) {
  const std::string_view shape_name = shape_names[static_cast<std::size_t>(shape)];
  std::set<std::string_view> headers{"reduction", shape_name.substr(0, shape_name.find('_'))};
  if (input.formula()) headers.insert("formula");
  if (pass.mergeable()) headers.insert("fused");
  for (std::size_t slot = 0; slot < pass.size(); ++slot) {
    headers.insert(pass[slot].custom() ? "custom" : template_of(*pass[slot].op()).header);
  }
  std::string lines = "#pragma clang attribute push([[gnu::always_inline]], apply_to = function)\n";
  for (const std::string_view header : headers) {
    lines += fmt::format("#include <kernkeep/kernels/{}.hpp>\n", header);
  }
  return lines + "#pragma clang attribute pop\n";
}

std::string view_term(const View& view, std::size_t stream) {
  const bool swapped = view.byte_order() != std::endian::native;
  std::string term = fmt::format("Load<{}, {}{}>", stream, kernel_name_of(view.stored_dtype()),
                                 swapped ? ", true" : "");
  for (const DType type : view.casts()) {
    term = fmt::format("Cast<{}, {}>", kernel_name_of(type), term);
  }
  return term;
}

std::string formula_term(const Formula& formula) {
  return fmt::format(
      "struct Formula {{\n"
      "using Type = {};\n"
      "[[gnu::always_inline]] static Values<Type> at(const auto& access) {{\n{}}}\n"
      "}};\n",
      kernel_name_of(formula.type), formula.statements);
}

std::string source_lines(const Pass& pass, const Input& input) {
  const std::size_t views = input.views().size();
  std::string lines;
  for (std::size_t i = 0; i < views; ++i) {
    lines += fmt::format("using View{} = {};\n", i, view_term(input.views()[i], i));
  }
  if (input.formula()) lines += formula_term(*input.formula());
  const auto view_if = [](bool present, std::size_t i) {
    return present ? fmt::format("View{}", i) : "Absent";
  };
  const bool positioned = pass.needs_positions();
  return lines + fmt::format("using Input = Source<{}, {}, {}, {}, {}>;\n",
                             views + (positioned ? 1 : 0), input.formula() ? "Formula" : "View0",
                             view_if(input.has_mask(), views - (input.has_weights() ? 2 : 1)),
                             view_if(input.has_weights(), views - 1),
                             positioned ? fmt::format("Position<{}>", views) : "Absent");
}

std::string reducer_type(const Reducer& reducer, std::size_t slot, const Input& input) {
  const std::string_view result = kernel_name_of(result_dtype(reducer, input));
  const std::string_view nan = skips_nan(reducer) ? "Nan::skip" : "Nan::keep";
  if (!reducer.mergeable()) {
    if (reducer.custom()) {
      return fmt::format("Gathered<Input, {}, {}, ::reducer{}::reduce>", result, nan, slot);
    }
    return fmt::format("{}<Input, {}, {}>", template_of(*reducer.op()).name, result, nan);
  }
  std::string state;
  if (reducer.custom()) {
    state = fmt::format("Custom<Input, {0}::State, {0}::init, {0}::step, {0}::merge, {0}::finish>",
                        fmt::format("::reducer{}", slot));
  } else if (plain_op(reducer) == Op::var || plain_op(reducer) == Op::std) {
    state = fmt::format("{}<Input, {}>", template_of(*reducer.op()).name, nan);
  } else {
    state = fmt::format("{}<Input>", template_of(*reducer.op()).name);
  }
  return fmt::format("Statistic<{}, Input, {}, {}, {}>", slot, state, result, nan);
}

/// The user's source is a header of its own, so that messages give its name and its line numbers.
void add_custom(Recipe& recipe, const Reducer& reducer, std::size_t slot) {
  const std::string header = fmt::format("reducer{}/{}", slot, label_of(reducer));
  recipe.headers[header] = reducer.custom()->source;
  recipe.source += fmt::format(
      "#include <cmath>\n"
      "#include <cstdint>\n"
      "namespace reducer{} {{\n"
      "using T = kernkeep::kernels::Scalar<kernkeep::kernels::Input>;\n"
      "using Index = kernkeep::kernels::Index;\n"
      "#include \"{}\"\n"
      "}}\n",
      slot, header);
  recipe.options = {"-O2"};
}

}  // namespace

Recipe kernel_recipe(const Pass& pass, const Input& input, LoopShape shape) {
  Recipe recipe{.name = kernel_name(pass, input, shape),
                .headers = {{resolve::entry_header, kernel_entry(pass, input)}},
                .defines = {{resolve::abi_define, std::to_string(kernels::abi_revision)}},
                .options = {"-Ovector"},
                .entries = {std::string(table_symbol)}};
  recipe.source = fmt::format("{}namespace kernkeep::kernels {{\n{}}}\n",
                              include_lines(pass, input, shape), source_lines(pass, input));

  std::string reducers;
  for (std::size_t slot = 0; slot < pass.size(); ++slot) {
    if (pass[slot].custom()) add_custom(recipe, pass[slot], slot);
    reducers += (slot == 0 ? "" : ",\n  ") + reducer_type(pass[slot], slot, input);
  }
  recipe.source += fmt::format(
      "namespace kernkeep::kernels {{\n"
      "using Reducer = {};\n"
      "extern \"C\" constexpr Table {} = table<Shape::{}, Input, Reducer>();\n"
      "}}\n",
      pass.mergeable() ? "Fused<" + reducers + ">" : reducers, table_symbol,
      shape_names[static_cast<std::size_t>(shape)]);
  return recipe;
}

Key kernel_alias(const Pass& pass, const Input& input, LoopShape shape) {
  std::string bytes;  // The common ones are short enough not to allocate.
  const auto put = [&](auto... small) { (bytes.push_back(static_cast<char>(small)), ...); };
  put(shape, input.has_mask(), input.has_weights(), input.views().size(), pass.size());
  for (const View& view : input.views()) {
    put(view.stored_dtype(), view.byte_order() == std::endian::native, view.casts().size());
    for (const DType type : view.casts()) put(type);
  }
  for (std::size_t slot = 0; slot < pass.size(); ++slot) {
    if (const CustomReducer* custom = pass[slot].custom()) {
      put(-1, custom->kind, custom->result, custom->skip_nan);
      put_text(bytes, custom->name);
      put_text(bytes, custom->source);
    } else {
      put(*pass[slot].op());
    }
  }
  if (input.formula()) bytes += input.formula()->spelling;
  return Key::of(bytes);
}

}  // namespace kernkeep::inline v1::engine
