#include "reduce/lists/over_lists.hpp"

#include "reduce/axes/along_axes.hpp"
#include "reduce/labels/labelled_axes.hpp"
#include "reduce/lists/group_plan.hpp"
#include "reduce/lists/stack_plan.hpp"

namespace kernkeep::inline v1::engine {
namespace {

/// With this many adjacent layers, each member of a group is a row worth streaming.
constexpr Index least_row = 256;

Layout layout_for_lists(const PlannerInput& given) {
  const auto& [pass, call, domain, results] = given;
  if (call.options.groups->plan().labels()) return joined_layout(pass, call.input, domain, results);
  return {pass, call.input, domain, results};
}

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

bool OverLists::takes_rows(const Layout& joined) {
  return joined.contiguous(joined.kept.inner()) && joined.kept.inner().length >= least_row;
}

LoopShapeSet OverLists::possible_shapes(const Pass& pass) {
  using enum LoopShape;
  // The stream of the entries' weights has no stride, so the views are never all contiguous.
  if (pass.values.weights_by_entry) return {groups_strided, stack, along_listed};
  return {groups, groups_strided, across, stack, along_listed, along, along_strided};
}

LoopShape OverLists::shape_alone(const Members& members) const {
  if (layout.contiguous(layout.kept.inner()) && (mergeable_ || members.size <= longest_column)) {
    return LoopShape::across;
  }
  if (members.list) return LoopShape::along_listed;
  return layout.contiguous(layout.reduced.inner()) ? LoopShape::along : LoopShape::along_strided;
}

OverLists::OverLists(const PlannerInput& given)
    : Schedule(layout_for_lists(given)),
      short_shape(choose_short_shape(layout, given.call.options.groups->plan().lists())),
      layers(element_count(layout.kept.all())),
      mergeable_(given.pass.mergeable()) {
  const ListPlan& groups = given.call.options.groups->plan().lists();
  longest = groups.longest_short();
  if (!groups.batches().empty()) shapes.add(short_shape);
  Index members_in_all = groups.short_members() + groups.size();
  for (const auto& [group, members] : groups.long_groups()) {
    // Across, every group is taken with its list, even one whose members are consecutive.
    shapes.add(shape_alone(short_shape == LoopShape::across ? groups.members(group) : members));
    members_in_all += members.size;
    longest = std::max(longest, members.size);
  }
  // With several layers, those already share the merging of the lanes.
  if (mergeable_ && layers == 1) batched_groups = groups.medium_groups();
  work = saturated_product(members_in_all, layers);
}

}  // namespace kernkeep::inline v1::engine
