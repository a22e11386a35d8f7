#pragma once

#include "segment.hpp"

namespace kernkeep::kernels {

/// Windows for Quantiles. Each lane's window is kept sorted, and one sweep both removes a value and
/// inserts another. That has no branch, so for short windows it beats any logarithmic structure.
template <class Source, class Quantiles>
class SortedWindows {
  using Key = typename Quantiles::Key;

 public:
  static Index workspace_size(const Block& block) {
    return (block.segment->size + 1) * Index{sizeof(Vec<Key>)};
  }

  static void reduce(const Block& block) {
    const Segment segment = *block.segment;
    auto* const sorted = static_cast<Vec<Key>*>(block.workspace);
    for_each_pack<Source, false>(block, [&](const auto& rows, Index /*pack*/) {
      for (Index i = 0; i <= segment.size; ++i) sorted[i] = highest<Key>;
      Vec<i32> count{};
      Vec<i32> nans{};
      const auto keys_at = [&](Index row, i32 change) {
        const bool exists = row >= segment.leaving_begin && row < window_end(segment, row);
        if (!exists) return splat(highest<Key>);
        const typename Source::Row values = rows.read(row);
        const Mask keep = Quantiles::takes(values);
        count += convert<i32>(keep) & change;
        nans += convert<i32>(keep & is_nan(values.value)) & change;
        return select(keep, Quantiles::keys_of(values), splat(highest<Key>));
      };

      for (Index row = segment.leaving_begin; row < segment.results_end; ++row) {
        rows.template prefetch<true>(row);
        const Index filled = lesser(row + 1 - segment.leaving_begin, segment.size);
        replace(sorted, filled, keys_at(row - segment.size, -1), keys_at(row, 1));
        if (row < segment.results_begin) continue;
        Quantiles::write_sorted(rows.place(row), sorted, convert<Index>(count), mask(nans != 0));
      }
    });
  }

 private:
  /// `leaving` is among the `size` sorted rows, which the highest key follows.
  static void replace(Vec<Key>* sorted, Index size, Vec<Key> leaving, Vec<Key> entering) {
    Vec<Key> below = lowest<Key>;
    for (Index i = 0; i < size; ++i) {
      const Vec<Key> stays = select(mask(sorted[i] < leaving), sorted[i], sorted[i + 1]);
      sorted[i] = __builtin_elementwise_max(below, __builtin_elementwise_min(stays, entering));
      below = stays;
    }
  }
};

}  // namespace kernkeep::kernels

namespace kernkeep::words {
template <class Source, class Reducer>
using windows_sorted = kernels::SortedWindows<Source, Reducer>;
}  // namespace kernkeep::words
