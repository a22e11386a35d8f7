#pragma once

#include <array>
#include <functional>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kernkeep/reduce.hpp"
#include "reduce/oracle/field.hpp"

namespace kernkeep::test {

using Members = std::vector<std::vector<Index>>;

/// One value on its way into a result.
struct Sample {
  Number value;
  Number weight;
  Index position;  ///< What argmin would call it.
};

/// An input and the options of a reduction, in a form that the oracle can read too.
struct Problem {
  Field values;
  Options options{};
  /// The oracle's own copy of `options.groups`.
  Members members{};
  std::optional<Field> mask{};
  std::optional<Field> weights{};
  /// The oracle's copy of any weights of the entries: one for each of `members`.
  std::vector<Numbers> entry_weights{};
  DType entry_weight_type = DType::float64;

  /// Sets `members`, and `options.groups` from their CSR form.
  void group_by(Members lists);
  /// The same from labels of this shape, which are in C order.
  void label(const Field& labels, Index count);
  Input input() const;
  /// Of the weights or of the entries' weights, if there are any.
  std::optional<DType> weight_type() const;
  /// The shape of a result, but for the axis that a list of `q` adds.
  Dims result_shape() const;
  /// Calls `visit` with the unmasked samples of each result, in C order.
  void for_each_result(const std::function<void(std::span<const Sample>)>& visit) const;
  std::string describe() const;
};

/// The loop shapes of the engine. A recipe's name ends in one.
inline constexpr std::array<std::string_view, 9> loop_shapes{
    "along",       "along-strided", "along-listed",   "across", "across-strided",
    "across-rows", "groups",        "groups-strided", "stack"};
/// Those that only mergeable reducers have, for labels.
inline constexpr std::array<std::string_view, 2> label_shapes{"labels", "labels-stack"};
/// Both kinds.
std::vector<std::string_view> mergeable_loop_shapes();

std::set<std::string_view> loop_shapes_of(std::span<const Recipe> recipes);

/// The numbers of values for one result with which `arrange` reaches a loop shape.
struct Lengths {
  Index least;
  Index most;
};
Lengths lengths_for(std::string_view loop_shape);

/// Lays out `rows`, at least 16 of one length, so that the engine reduces each of them to one
/// result in the given loop shape. `place` says where the memory lies; its order and steps are set.
Problem arrange(std::string_view loop_shape, const Format& format, const std::vector<Numbers>& rows,
                Layout place = {});

}  // namespace kernkeep::test
