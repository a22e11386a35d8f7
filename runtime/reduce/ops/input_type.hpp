#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "kernkeep/input.hpp"
#include "reduce/expression/formula.hpp"

namespace kernkeep::inline v1::engine {

/// How the elements of a view are read.
struct ViewType {
  explicit ViewType(const View& view);

  DType dtype() const { return casts.empty() ? stored : casts.back(); }
  bool operator==(const ViewType&) const = default;

  DType stored;
  std::endian order;
  std::vector<DType> casts;
};

/// All of an Input that is compiled into a kernel: no address, shape or stride.
struct InputType {
  explicit InputType(const Input& input);

  DType dtype() const { return formula ? formula->type : views.front().dtype(); }
  bool operator==(const InputType& other) const;

  /// The values as `type`.
  InputType cast(DType type) const;
  /// The values of an expression, in which each `{0}` stands for these.
  InputType within(std::string_view expression) const;
  /// Without any last casts that only make a float wider.
  InputType before_widening() const;

  /// The values or the operands of `formula`, then any mask, then any weights.
  std::vector<ViewType> views;
  std::optional<Formula> formula;
  bool has_mask;
  bool has_weights;
  /// Whether the weights are those of the entries of index lists.
  bool weights_by_entry = false;

 private:
  InputType with_formula(std::string_view text) const;
};

}  // namespace kernkeep::inline v1::engine
