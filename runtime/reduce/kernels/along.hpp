#pragma once

#include "pack.hpp"
#include "spacing.hpp"
#include "steps.hpp"

namespace kernkeep::kernels {

/// One result at a time, with its values dealt to the lanes.
template <LoopShape shape, class Source, class Reducer>
class Along {
  static constexpr int streams = Source::streams;
  // How far on the prefetching is.
  static constexpr Index bytes_ahead = 4096;
  static constexpr Index vectors_ahead = 16;  // Of strided ones.

 public:
  using States = Pack<Reducer>;

  static Index workspace_size(const Block& block) {
    if constexpr (Reducer::mergeable) {
      const Index for_fold = is_large<Reducer> ? 2 : 0;
      return (lesser<Index>(lanes, block.outputs) + for_fold) * sizeof(Reducer);
    }
    const Index steps = block.runs * ((block.length + lanes - 1) / lanes);
    return Reducer::workspace_size(steps, *block.arguments);
  }

  static void reduce(const Block& block) {
    const Arguments arguments = *block.arguments;
    const auto origin = Cursor<streams>::from(block.origin);
    const auto output_strides = Cursor<streams>::from(block.output_strides);
    const Spacing<streams> spacing(block.strides, block.length);
    const Index offered = block.runs * block.length;

    for (Index p = 0; p < pack_count(block); ++p) {
      const Place place = Place::of_pack(block, p);
      auto* rows = static_cast<Reducer*>(block.workspace);
      for (Index r = 0; r < place.count; ++r) {
        Local<Reducer> reducer = start<Reducer>(arguments, Reducer::mergeable ? rows + r : rows);
        const auto row = origin.moved(output_strides, place.first_output + r);
        for (Index run = 0; run < block.runs; ++run) {
          if constexpr (Reducer::flushes) {
            if (run != 0) reducer.flush();
          }
          const auto first = row.moved(Cursor<streams>::from(block.run_offsets + run * streams));
          take_run(reducer, block, arguments, first, spacing);
        }
        if constexpr (Reducer::mergeable) {
          if constexpr (!is_large<Reducer>) rows[r] = reducer;
        } else {
          reducer.finish_row(place.of_lane(r), offered);
        }
      }
      if constexpr (Reducer::mergeable) {
        fold(rows, place.count, arguments);
        Pack<Reducer>& pack = static_cast<Pack<Reducer>*>(block.states)[p];
        pack.reducer = rows[0];
        pack.offered = offered;
      }
    }
  }

 private:
  static void take_run(Reducer& reducer, const Block& block, const Arguments& arguments,
                       const Cursor<streams>& first, const Spacing<streams>& spacing) {
    const Index length = block.length;
    const Member* members = block.members;
    const auto read = [&](Index i) {
      if constexpr (shape == LoopShape::along_listed) {
        return Source::read(Listed<streams>{first, spacing.strides, members + i});
      } else if constexpr (shape == LoopShape::along) {
        return Source::read(
            Contiguous<streams>{first, i, spacing.strides, Cursor<streams>::all(bytes_ahead)});
      } else {
        spacing.prefetch(first.moved(spacing.strides, i + vectors_ahead * lanes), Source::views);
        return Source::read(Strided<streams>{first.moved(spacing.strides, i), spacing});
      }
    };
    const auto vector = [&](Index i, int later = 0) { return read((i + later) * lanes); };
    if constexpr (shape == LoopShape::along && Source::light) {
      take_rows<Lanes::one_result>(reducer, 0, length / lanes, arguments, vector, vector);
    } else {
      in_chunks(reducer, 0, length / lanes,
                [&](Index i) { reducer.step(vector(i), every_lane, arguments); });
    }

    // The last vector reaches back over values already taken, so nothing past the end is read.
    if (const auto rest = static_cast<i32>(length % lanes); rest != 0) {
      const bool alone = shape == LoopShape::along_strided && length < lanes;
      const Mask fresh = mask(alone ? lane_numbers < rest : lane_numbers >= lanes - rest);
      reducer.step(read(alone ? 0 : length - lanes), fresh, arguments);
    }
  }

  /// Leaves all lanes of `rows[r]` merged in lane `r` of `rows[0]`. Each round merges neighbouring
  /// lanes of two rows at once, so a row costs one merge, not four.
  static void fold(Reducer* rows, Index count, const Arguments& arguments) {
    Reducer* const spare = rows + count;
    for (int width = lanes; width > 1; width /= 2, count = (count + 1) / 2) {
      for (Index r = 0; r < count; r += 2) {
        Local<Reducer> even = blank<Reducer>(spare);
        Local<Reducer> odd = blank<Reducer>(spare + 1);
        Reducer::fields([](auto&... members) { unzip(members...); }, even, odd, rows[r],
                        rows[lesser(r + 1, count - 1)]);
        even.merge(odd, arguments);
        rows[r / 2] = even;
      }
    }
  }
};

}  // namespace kernkeep::kernels

namespace kernkeep::words {
template <class Source, class Reducer>
using along = kernels::Along<kernels::LoopShape::along, Source, Reducer>;
template <class Source, class Reducer>
using along_strided = kernels::Along<kernels::LoopShape::along_strided, Source, Reducer>;
template <class Source, class Reducer>
using along_listed = kernels::Along<kernels::LoopShape::along_listed, Source, Reducer>;
}  // namespace kernkeep::words
