#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <variant>
#include <vector>

#include "kernkeep/array.hpp"
#include "kernkeep/execution.hpp"
#include "kernkeep/export.h"
#include "kernkeep/groups.hpp"
#include "kernkeep/input.hpp"
#include "kernkeep/reducer.hpp"
#include "kernkeep/runtime.hpp"

namespace kernkeep::inline v1 {

/// What becomes of a result that has too few values, and no `fill`.
enum class Missing : std::uint8_t {
  refuse,  ///< It is NaN, or an error if its type has none.
  /// It is NaN or 0, and `Array::missing` says so. The results cannot go to an Output.
  mark,
  /// As in `numpy.ma`, a sum, product, `any` or `all` of no values is marked too. So are an
  /// unweighted variance of no more than `ddof` values, and results along an axis of length 0.
  mark_empty,
};

/// The arguments of a reduction. None of them is compiled into a kernel. A Reducer may have its own
/// `ddof`, `q`, `min_count`, `fill` and `parameters`, which take the place of these.
struct Options {
  /// The axes to reduce. By default all, or with groups the last.
  std::optional<Dims> axes{};
  /// Reduce each group along one axis, whose length becomes the number of groups. Labels of several
  /// axes reduce as many, and the first of those becomes the groups.
  std::optional<Groups> groups{};
  /// Keep reduced axes with length 1. It changes nothing with groups along one axis.
  bool keepdims = false;
  /// var and std divide by the count, or the sum of weights, less this.
  double ddof = 0;
  /// For quantile (0 to 1) and percentile (0 to 100). A list adds a first axis to the result.
  Quantiles q{};
  /// A result from fewer values than this is missing: `fill`, or NaN, or else an error.
  std::int64_t min_count = 0;
  /// The result where there are no values, or fewer than `min_count`. In a list, a NaN is for
  /// those results that can hold it.
  std::variant<std::monostate, double, std::int64_t, std::uint64_t> fill{};
  /// Run-time parameters of custom reducers.
  std::vector<double> parameters{};
  Execution execution{};
  /// What argmin and argmax count from: 0, or 1.
  std::int64_t origin = 0;
  Missing missing = Missing::refuse;
};

/// The type and shape of one result.
struct ResultType {
  DType dtype;
  Dims shape;
};

/// Where a piece lies in the whole array, with one number for each of the piece's axes.
struct Placement {
  Dims offsets;  ///< Of its first element. Those of an empty piece are ignored.
  Dims shape;    ///< Of the whole.
};

/// Which of a reduction's kernels are meant. There is one for each loop shape.
enum class Cover : std::uint8_t {
  this_layout,   ///< Those for inputs of this type, shape and strides.
  every_layout,  ///< Those for any shape, strides, axes and groups, given the element types.
};

/// One or more reducers with their options. Mergeable reducers are fused into one pass over memory,
/// and order statistics share one sort. Immutable: any number of threads may run one at once. Every
/// method throws Error on failure.
class KERNKEEP_API Reduction {
 public:
  Reduction(std::vector<Reducer> reducers, Options options = {},
            Runtime runtime = Runtime::global());

  /// Loads or compiles the kernels now, so that running needs no file, process or lock. The
  /// elements of `like` are not read.
  void prepare(const Input& like, Cover cover = Cover::this_layout) const;
  /// The recipes of those kernels, for precompiling or a collective prepare.
  std::vector<Recipe> recipes(const Input& like, Cover cover = Cover::this_layout) const;
  /// What `run` returns for such an input: one result for each reducer.
  std::vector<ResultType> result_types(const Input& like) const;

  std::vector<Array> run(const Input& input) const;
  /// Writes to `outputs`, which must match `result_types`. They may overlap the input.
  void run(const Input& input, std::span<const Output> outputs) const;

  /// Reduces one piece of a larger array to states that can be merged with those of other pieces.
  /// The result is uint8: the reduced shape, then one axis that holds the bytes of a state. States
  /// are the same on every Target, and each says what it is a state of. Needs mergeable reducers.
  /// Any groups must be made from this piece's labels, with the same count for every piece.
  ///
  /// `first_index` is added to the positions that argmin, argmax, first and last see. For those,
  /// only the first piece may leave it out.
  Array partial(const Input& piece, std::optional<std::int64_t> first_index = {}) const;
  /// The same for a block of the whole array, whose positions are then those in the whole.
  Array partial(const Input& piece, const Placement& placement) const;
  /// Merges states of equal shape, in order. `like` is one of the pieces; its elements are not
  /// read. States of other reducers, types, expressions or axes are an error, here and in `finish`.
  Array merge(const Input& like, std::span<const View> states) const;
  /// The results that `states` stand for.
  std::vector<Array> finish(const Input& like, const View& states) const;

  std::span<const Reducer> reducers() const noexcept { return reducers_; }
  const Options& options() const noexcept { return options_; }
  const Runtime& runtime() const noexcept { return runtime_; }

 private:
  std::vector<Reducer> reducers_;
  Options options_;
  Runtime runtime_;
};

/// One reduction in one call: `reduce(Op::mean, view, {.axes = Dims{0}})`.
KERNKEEP_API Array reduce(const Reducer& reducer, const Input& input, const Options& options = {},
                          const Runtime& runtime = Runtime::global());

}  // namespace kernkeep::inline v1
