// Runs the kernel of a reduction that streams labels. Threads share out layers, and chunks or
// groups.

#include <algorithm>
#include <bit>
#include <utility>
#include <vector>

#include "reduce/axes/subtrees.hpp"
#include "reduce/axes/tiling.hpp"
#include "reduce/labels/over_labels.hpp"
#include "reduce/lists/group_plan.hpp"
#include "reduce/partial/records.hpp"

namespace kernkeep::inline v1::engine {
namespace {

using kernels::Labelling;
using kernels::lanes;

/// Enough for threads of unequal speed to finish together. Each costs a set of states.
constexpr Index tasks_for_a_thread = 4;
/// The least values that make a task worth handing out.
constexpr Index task_values = 32768;
/// From so many groups, a step waits for its state far longer than it takes to read its value.
constexpr Index least_shared_groups = 32768;

struct LabelJob {
  void run(Team& team) const;

  const OverLabels& schedule;
  const Layout& layout;
  const Labels& labels;
  const Addresses& origin;
  const kernels::Table& table;
  const kernels::Arguments& arguments;
  const StateRecords* records;
};

/// The order in which the states of a job's chunks are merged.
struct ChunkTree {
  Span whole() const {
    return {0, std::max<Index>(divide_up(job.labels.size(), job.schedule.chunk), 1)};
  }
  static bool is_leaf(Span chunks) { return chunks.size == 1; }
  static std::pair<Span, Span> halves(Span chunks) {
    const Index first = divide_up(chunks.size, 2);
    return {{chunks.begin, first}, {chunks.begin + first, chunks.size - first}};
  }

  const LabelJob& job;
};

Index tiles_in_row(const LabelJob& job) {
  return divide_up(job.layout.kept.inner().length, job.schedule.tile_layers);
}

/// Neighbouring layers, whose states are made together. Each *part* of them, one layer or a pack of
/// layers, has a table of states: as many packs as its `groups` need. Those begin at a whole pack,
/// and the others' values are passed over, which changes no bit.
class LayerTile {
 public:
  LayerTile(const LabelJob& job, Index number, Span groups)
      : job_(job),
        layout_(job.layout),
        stacked_(job.schedule.shape == LoopShape::labels_stack),
        groups_(groups),
        table_packs_(stacked_ ? groups.size : divide_up(groups.size, lanes)) {
    const Axis& axis = layout_.kept.inner();
    const Index first = number % tiles_in_row(job) * job.schedule.tile_layers;
    layers_ = std::min(job.schedule.tile_layers, axis.length - first);
    parts_ = divide_up(layers_, job.schedule.pack_layers);
    std::copy_n(job.origin.begin(), label_stream(), origin_.begin());
    origin_[label_stream()] = 0;
    advance(origin_.data(), layout_.streams(), layout_.kept.all(),
            number / tiles_in_row(job) * axis.length + first);
  }

  Index states_size() const { return parts_ * table_size(); }

  /// Returns the states, which are the worker's.
  char* reduce_subtree(Span chunks, Worker& worker) const {
    const Index levels =
        1 + static_cast<Index>(std::bit_width(static_cast<std::uint64_t>(chunks.size - 1)));
    auto* const states = static_cast<char*>(worker.states.reserve(levels * states_size()));
    reduce_chunks(chunks, states, worker);
    return states;
  }

  void merge(char* states, const char* later) const {
    job_.table.merge(states, later, parts_ * table_packs_, job_.arguments);
  }

  void finish(char* states, Worker& worker) const {
    for (Index part = 0; part < parts_; ++part) {
      const Addresses origin = origin_of(part, origin_);
      for (Index p = 0; p < table_packs_; ++p, states += job_.table.pack_size) {
        const Index group = groups_.begin + (stacked_ ? p : p * lanes);
        const Index outputs =
            stacked_ ? layers_of(part) : std::min<Index>(lanes, job_.labels.count() - group);
        if (finish_pack(states, origin, group, outputs) || group >= worker.first_refused) continue;
        const Index refused = stacked_ ? group : group + first_refused_lane(states, origin, group);
        worker.first_refused = std::min(worker.first_refused, refused);
      }
    }
  }

 private:
  std::size_t label_stream() const { return layout_.streams() - 1; }
  Index table_size() const { return table_packs_ * job_.table.pack_size; }
  Index layers_of(Index part) const {
    return std::min(job_.schedule.pack_layers, layers_ - part * job_.schedule.pack_layers);
  }

  Addresses origin_of(Index part, const Addresses& of_first) const {
    Addresses origin;
    const Index* const strides = layout_.kept.inner().strides;
    for (std::size_t s = 0; s < layout_.streams(); ++s) {
      origin[s] = of_first[s] + part * job_.schedule.pack_layers * strides[s];
    }
    return origin;
  }

  void reduce_chunks(Span chunks, char* states, Worker& worker) const {
    if (ChunkTree::is_leaf(chunks)) {
      reduce_chunk(chunks.begin, states, worker);
      return;
    }
    const auto [first, second] = ChunkTree::halves(chunks);
    reduce_chunks(first, states, worker);
    reduce_chunks(second, states + states_size(), worker);
    merge(states, states + states_size());
  }

