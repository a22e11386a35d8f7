#pragma once

#include <span>
#include <vector>

#include "reduce/lists/list_plan.hpp"

namespace kernkeep::inline v1::engine {

/// The short groups of a plan as patches, for the loop shape that has a layer in each lane.
class StackPlan {
 public:
  explicit StackPlan(const ListPlan& plan);

  std::span<const kernels::Patch> patches() const { return patches_; }
  /// The nodes of all patches: what is gathered, in place of every member.
  Index node_count() const { return std::ssize(nodes_) - kernels::node_lookahead; }
  /// Any weights, as the stream that goes with the patches' slots.
  Index weight_stream() const { return weights_.stream_beside(slots_.get()); }

 private:
  std::vector<kernels::Patch> patches_;
  std::vector<Member> nodes_;
  std::vector<kernels::Patch::Group> groups_;
  Buffer<unsigned short> slots_;
  EntryWeights weights_;
};

}  // namespace kernkeep::inline v1::engine
