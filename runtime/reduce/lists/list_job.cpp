// Runs the kernels of a reduction over index lists.

#include <algorithm>
#include <utility>

#include "reduce/axes/axis_job.hpp"
#include "reduce/labels/labelled_axes.hpp"
#include "reduce/lists/group_plan.hpp"
#include "reduce/lists/over_lists.hpp"
#include "reduce/lists/stack_plan.hpp"

namespace kernkeep::inline v1::engine {
namespace {

using kernels::lanes;

constexpr Index task_batches = 64;

struct ListJob {
  void run(Team& team) const;

  const OverLists& schedule;
  const Layout& layout;
  const ListPlan& groups;
  const Addresses& origin;
  const KernelSet& kernels;
  const kernels::Arguments& arguments;
  const StateRecords* records;
};

Worker& reporter(Team& team) { return team.leader(); }
Worker& reporter(Worker& worker) { return worker; }

/// Weights are the last view, and no reducer that takes them reads positions.
std::size_t weight_stream(const ListJob& job) { return job.layout.inputs() - 1; }

/// Of the first layer, for kernels that read the lists as they were given.
Addresses origin_for_lists(const ListJob& job) {
  Addresses origin;
  std::copy_n(job.origin.begin(), job.layout.streams(), origin.begin());
  if (const EntryWeights& weights = job.groups.weights()) {
    origin[weight_stream(job)] = weights.stream_beside(job.groups.indices().data());
  }
  return origin;
}

/// On a Team, or on one Worker.
void run_alone(const ListJob& job, Index group, const Members& members, auto& threads) {
  const Layout& layout = job.layout;
  const Axis axis{members.size, layout.reduced.inner().strides};
  Addresses origin = origin_for_lists(job);
  for (std::size_t s = 0; s < layout.streams(); ++s) {
    const Index first_member = members.list ? 0 : members.first;
    origin[s] += (s < layout.inputs() ? first_member : group) * axis.strides[s];
  }
  Index& refused = reporter(threads).first_refused;
  const Index earlier = std::exchange(refused, none_refused);
  const LoopShape shape = job.schedule.shape_alone(members);
  const kernels::Table& table = job.kernels[shape];
  const Tiling tiling(layout, {&axis, 1}, shape, table.pack_size);
  AxisJob{tiling, origin, table, job.arguments, members.list, job.records}.run(threads);
  refused = refused == none_refused ? earlier : std::min(earlier, group);
}

/// Reduces `group_at(i)`, a group and its members, for each `i` below `count`.
void run_each_alone(const ListJob& job, Index count, const auto& group_at, Team& team) {
  // A group that would keep one thread busy for much of the whole time is shared among them all.
  const Index large = job.schedule.work / job.schedule.layers / (4 * Index{team.size()});
  team.for_each(count, [&](Index i, Worker& worker) {
    const auto [group, members] = group_at(i);
    if (members.size <= large) run_alone(job, group, members, worker);
  });
  for (Index i = 0; i < count; ++i) {
    const auto [group, members] = group_at(i);
    if (members.size > large) run_alone(job, group, members, team);
  }
}

/// What the blocks of the short groups have in common.
kernels::Block short_block(const ListJob& job, const Addresses& origin) {
  return {.arguments = &job.arguments,
          .origin = origin.data(),
          .output_strides = job.layout.kept.inner().strides,
          .length = job.groups.longest_short(),
          .strides = job.layout.reduced.inner().strides,
          .members = job.groups.batch_members()};
}

void reduce_block(const kernels::Table& table, kernels::Block& block, Worker& worker) {
  block.workspace = worker.workspace.reserve(table.workspace_size(block));
  block.first_refused = &worker.first_refused;
  table.reduce(block);
}

/// Reduces `lanes` long groups of the one layer, from number `first` of them.
void run_long_batch(const ListJob& job, Index first, Worker& worker) {
  static constexpr Addresses no_offsets{};
  kernels::Batch batch{.count = lanes};
  std::array<const Member*, lanes> lists;
  for (Index lane = 0; lane < lanes; ++lane) {
    const auto& [group, members] = job.groups.long_groups()[first + lane];
    batch.groups[lane] = group;
    batch.sizes[lane] = static_cast<Member>(members.size);
    lists[lane] = members.list;
  }
  const Addresses origin = origin_for_lists(job);
  kernels::Block block{.arguments = &job.arguments,
                       .origin = origin.data(),
                       .outputs = lanes,
                       .output_strides = no_offsets.data(),
                       .runs = 1,
                       .run_offsets = no_offsets.data(),
                       .strides = job.layout.reduced.inner().strides,
                       .batches = &batch,
                       .lists = lists.data()};
  reduce_block(job.kernels[LoopShape::along_listed], block, worker);
}

Addresses origin_of_layer(const ListJob& job, Index layer) {
  Addresses origin;
  std::copy_n(job.origin.begin(), job.layout.streams(), origin.begin());
  advance(origin.data(), job.layout.streams(), job.layout.kept.all(), layer);
  if (job.groups.weights()) {
    origin[weight_stream(job)] =
        job.schedule.short_shape == LoopShape::stack
            ? job.groups.stack().weight_stream()
            : job.groups.batch_weights().stream_beside(job.groups.batch_members());
  }
  return origin;
}

void run_batches(const ListJob& job, Team& team) {
  const std::span<const kernels::Batch> batches = job.groups.batches();
  const Index parts = divide_up(std::ssize(batches), task_batches);
  // Layer by layer: the gathers hop about in a layer, while the indices stream.
  team.for_each(job.schedule.layers * parts, [&](Index task, Worker& worker) {
    const Addresses origin = origin_of_layer(job, task / parts);
    const Index first = task % parts * task_batches;
    kernels::Block block = short_block(job, origin);
    block.batches = &batches[first];
    block.batch_count = std::min(task_batches, std::ssize(batches) - first);
    reduce_block(job.kernels[job.schedule.short_shape], block, worker);
  });
}

void run_patches(const ListJob& job, Team& team) {
  const std::span<const kernels::Patch> patches = job.groups.stack().patches();
  const Index length = job.layout.kept.inner().length;
  const Index packs = divide_up(length, lanes);
  const Index stacks = job.schedule.layers / length;
  // Where a node's layers lie together, the packs take turns at a patch while it is in cache.
  const bool in_turns = job.layout.closer(job.layout.kept.inner(), job.layout.reduced.inner());
  const Index count = std::ssize(patches);
  team.for_each(stacks * packs * count, [&](Index task, Worker& worker) {
    const Index pack = in_turns ? task / (packs * count) * packs + task % packs : task / count;
    const Index first = pack % packs * lanes;
    const Addresses origin = origin_of_layer(job, pack / packs * length + first);
    kernels::Block block = short_block(job, origin);
    block.outputs = std::min<Index>(lanes, length - first);
    block.patch = &patches[(in_turns ? task / packs : task) % count];
    reduce_block(job.kernels[job.schedule.short_shape], block, worker);
  });
}

void ListJob::run(Team& team) const {
  if (schedule.short_shape == LoopShape::across) {
    const auto any_group = [&](Index group) { return std::pair(group, groups.members(group)); };
    run_each_alone(*this, groups.size(), any_group, team);
    return;
  }
  team.for_each(schedule.batched_groups / lanes,
                [&](Index i, Worker& worker) { run_long_batch(*this, i * lanes, worker); });
  const auto others = groups.long_groups().subspan(schedule.batched_groups);
  run_each_alone(*this, std::ssize(others), [&](Index i) { return others[i]; }, team);
  if (groups.batches().empty()) return;
  if (schedule.short_shape == LoopShape::stack) {
    run_patches(*this, team);
  } else {
    run_batches(*this, team);
  }
}

}  // namespace

void OverLists::run(const Job& job, Team& team) const {
  Addresses origin;
  std::copy_n(job.origin.begin(), layout.streams(), origin.begin());
  const auto copies = copy_for_joining(job.call.input, job.domain, origin);
  const ListPlan& groups = job.call.options.groups->plan().lists();
  ListJob{*this, layout, groups, origin, job.kernels, job.arguments, job.records}.run(team);
}

}  // namespace kernkeep::inline v1::engine