  void reduce_chunk(Index chunk, char* states, Worker& worker) const {
    const Axis& run = layout_.reduced.inner();
    const bool rising = !layout_.has_positions() || run.strides[layout_.inputs() - 1] == 1;
    Labelling labelling{.count = groups_.size, .adjacent = layout_.packed(run) && rising};
    const Index room = job_.schedule.piece + kernels::label_lookahead;
    auto* const labels = static_cast<Member*>(worker.offsets.reserve(room * Index{sizeof(Member)}));
    kernels::Block block{.arguments = &job_.arguments,
                         .output_strides = layout_.kept.inner().strides,
                         .strides = run.strides,
                         .members = labels,
                         .labelling = &labelling};
    const Index space =
        divide_up(job_.table.workspace_size(block), kernels::alignment) * kernels::alignment;
    auto* const workspaces = static_cast<char*>(worker.workspace.reserve(parts_ * space));

    const auto call = [&](Labelling::Step step, const Addresses& at) {
      labelling.step = step;
      for (Index part = 0; part < parts_; ++part) {
        const Addresses origin = origin_of(part, at);
        block.origin = origin.data();
        block.outputs = layers_of(part);
        block.states = states + part * table_size();
        block.workspace = workspaces + part * space;
        job_.table.reduce(block);
      }
    };

    call(Labelling::Step::open, origin_);
    const Index end = std::min(job_.labels.size(), (chunk + 1) * job_.schedule.chunk);
    for (Index next = chunk * job_.schedule.chunk; next < end; next += block.length) {
      block.length = std::min({job_.schedule.piece, end - next, run.length - next % run.length});
      Addresses at = origin_of(0, origin_);
      advance(at.data(), layout_.streams(), layout_.reduced.all(), next);
      job_.labels.read(at[label_stream()], run.strides[label_stream()],
                       std::span(labels, block.length));
      if (groups_.size != job_.labels.count()) keep_own(std::span(labels, block.length));
      std::fill_n(labels + block.length, kernels::label_lookahead, kernels::no_label);
      call(Labelling::Step::take, at);
    }
    call(Labelling::Step::close, origin_);
  }

  void keep_own(std::span<Member> labels) const {
    const auto first = static_cast<Member>(groups_.begin);
    const auto count = static_cast<Member>(groups_.size);
    for (Member& label : labels) label = label - first < count ? label - first : kernels::no_label;
  }

  Addresses results_of(const Addresses& origin, Index group) const {
    Addresses results;
    for (std::size_t s = 0; s < layout_.streams(); ++s) {
      results[s] = origin[s] + group * job_.schedule.group_strides[s];
    }
    return results;
  }

  /// False if the kernel refused a result.
  bool finish_pack(char* pack, const Addresses& origin, Index group, Index outputs) const {
    const Addresses results = results_of(origin, group);
    const Index* const strides =
        stacked_ ? layout_.kept.inner().strides : job_.schedule.group_strides.data();
    Index refused = none_refused;
    const kernels::Block block{.arguments = &job_.arguments,
                               .origin = results.data(),
                               .outputs = outputs,
                               .output_strides = strides,
                               .strides = strides,
                               .states = pack,
                               .first_refused = &refused};
    if (job_.records) {
      job_.records->write(block, layout_.inputs());
    } else {
      job_.table.finish(block);
    }
    return refused == none_refused;
  }

  /// A kernel says only that it refused some lane of a pack, so each is finished again alone.
  Index first_refused_lane(char* pack, const Addresses& origin, Index group) const {
    const StateRecords records(job_.table);
    const Index size = records.record_size();
    std::vector<char> each(lanes * size);
    const auto address = std::bit_cast<Index>(each.data());
    records.write({.origin = &address, .outputs = lanes, .output_strides = &size, .states = pack},
                  0);
    Index lane = 0;
    while (lane + 1 < std::min<Index>(lanes, job_.labels.count() - group) &&
           records.finish(&each[lane * size], size, 1, job_.arguments,
                          results_of(origin, group + lane).data(),
                          job_.schedule.group_strides.data(), layout_.streams())) {
      ++lane;
    }
    return lane;
  }

  const LabelJob& job_;
  const Layout& layout_;
  bool stacked_;
  Span groups_;
  Index table_packs_;
  Index layers_;
  Index parts_;
  Addresses origin_;
};

void LabelJob::run(Team& team) const {
  const Index tiles = tiles_in_row(*this) * element_count(layout.kept.outer());
  const Index wanted = team.size() * tasks_for_a_thread;
  const ChunkTree tree{*this};
  const Span all{0, labels.count()};
  // Very many groups make few chunks. Each thread then reads all the values, for some of the
  // groups.
  const Index shares = std::min<Index>(team.size() / tiles, all.size / least_shared_groups);
  if (shares > tree.whole().size) {
    const Index share = divide_up(all.size, shares * lanes) * lanes;
    team.for_each(tiles * divide_up(all.size, share), [&](Index task, Worker& worker) {
      const Index first = task / tiles * share;
      const LayerTile tile(*this, task % tiles, {first, std::min(share, all.size - first)});
      tile.finish(tile.reduce_subtree(tree.whole(), worker), worker);
    });
    return;
  }
  if (team.size() > 1 && tiles < wanted && !ChunkTree::is_leaf(tree.whole())) {
    const auto tile_at = [&](Index number) { return LayerTile(*this, number, all); };
    Subtrees(tree, tiles, wanted).run(team, tile_at(0).states_size(), tile_at);
    return;
  }
  const Index together = divide_up(task_values, schedule.tile_layers * (labels.size() + 1));
  team.for_each(divide_up(tiles, together), [&](Index task, Worker& worker) {
    for (Index number = task * together; number < std::min(tiles, (task + 1) * together);
         ++number) {
      const LayerTile tile(*this, number, all);
      tile.finish(tile.reduce_subtree(tree.whole(), worker), worker);
    }
  });
}

}  // namespace

void OverLabels::run(const Job& job, Team& team) const {
  const Labels& labels = *job.call.options.groups->plan().labels();
  LabelJob{*this, layout, labels, job.origin, job.kernels[shape], job.arguments, job.records}.run(
      team);
}

}  // namespace kernkeep::inline v1::engine
