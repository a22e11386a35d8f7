#pragma once

#include <optional>
#include <span>
#include <vector>

#include "kernkeep/reduce.hpp"
#include "module.hpp"
#include "reduce/call/call.hpp"
#include "signature.hpp"

namespace kernkeep::inline v1::python {

/// One call in the engine's terms. Every reduction, on Dask's workers too, is read by this class.
class ParsedCall {
 public:
  /// With no `info`, the argument `op` says what to compute. Throws for a bad argument, such as a
  /// Dask array.
  ParsedCall(const engine::OpInfo* info, const Arguments& arguments);

  /// Unless `rule` is to refuse, the results are then masked arrays.
  void mark(Missing rule) noexcept { options_.missing = rule; }
  void keep_results_whole();

  engine::Call call() const;
  /// What that call returns: `out`, or one result, or a tuple of them for a list of operations.
  nb::object run(const engine::Call& call) const;
  /// The type and shape of each result.
  std::vector<ResultType> result_types(const engine::Call& call) const;
  /// The engine's results as NumPy's arrays.
  nb::list to_python(const std::vector<Array>& results) const;

  std::span<const Reducer> reducers() const noexcept {
    return only_ ? std::span(&*only_, 1) : std::span(list_);
  }
  const Options& options() const noexcept { return options_; }
  const Runtime& runtime() const { return runtime_ ? *runtime_ : default_runtime(); }
  const Input& input() const noexcept { return input_; }

 private:
  Input read_input(nb::handle values);
  void read_reducers(const Arguments& arguments);
  void read_options(const Arguments& arguments);
  void read_q(nb::handle q);
  void read_method(nb::handle name);
  void read_types(const Arguments& arguments);
  void add_weights(nb::handle weights);
  void change_reducers(const auto& change);
  void unfold_q(std::size_t result, Dims& shape) const;
  nb::object run_one(const engine::Call& call, const ResultType& type) const;

  nb::object values_;  // These own what `input_` views. Of an expression, a dict of arrays.
  nb::object mask_;
  nb::object weights_;
  Input input_;
  std::optional<Reducer> only_;  // One reducer costs no allocation.
  std::vector<Reducer> list_;
  Options options_;
  std::optional<Runtime> runtime_;
  nb::handle out_;        // As it was given,
  nb::object out_array_;  // and as a plain array.
  nb::object q_array_;    // Unless `q` is a Python number.
};

}  // namespace kernkeep::inline v1::python
