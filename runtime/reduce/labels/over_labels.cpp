#include "reduce/labels/over_labels.hpp"

#include <algorithm>
#include <bit>

#include "reduce/labels/labelled_axes.hpp"
#include "reduce/lists/group_plan.hpp"
#include "reduce/lists/over_lists.hpp"

namespace kernkeep::inline v1::engine {
namespace {

using kernels::lanes;

// These, with the choice of a loop shape, fix the order of additions: they are kernel ABI.
constexpr Index least_chunk = Index{1} << 17;
/// With this many values for each label in a chunk, making and merging states costs little.
constexpr Index chunk_for_a_label = 128;

/// A stack has sixteen times the states, which should stay in cache.
constexpr Index most_stacked_labels = 1024;
/// Where it saves reading the same memory again, they may take some tens of megabytes.
constexpr Index most_interleaved_labels = Index{1} << 16;

/// Packs of interleaved layers take turns at a piece, which must be short enough to stay in cache.
constexpr Index shared_piece_length = 128;
constexpr Index most_tile_packs = 16;
constexpr Index most_tile_states = 8192;

Layout layout_with_labels(const PlannerInput& given) {
  const auto& [pass, call, domain, results] = given;
  const Dims& shape = call.input.shape();
  std::vector<Dims> strides;
  for (const Index* const result : results) {
    Dims& own = strides.emplace_back(over_input_axes(result, domain, shape.size()));
    own[std::countr_zero(domain.reduced)] = 0;
  }
  Dims& of_labels = strides.emplace_back(shape);
  Index inner = 1;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    of_labels[axis] =
        contains(domain.reduced, axis) ? std::exchange(inner, inner * shape[axis]) : 0;
  }

  std::vector<const Index*> rows(strides.size());
  std::ranges::transform(strides, rows.begin(), &Dims::begin);
  Domain whole = domain;
  whole.keeps_rank = true;
  return {pass, call.input, whole, rows};
}

}  // namespace

bool OverLabels::takes(const PlannerInput& given) {
  const auto& [pass, call, domain, results] = given;
  if (!pass.mergeable()) return false;
  // With no group, lists would name no kernel, and even no states have a kernel that lays them out.
  if (call.options.groups->size() == 0 || !joins_without_copy(call.input, domain)) return true;
  // Where each position is a long row, lists take little room, and they let each state be finished
  // while it is in cache. A state for each label and layer could be larger than the input.
  return !OverLists::takes_rows(joined_layout(pass, call.input, domain, results));
}

OverLabels::OverLabels(const PlannerInput& given) : Schedule(layout_with_labels(given)) {
  const Labels& labels = *given.call.options.groups->plan().labels();
  chunk = std::max(least_chunk, chunk_for_a_label * labels.count());
  longest = labels.size();
  work = element_count(layout.kept.all()) * labels.size();
  for (std::size_t r = 0; r < given.results.size(); ++r) {
    group_strides[layout.inputs() + r] = given.results[r][std::countr_zero(given.domain.reduced)];
  }
  choose_shape(labels.count());
  shapes = shape;
}

void OverLabels::choose_shape(Index labels) {
  if (layout.reduced.inner().length < lanes) layout.reduced.turn_to_longest();
  if (layout.kept.inner().length < least_stack) layout.kept.turn_to_longest();
  const bool interleaved = layout.closer(layout.kept.inner(), layout.reduced.inner());
  if (layout.kept.inner().length < least_stack ||
      labels > (interleaved ? most_interleaved_labels : most_stacked_labels)) {
    return;
  }
  shape = LoopShape::labels_stack;
  tile_layers = pack_layers = lanes;
  if (interleaved && layout.kept.inner().length > lanes) {
    tile_layers *= std::clamp<Index>(most_tile_states / (labels + 1), 1, most_tile_packs);
    piece = shared_piece_length;
  }
}

}  // namespace kernkeep::inline v1::engine
