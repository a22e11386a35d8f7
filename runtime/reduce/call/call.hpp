#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "os/floating_point.hpp"
#include "reduce/call/plan.hpp"
#include "reduce/call/team.hpp"

namespace kernkeep::inline v1::engine {

class StateRecords;

/// Throws Error unless a result of this type can be written to `output`. `name` is for the message.
void check_output(const Output& output, const ResultType& type, std::string_view name);

/// Says that the input of windows is a piece of longer lines.
struct PieceOfLines {
  Index first_position;
  /// The indices whose results are wanted. The others are margins, and hold anything afterwards.
  Index first_result;
  Index end_of_results;
  /// If not null, the `partial` states of all before the piece, which are in every window too.
  const View* earlier;
};

/// Reducers and options applied to one input: a request with its plan. It refers to them all, and
/// stays on the thread that made it, which is in the default floating-point environment meanwhile.
/// The constructor and every method throw Error.
class Call {
 public:
  Call(std::span<const Reducer> reducers, const Options& options, const Runtime& runtime,
       const Input& input);

  const ResultType& result_type(std::size_t result) const { return plan_->result_types()[result]; }
  /// Of the kernels that it needs, if its results are in C order.
  std::vector<Recipe> recipes() const;
  /// Whether `partial` takes it.
  bool works_in_pieces() const { return !objection_to_pieces(); }
  /// Whether running waits for nothing, and is over in a few microseconds.
  bool is_quick() const { return plan_->is_loaded() && plan_->is_small(); }

  /// Writes each result, in C order, to memory that overlaps no input.
  void run(std::span<void* const> results) const;
  /// Checks the outputs, which may overlap the input.
  void run(std::span<const Output> outputs) const;
  std::vector<Array> run() const { return run_to_arrays(nullptr); }
  std::vector<Array> run(const PieceOfLines& piece) const { return run_to_arrays(&piece); }

  // In pieces.cpp.
  Array partial(Index first_position) const;
  Array partial(const Placement& placement) const;
  Array merge(std::span<const View> states) const;
  std::vector<Array> finish(const View& states) const;

 private:
  /// Where a run leaves its results.
  struct Destination {
    std::span<void* const> results;
    std::span<const Output> outputs = {};  ///< None, for C order.
    const PieceOfLines* piece = nullptr;
  };

  void check_readable() const;
  /// The addresses of the inputs. Those of the results follow them.
  void set_inputs(Addresses& origin, Index first_position = 0) const;
  std::vector<Array> run_to_arrays(const PieceOfLines* piece) const;
  void run(Plan& plan, const Destination& to) const;
  void run_stage(const Stage& stage, const Addresses& origin, const PieceOfLines* piece) const;
  void run_groups(const Stage& stage, const Layout& layout, const Schedule& schedule,
                  Addresses origin, const StateRecords* records, Team& team) const;
  void run_and_conclude(const Stage& stage, Addresses& origin, const Destination& to) const;
  /// Why it cannot be done in pieces.
  std::optional<std::string> objection_to_pieces() const;
  const Stage& only_stage() const;
  void run_piece_of_lines(const Stage& stage, const Addresses& origin, const PieceOfLines& piece,
                          Team& team) const;
  void resume_windows(const Stage& stage, Addresses origin, const View& earlier, Team& team) const;

  os::DefaultFloatingPoint environment_;
  /// The input with a stream for the weights of the entries of groups, if they have any.
  std::unique_ptr<const Input> weighted_;
  Request request_;
  std::shared_ptr<Plan> plan_;
};

}  // namespace kernkeep::inline v1::engine
