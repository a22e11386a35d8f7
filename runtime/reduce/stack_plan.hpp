#pragma once

#include <span>
#include <vector>

#include "reduce/group_plan.hpp"

namespace kernkeep::inline v1::engine {

/// The short groups of a plan as windows, for the loop shape that has a layer in each lane.
class StackPlan {
 public:
  explicit StackPlan(const GroupPlan& plan);

  std::span<const kernels::Window> windows() const { return windows_; }
  /// The nodes of all windows: what is gathered, in place of every member.
  Index node_count() const { return std::ssize(nodes_) - kernels::node_lookahead; }

 private:
  std::vector<kernels::Window> windows_;
  std::vector<Member> nodes_;
  std::vector<kernels::Window::Group> groups_;
  Buffer<unsigned short> slots_;
};

}  // namespace kernkeep::inline v1::engine
