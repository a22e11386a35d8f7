#pragma once

#include <span>
#include <vector>

#include "kernkeep/reduce.hpp"
#include "reduce/codegen/kernel_set.hpp"
#include "reduce/plan/layout.hpp"

namespace kernkeep::inline v1::engine {

/// Reducers and options, which have passed `check_options`, applied to one input. It refers to them
/// all. Every method throws Error.
class Call {
 public:
  Call(std::span<const Reducer> reducers, const Options& options, const Runtime& runtime,
       const Input& input);

  ResultType result_type(std::size_t result) const;
  /// The kernels that `pass` needs, if its results are in C order.
  LoopShapeSet shapes(const Pass& pass) const;
  /// Loads or compiles the kernels that these options can need, whatever the shape and strides.
  void prepare_any_layout() const;

  /// Writes to `output_at(result)`, which must have that result's type and overlap no input.
  void run(const std::function<const Output&(std::size_t)>& output_at) const;

  Array partial(Index first_position) const;
  Array merge(std::span<const View> states) const;
  std::vector<Array> finish(const View& states) const;

 private:
  class Destination;

  Layout::Spec spec(Index first_position = 0) const;
  void check_readable() const;
  void check_not_empty(const Pass& pass) const;
  void run(const Pass& pass, const Destination& destination) const;
  Pass only_pass() const;
  LoopShape axis_shape(const Pass& pass) const;
  Index work(const Pass& pass, Index values) const;

  std::span<const Reducer> reducers_;
  const Options& options_;
  const Runtime& runtime_;
  const Input& input_;
  AxisSet reduced_ = 0;
  /// Of each result, less any axis for `q`.
  Dims shape_;
};

}  // namespace kernkeep::inline v1::engine
