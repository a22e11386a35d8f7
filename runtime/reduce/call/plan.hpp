#pragma once

#include <list>
#include <memory>
#include <optional>
#include <variant>
#include <vector>

#include "reduce/axes/along_axes.hpp"
#include "reduce/call/signature.hpp"
#include "reduce/labels/over_labels.hpp"
#include "reduce/lists/over_lists.hpp"
#include "reduce/windows/over_windows.hpp"

namespace kernkeep::inline v1::engine {

/// What the planner of one domain has decided.
using Schedule = std::variant<AlongAxes, OverLists, OverLabels, OverWindows>;

/// The layout that the domain's planner wants, and then its decisions. `results` are as for Layout.
Layout layout_of(const Pass& pass, const Request& request, const Domain& domain,
                 std::span<const Index* const> results);
Schedule schedule_of(Layout& layout, const Pass& pass, const Request& request, const Domain& domain,
                     std::span<const Index* const> results);

/// The plan of one pass.
struct Stage {
  /// `strides` are those that each slot's result is written with, any for `q` first.
  Stage(BoundPass& its_pass, const Request& request, const Domain& domain,
        std::span<const Dims> strides);
  Stage(const Stage&) = delete;
  Stage& operator=(const Stage&) = delete;

  BoundPass& bound;
  Layout layout;
  Schedule schedule;
  LoopShapeSet shapes;
  /// How many values there are to add up, or as many as would take as long.
  Index work;
  std::vector<kernels::Fraction> fractions;
  kernels::Arguments arguments;
  /// Whether the host concludes any of its slots.
  bool concludes = false;
};

/// How to do a Request: its passes, loop shapes, blocks and kernels. It knows no address, so it
/// serves every request with the same Description. It belongs to one thread, and during a run other
/// threads only read it.
class Plan {
 public:
  /// Throws Error.
  Plan(std::shared_ptr<Signature> signature, const Request& request);
  Plan(const Plan&) = delete;
  Plan& operator=(const Plan&) = delete;

  const std::shared_ptr<Signature>& signature() const { return signature_; }
  const Domain& domain() const { return domain_; }
  std::span<const ResultType> result_types() const { return result_types_; }
  const std::list<Stage>& stages() const { return stages_; }
  /// Whether the results have no element.
  bool is_empty() const { return empty_; }
  /// Whether it takes a few microseconds at most, and runs no code of the user's.
  bool is_small() const { return small_; }
  /// Why it can be described, but not run.
  const std::optional<Error>& objection() const { return objection_; }

  bool is_loaded() const { return loaded_; }
  /// Loads or compiles its kernels. Throws Error.
  void load(const Runtime& runtime);

 private:
  void add_stage(BoundPass& bound, const Request& request);

  std::shared_ptr<Signature> signature_;
  Domain domain_;
  bool empty_;
  bool small_;
  bool loaded_ = false;
  std::optional<Error> objection_;
  std::vector<ResultType> result_types_;
  std::list<Stage> stages_;  // A list, since a stage refers to its own parts and cannot move.
};

}  // namespace kernkeep::inline v1::engine
