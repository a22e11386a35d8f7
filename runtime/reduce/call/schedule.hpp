#pragma once

#include <memory>

#include "reduce/call/arguments.hpp"
#include "reduce/call/layout.hpp"
#include "reduce/call/team.hpp"
#include "reduce/codegen/kernel_set.hpp"

// The interface that the four domains share: axes/, lists/, labels/ and windows/.
namespace kernkeep::inline v1::engine {

class StateRecords;

/// What a planner knows of one pass. It must keep no reference to any of it.
struct PlannerInput {
  const Pass& pass;
  const CallArguments& call;
  const Domain& domain;
  /// The strides of each result, over the axes of `domain.shape`.
  std::span<const Index* const> results;
};

/// One run of a Schedule.
struct Job {
  const CallArguments& call;
  const Domain& domain;
  const Addresses& origin;
  const KernelSet& kernels;
  const kernels::Arguments& arguments;
  /// If not null, it writes states in place of results.
  const StateRecords* records;
};

/// How one pass walks its domain. The constructor of each kind is that domain's planner.
class Schedule {
 public:
  Schedule(const Schedule&) = delete;
  Schedule& operator=(const Schedule&) = delete;
  virtual ~Schedule() = default;

  /// Cuts the work into blocks, once the loaded kernels tell the size of their states.
  virtual void cut(const KernelSet& /*kernels*/) {}
  /// The results must not be empty.
  virtual void run(const Job& job, Team& team) const = 0;

  Layout layout;
  /// The kernels that it needs.
  LoopShapeSet shapes;
  /// How many values it reads, or as many as would take as long.
  Index work = 0;
  /// The most values of one result.
  Index longest = 0;

 protected:
  explicit Schedule(Layout its_layout) : layout(std::move(its_layout)) {}
};

enum class DomainKind : std::uint8_t { axes, lists, labels, windows };

/// Asks the planner of the call's domain. Throws Error.
std::unique_ptr<Schedule> make_schedule(const PlannerInput& given);

/// All that the planners may pick for a pass in this domain.
LoopShapeSet possible_shapes(const Pass& pass, DomainKind domain);

}  // namespace kernkeep::inline v1::engine
