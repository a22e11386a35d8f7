#include "reduce/run/group_job.hpp"

#include <algorithm>
#include <utility>

#include "reduce/groups/stack_plan.hpp"

namespace kernkeep::inline v1::engine {
namespace {

using kernels::lanes;

/// With fewer layers than this, too many lanes of a stack would idle.
constexpr Index least_stack = 6;
/// With this many adjacent layers, each member of a group is a row worth streaming.
constexpr Index least_row = 256;
constexpr Index task_batches = 64;

Worker& reporter(Team& team) { return team.leader(); }
Worker& reporter(Worker& worker) { return worker; }

void call(const kernels::Table& table, kernels::Block& block, Worker& worker) {
  block.workspace = worker.workspace.reserve(table.workspace_size(block));
  block.first_refused = &worker.first_refused;
  table.reduce(block);
}

}  // namespace

GroupJob::GroupJob(Layout& layout, const GroupPlan& plan, const Pass& pass)
    : layout_(layout),
      plan_(plan),
      mergeable_(pass.mergeable()),
      layers_(element_count(layout.kept.all())) {
  if (!layout.packed(layout.reduced.inner())) short_shape_ = LoopShape::groups_strided;
  if (layout.kept.inner().length < least_stack) layout.kept.turn_to_longest();
  const Axis& layers = layout.kept.inner();
  if (layers.length < least_stack || plan.batches().empty()) return;
  if (layout.contiguous(layers) && layers.length >= least_row) {
    short_shape_ = LoopShape::across;
  } else if (layout.spread(layers) < layout.spread(layout.reduced.inner()) ||
             plan.batches().size() <= 2 || 2 * plan.stack().node_count() <= plan.short_members()) {
    // A stack pays where a node's layers lie together, or groups are too few to fill the lanes, or
    // they share their nodes.
    short_shape_ = LoopShape::stack;
  }
}

LoopShape GroupJob::shape_alone(const Members& members) const {
  if (layout_.contiguous(layout_.kept.inner()) && (mergeable_ || members.size <= longest_column)) {
    return LoopShape::across;
  }
  if (members.list) return LoopShape::along_listed;
  return layout_.contiguous(layout_.reduced.inner()) ? LoopShape::along : LoopShape::along_strided;
}

LoopShapeSet GroupJob::shapes() const {
  LoopShapeSet shapes;
  if (!plan_.batches().empty()) shapes.add(short_shape_);
  for (const auto& [group, members] : plan_.long_groups()) {
    // Across, `run` takes every group with its list, even one whose members are consecutive.
    shapes.add(shape_alone(short_shape_ == LoopShape::across ? plan_.members(group) : members));
  }
  return shapes;
}

Index GroupJob::work() const {
  Index members = plan_.short_members() + plan_.size();
  for (const auto& each : plan_.long_groups()) members += each.members.size;
  Index values = 0;
  return __builtin_mul_overflow(members, layers_, &values) ? INT64_MAX : values;
}

/// On a Team, or on one Worker.
void GroupJob::run_alone(Index group, const Members& members, const KernelSet& kernels,
                         const kernels::Arguments& arguments, auto& threads) const {
  const Axis axis{members.size, layout_.reduced.inner().strides};
  Addresses origin;
  for (std::size_t s = 0; s < layout_.streams(); ++s) {
    const Index first_member = members.list ? 0 : members.first;
    origin[s] =
        layout_.origin()[s] + (s < layout_.inputs() ? first_member : group) * axis.strides[s];
  }
  Index& refused = reporter(threads).first_refused;
  const Index earlier = std::exchange(refused, none_refused);
  const LoopShape shape = shape_alone(members);
  AxisJob(layout_, origin, {{&axis, 1}, members.list}, shape, kernels[shape], arguments)
      .run(threads);
  refused = refused == none_refused ? earlier : std::min(earlier, group);
}

void GroupJob::run(const KernelSet& kernels, const kernels::Arguments& arguments,
                   Team& team) const {
  const kernels::Block common{.arguments = &arguments,
                              .output_strides = layout_.kept.inner().strides,
                              .length = plan_.longest_short(),
                              .strides = layout_.reduced.inner().strides,
                              .members = plan_.batch_members()};

  // A group that would keep one thread busy for much of the whole time is shared among them all.
  const Index large = work() / layers_ / (4 * Index{team.size()});
  const auto run_each = [&](Index count, const auto& group_at) {
    team.for_each(count, [&](Index i, Worker& worker) {
      const auto [group, members] = group_at(i);
      if (members.size <= large) run_alone(group, members, kernels, arguments, worker);
    });
    for (Index i = 0; i < count; ++i) {
      const auto [group, members] = group_at(i);
      if (members.size > large) run_alone(group, members, kernels, arguments, team);
    }
  };

  if (short_shape_ == LoopShape::across) {
    run_each(plan_.size(), [&](Index group) { return std::pair(group, plan_.members(group)); });
    return;
  }
  run_each(std::ssize(plan_.long_groups()), [&](Index i) { return plan_.long_groups()[i]; });
  if (plan_.batches().empty()) return;
  if (short_shape_ == LoopShape::stack) {
    run_patches(kernels[short_shape_], common, team);
  } else {
    run_batches(kernels[short_shape_], common, team);
  }
}

void GroupJob::run_batches(const kernels::Table& table, const kernels::Block& common,
                           Team& team) const {
  const std::span<const kernels::Batch> batches = plan_.batches();
  const Index parts = divide_up(std::ssize(batches), task_batches);
  // Layer by layer: the gathers hop about in a layer, while the indices stream.
  team.for_each(layers_ * parts, [&](Index task, Worker& worker) {
    Addresses origin = layout_.origin();
    advance(origin.data(), layout_.streams(), layout_.kept.all(), task / parts);
    const Index first = task % parts * task_batches;
    kernels::Block block = common;
    block.origin = origin.data();
    block.batches = &batches[first];
    block.batch_count = std::min(task_batches, std::ssize(batches) - first);
    call(table, block, worker);
  });
}

void GroupJob::run_patches(const kernels::Table& table, const kernels::Block& common,
                           Team& team) const {
  const std::span<const kernels::Patch> patches = plan_.stack().patches();
  const Index length = layout_.kept.inner().length;
  const Index packs = divide_up(length, lanes);
  const Index stacks = layers_ / length;
  team.for_each(stacks * packs * std::ssize(patches), [&](Index task, Worker& worker) {
    const Index pack = task / std::ssize(patches);
    const Index first = pack % packs * lanes;
    Addresses origin = layout_.origin();
    advance(origin.data(), layout_.streams(), layout_.kept.all(), pack / packs * length + first);
    kernels::Block block = common;
    block.origin = origin.data();
    block.outputs = std::min<Index>(lanes, length - first);
    block.patch = &patches[task % std::ssize(patches)];
    call(table, block, worker);
  });
}

}  // namespace kernkeep::inline v1::engine
