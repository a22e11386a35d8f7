#pragma once

#include <memory>
#include <span>
#include <vector>

#include "os/floating_point.hpp"
#include "reduce/call/plan.hpp"

namespace kernkeep::inline v1::engine {

/// Throws Error unless a result of this type can be written to `output`. `name` is for the message.
void check_output(const Output& output, const ResultType& type, std::string_view name);

/// One resolved call: its reducers, its domain and its input, checked against each other and
/// planned. Every binding runs one. It refers to its arguments, and stays on the thread that made
/// it. The constructor and every method throw Error.
///
/// That thread is in the default floating-point environment meanwhile. Kernels compute in lanes
/// that they then discard, so any trap of the host's would go off.
class Call {
 public:
  Call(std::span<const Reducer> reducers, const Options& options, const Runtime& runtime,
       const Input& input);
  Call(const Reduction& reduction, const Input& input)
      : Call(reduction.reducers(), reduction.options(), reduction.runtime(), input) {}

  const CallArguments& arguments() const { return arguments_; }
  Plan& plan() const { return *plan_; }
  const ResultType& result_type(std::size_t result) const { return plan_->result_types()[result]; }
  /// Of the kernels that it needs, if its results are in C order.
  std::vector<Recipe> recipes() const;
  /// Whether running waits for nothing, and is over in a few microseconds.
  bool is_quick() const { return plan_->is_loaded() && plan_->is_small(); }
  /// Throws Error if the input only describes a layout.
  void check_readable() const;

  /// Writes each result, in C order, to memory that overlaps no input.
  void run(std::span<void* const> results) const;
  /// Checks the outputs, which may overlap the input.
  void run(std::span<const Output> outputs) const;
  /// Only these two can mark missing results.
  std::vector<Array> run() const { return run_to_arrays(*plan_, arguments_); }
  std::vector<Array> run(const PieceOfLines& piece) const;

 private:
  friend class RepeatedCall;

  std::vector<Array> run_to_arrays(Plan& plan, const CallArguments& call) const;
  /// `arrays` are the results themselves, if they are Arrays.
  void run(Plan& plan, const CallArguments& call, std::span<void* const> results,
           std::span<Array> arrays = {}) const;

  os::DefaultFloatingPoint environment_;
  /// The input with a stream for the weights of the entries of groups, if they have any.
  std::unique_ptr<const Input> weighted_;
  CallArguments arguments_;
  std::shared_ptr<Plan> plan_;
};

}  // namespace kernkeep::inline v1::engine
