#include "reduce/axes/folded_job.hpp"

#include <bit>
#include <cstring>

#include "reduce/axes/axis_job.hpp"

namespace kernkeep::inline v1::engine {

Buffer<char> FoldedJob::states(const StateRecords& records, Team& team) const {
  const Axis& rows = layout.reduced.inner();
  const Index columns = layout.kept.inner().length;
  // The leftover rows are one last row, which takes in the last fold if it would not fill a pack.
  const Index least_last = divide_up(kernels::lanes, columns);
  const Index folds = (rows.length - least_last) / fold;
  const Index last = rows.length - folds * fold;
  const Index row_size = columns * records.record_size();
  Buffer<char> merged = allocate<char>((fold + last) * row_size);

  const auto reduce = [&](Index first_row, Index as_one, Index count, char* to, auto& threads) {
    const Layout folded(layout, as_one, count, records.record_size());
    Addresses start;
    for (std::size_t s = 0; s < folded.inputs(); ++s) {
      start[s] = origin[s] + first_row * rows.strides[s];
    }
    start[folded.inputs()] = std::bit_cast<Index>(to);
    const Tiling tiling(folded, folded.reduced.all(), LoopShape::across, table.pack_size);
    AxisJob{tiling, start, table, arguments, nullptr, &records}.run(threads);
    if (layout.has_positions()) {
      for (Index i = columns; i < as_one * columns; ++i) {
        records.move_positions(to + i * records.record_size(), i / columns);
      }
    }
  };
  reduce(0, fold, folds, merged.get(), team);
  reduce(folds * fold, last, 1, merged.get() + fold * row_size, team.leader());
  records.merge_rows(merged.get(), fold + last, columns, arguments);
  return merged;
}

void FoldedJob::run(Team& team) const {
  const StateRecords records(table);
  const Axis& columns = layout.kept.inner();
  const Index size = records.record_size();
  const Buffer<char> merged = states(records, team);
  if (writes_states) {
    for (Index column = 0; column < columns.length; ++column) {
      const Index address = origin[layout.inputs()] + column * columns.strides[layout.inputs()];
      std::memcpy(std::bit_cast<char*>(address), merged.get() + column * size, size);
    }
  } else if (!records.finish(merged.get(), size, columns.length, arguments, origin.data(),
                             columns.strides, layout.streams())) {
    team.leader().first_refused = 0;
  }
}

}  // namespace kernkeep::inline v1::engine
