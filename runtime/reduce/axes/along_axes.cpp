#include "reduce/axes/along_axes.hpp"

#include <algorithm>

#include "reduce/axes/axis_job.hpp"
#include "reduce/axes/folded_job.hpp"

namespace kernkeep::inline v1::engine {
namespace {

using kernels::lanes;
using kernels::short_length;
using enum LoopShape;

// The constants and rules of this file fix the order of additions, so they are kernel ABI.

/// From these lengths, merging the lanes of each row costs less than transposing the rows.
constexpr Index shortest_along = Index{2} * lanes;
constexpr Index shortest_along_if_slow = Index{8} * lanes;
/// AVX2 has no minimum of 64-bit integers, so selection overtakes a sorting network of them sooner.
constexpr Index longest_wide_sort = Index{10} * lanes;

/// With this many columns, a last pack that overlaps the one before it wastes little.
constexpr Index folded_columns = 128;
/// With fewer values, merging the columns' states would take longer than it saves.
constexpr Index least_folded = Index{1} << 17;

Index choose_fold(const Layout& layout, const Pass& pass) {
  const Axis& columns = layout.kept.inner();
  const Axis& rows = layout.reduced.inner();
  const bool is_matrix = layout.kept.all().size() == 1 && layout.reduced.all().size() == 1 &&
                         layout.packed(columns) &&
                         Layout::continues(rows, columns, pass.values.views.size());
  const bool pays = columns.length > 1 && columns.length < folded_columns &&
                    columns.length * rows.length >= least_folded;
  return pass.mergeable() && is_matrix && pays ? divide_up(folded_columns, columns.length) : 1;
}

/// Whether its states take so long to merge that rows of a hundred values are better read across.
/// What rounds must come out alike fused and alone, so a sum goes the way that suits a variance.
bool merges_slowly(const Pass& pass) {
  return pass.rounds() || pass.has_custom() || pass.needs_positions();
}

/// A short row is cheaper to read across than to merge its lanes, or to sort beside others than to
/// select in.
Index longest_across(const Layout& layout, const Pass& pass) {
  if (!pass.mergeable())
    return size_of(pass.values.dtype()) == 8 ? longest_wide_sort : short_length;
  const bool transposes = layout.reduced.all().size() == 1 &&
                          layout.packed(layout.reduced.inner()) &&
                          layout.kept.inner().length >= lanes;
  return transposes && merges_slowly(pass) ? shortest_along_if_slow - 1 : 0;
}

/// The fewest results that are worth reading across, when each has `size` values.
Index least_outputs_across(const Pass& pass, Index size, bool short_rows) {
  if (short_rows) return lanes / 4;
  // Half a pack of columns is still better than reading the same memory again for each.
  if (pass.mergeable()) return lanes / 2;
  // Alone, a long column is not copied, which is worth reading a narrow matrix again.
  return !pass.needs_order() && size >= kernels::least_sampled ? Index{8} * lanes : lanes;
}

/// Also turns the layout's axes, so that the lanes run along a long one.
LoopShape choose_shape(Layout& layout, const Pass& pass) {
  if (layout.reduced.inner().length < lanes && !pass.needs_order())
    layout.reduced.turn_to_longest();
  const Axis& run = layout.reduced.inner();
  const Index size = element_count(layout.reduced.all());

  const bool short_rows = run.length < shortest_along || size <= longest_across(layout, pass);
  if (short_rows && layout.kept.inner().length < lanes / 2) layout.kept.turn_to_longest();
  const Axis& outputs = layout.kept.inner();
  const bool fills_lanes = outputs.length >= least_outputs_across(pass, size, short_rows);

  if ((short_rows || layout.closer(outputs, run)) && fills_lanes &&
      (pass.mergeable() || size <= longest_column)) {
    if (layout.contiguous(outputs)) return across;
    const bool one_row = layout.reduced.all().size() == 1 && layout.packed(run);
    return one_row ? across_rows : across_strided;
  }
  return layout.contiguous(run) ? along : along_strided;
}

}  // namespace

LoopShapeSet AlongAxes::possible_shapes() {
  return {along, along_strided, across, across_strided, across_rows};
}

AlongAxes::AlongAxes(const PlannerInput& given)
    : Schedule({given.pass, given.call.input, given.domain, given.results}),
      fold_(choose_fold(layout, given.pass)),
      shape_(fold_ > 1 ? across : choose_shape(layout, given.pass)) {
  shapes = shape_;
  longest = element_count(layout.reduced.all());
  work = element_count(layout.kept.all()) * longest;
}

void AlongAxes::cut(const KernelSet& kernels) {
  tiling_.emplace(layout, layout.reduced.all(), shape_, kernels[shape_].pack_size);
}

void AlongAxes::run(const Job& job, Team& team) const {
  const kernels::Table& table = job.kernels[shape_];
  if (fold_ > 1) {
    FoldedJob{layout, fold_, job.origin, table, job.arguments, job.records != nullptr}.run(team);
  } else {
    AxisJob{*tiling_, job.origin, table, job.arguments, nullptr, job.records}.run(team);
  }
}

}  // namespace kernkeep::inline v1::engine
