#include "reduce/lists/over_lists.hpp"

#include "reduce/axes/along_axes.hpp"
#include "reduce/lists/stack_plan.hpp"

namespace kernkeep::inline v1::engine {
namespace {

/// With this many adjacent layers, each member of a group is a row worth streaming.
constexpr Index least_row = 256;

LoopShape choose_short_shape(Layout& layout, const ListPlan& groups) {
  const Axis& grouped = layout.reduced.inner();
  const LoopShape batched = layout.packed(grouped) ? LoopShape::groups : LoopShape::groups_strided;
  if (layout.kept.inner().length < least_stack) layout.kept.turn_to_longest();
  const Axis& layers = layout.kept.inner();
  if (layers.length < least_stack || groups.batches().empty()) return batched;
  if (OverLists::takes_rows(layout)) return LoopShape::across;
  // A stack pays where a node's layers lie together, or groups are too few to fill the lanes, or
  // they share their nodes.
  const bool stack_pays = layout.closer(layers, grouped) || groups.batches().size() <= 2 ||
                          2 * groups.stack().node_count() <= groups.short_members();
  return stack_pays ? LoopShape::stack : batched;
}

}  // namespace

bool OverLists::takes_rows(const Layout& layout) {
  return layout.contiguous(layout.kept.inner()) && layout.kept.inner().length >= least_row;
}

LoopShapeSet OverLists::possible_shapes(const Pass& pass) {
  using enum LoopShape;
  // The stream of the entries' weights has no stride, so the views are never all contiguous.
  if (pass.values.weights_by_entry) return {groups_strided, stack, along_listed};
  return {groups, groups_strided, across, stack, along_listed, along, along_strided};
}

LoopShape OverLists::shape_alone(const Members& members) const {
  if (layout_->contiguous(layout_->kept.inner()) &&
      (mergeable_ || members.size <= longest_column)) {
    return LoopShape::across;
  }
  if (members.list) return LoopShape::along_listed;
  return layout_->contiguous(layout_->reduced.inner()) ? LoopShape::along
                                                       : LoopShape::along_strided;
}

OverLists::OverLists(Layout& layout, const Pass& pass, const ListPlan& groups)
    : short_shape(choose_short_shape(layout, groups)),
      layers(element_count(layout.kept.all())),
      longest(groups.longest_short()),
      layout_(&layout),
      mergeable_(pass.mergeable()) {
  if (!groups.batches().empty()) shapes_.add(short_shape);
  Index members_in_all = groups.short_members() + groups.size();
  for (const auto& [group, members] : groups.long_groups()) {
    // Across, every group is taken with its list, even one whose members are consecutive.
    shapes_.add(shape_alone(short_shape == LoopShape::across ? groups.members(group) : members));
    members_in_all += members.size;
    longest = std::max(longest, members.size);
  }
  // With several layers, those already share the merging of the lanes.
  if (mergeable_ && layers == 1) batched_groups = groups.medium_groups();
  work = saturated_product(members_in_all, layers);
}

}  // namespace kernkeep::inline v1::engine
