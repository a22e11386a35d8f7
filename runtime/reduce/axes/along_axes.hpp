#pragma once

#include <optional>

#include "reduce/axes/tiling.hpp"
#include "reduce/call/schedule.hpp"

namespace kernkeep::inline v1::engine {

/// Order statistics keep the values of a whole pack of results at once, if each has at most these.
inline constexpr Index longest_column = Index{1} << 16;

/// A reduction along axes.
class AlongAxes final : public Schedule {
 public:
  /// Picks the loop shape, and turns the layout's axes to suit it.
  explicit AlongAxes(const PlannerInput& given);

  /// All that it may pick.
  static LoopShapeSet possible_shapes();

  void cut(const KernelSet& kernels) override;
  void run(const Job& job, Team& team) const override;

 private:
  /// If above 1, the input is a tall matrix of few columns, and so many rows are read as one. That
  /// fills the lanes, and each column's states are merged afterwards.
  Index fold_;
  LoopShape shape_;
  std::optional<Tiling> tiling_;
};

}  // namespace kernkeep::inline v1::engine
