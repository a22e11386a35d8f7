#pragma once

#include "../simd/spacing.hpp"
#include "merge_lanes.hpp"
#include "pack.hpp"
#include "steps.hpp"

namespace kernkeep::kernels {

/// One result at a time, with its values dealt to the lanes.
template <LoopShape shape, class Source, class Reducer>
class Along {
  static constexpr int streams = Source::streams;
  // How far on the prefetching is.
  static constexpr Index bytes_ahead = 4096;
  static constexpr Index vectors_ahead = 16;  // Of strided ones.
  // A band counts in 32 bits for each lane.
  static constexpr Index most_sampled = Index{1} << 34;

 public:
  using States = Pack<Reducer>;

  static Index workspace_size(const Block& block) {
    if constexpr (Reducer::mergeable) {
      const Index for_merging = is_large<Reducer> ? 2 : 0;
      return (lesser<Index>(lanes, block.outputs) + for_merging) * sizeof(Reducer);
    }
    const Index steps = block.runs * ((block.length + lanes - 1) / lanes);
    return Reducer::workspace_size(steps, *block.arguments);
  }

  static void reduce(const Block& block) {
    if constexpr (!Reducer::mergeable) {
      finish_rows(block);
    } else if (shape == LoopShape::along_strided && block.runs == 1 && block.length < lanes) {
      if constexpr (shape == LoopShape::along_strided) reduce_few(block);
    } else {
      reduce_rows(block);
    }
  }

 private:
  static void finish_rows(const Block& block) {
    const Arguments arguments = *block.arguments;
    const Spacing<streams> spacing(block.strides, block.length);
    for (Index output = 0; output < block.outputs; ++output) {
      // A row whose sample misleads is taken again without one.
      for (bool may_sample = block.runs == 1;; may_sample = false) {
        auto reducer = start<Reducer>(arguments, block.workspace);
        take_row(reducer, block, arguments, output, spacing, may_sample);
        if (reducer.finish_row({block, 1, output}, block.runs * block.length)) break;
      }
    }
  }

  static void reduce_rows(const Block& block) {
    const Arguments arguments = *block.arguments;
    const Spacing<streams> spacing(block.strides, block.length);
    auto* rows = static_cast<Reducer*>(block.workspace);
    for (Index p = 0; p < pack_count(block); ++p) {
      const Place place = Place::of_pack(block, p);
      for (Index r = 0; r < place.count; ++r) {
        Local<Reducer> reducer = start<Reducer>(arguments, rows + r);
        take_row(reducer, block_of_row(block, r), arguments, place.first_output + r, spacing,
                 false);
        if constexpr (!is_large<Reducer>) rows[r] = reducer;
      }
      merge_lanes(rows, place.count, arguments);
      if constexpr (shape == LoopShape::along_listed) {
        if (block.lists) return finish_batch(rows[0], block);
      }
      Pack<Reducer>& pack = static_cast<Pack<Reducer>*>(block.states)[p];
      pack.reducer = rows[0];
      pack.offered = block.runs * block.length;
    }
  }

  static decltype(auto) block_of_row(const Block& block, Index row) {
    if constexpr (shape == LoopShape::along_listed) {
      Block own = block;
      if (block.lists) {
        own.members = block.lists[row];
        own.length = block.batches->sizes[row];
      }
      return own;
    } else {
      return block;
    }
  }

  static void finish_batch(const Reducer& reducer, const Block& block) {
    const Batch& batch = *block.batches;
    reducer.template finish<true>({.block = block, .count = lanes, .groups = batch.groups},
                                  convert<Index>(load_lanes(batch.sizes)));
  }

  /// Merging the lanes would take longer than a few values do, so each goes to its result's lane.
  static void reduce_few(const Block& block) {
    const Arguments arguments = *block.arguments;
    const auto origin =
        Cursor<streams>::from(block.origin).moved(Cursor<streams>::from(block.run_offsets));
    const auto output_strides = Cursor<streams>::from(block.output_strides);
    const auto strides = Cursor<streams>::from(block.strides);
    for (Index p = 0; p < pack_count(block); ++p) {
      const Place place = Place::of_pack(block, p);
      Local<Reducer> reducer = start<Reducer>(arguments, block.workspace);
      for (Index r = 0; r < place.count; ++r) {
        const auto first = origin.moved(output_strides, place.first_output + r);
        // The lanes past the last result repeat it.
        const Mask own = mask(
            __builtin_elementwise_min(lane_numbers, splat(static_cast<i32>(place.count - 1))) ==
            static_cast<i32>(r));
        for (Index i = 0; i < block.length; ++i) {
          const auto row = Source::read(Repeated<streams>{first.moved(strides, i)});
          if constexpr (Reducer::primes) reducer.prime(row, own);
          reducer.step(row, own, arguments);
        }
      }
      Pack<Reducer>& pack = static_cast<Pack<Reducer>*>(block.states)[p];
      pack.reducer = reducer;
      pack.offered = block.length;
    }
  }

  static void take_row(Reducer& reducer, const Block& block, const Arguments& arguments,
                       Index output, const Spacing<streams>& spacing, bool may_sample) {
    const auto row = Cursor<streams>::from(block.origin)
                         .moved(Cursor<streams>::from(block.output_strides), output);
    for (Index run = 0; run < block.runs; ++run) {
      if constexpr (Reducer::flushes) {
        if (run != 0) reducer.flush(0);
      }
      const auto first = row.moved(Cursor<streams>::from(block.run_offsets + run * streams));
      take_run(reducer, block, arguments, first, spacing, may_sample);
    }
  }

  static void take_run(Reducer& reducer, const Block& block, const Arguments& arguments,
                       const Cursor<streams>& first, const Spacing<streams>& spacing,
                       bool may_sample) {
    const Index length = block.length;
    const Member* members = block.members;
    // Past the end of a strided row, prefetching goes on in the next.
    const auto past_end = block.runs != 1 ? first
                                          : first.moved(Cursor<streams>::from(block.output_strides))
                                                .moved(spacing.strides, -length);
    const auto read = [&](Index i) {
      if constexpr (shape == LoopShape::along_listed) {
        return Source::read(Listed<streams>{first, spacing.strides, members + i});
      } else if constexpr (shape == LoopShape::along) {
        return Source::read(Contiguous<streams, Does::both, Cache::first>{
            first, i, spacing.strides, Cursor<streams>::all(bytes_ahead)});
      } else {
        const Index later = i + vectors_ahead * lanes;
        spacing.prefetch((later < length ? first : past_end).moved(spacing.strides, later),
                         Source::views);
        return Source::read(Strided<streams>{first.moved(spacing.strides, i), spacing});
      }
    };
    const auto vector = [&](Index i) { return read(i * lanes); };
    if constexpr (requires { reducer.start_from_sample(arguments); }) {
      if (may_sample && length >= least_sampled && length <= most_sampled) {
        take_sample(reducer, length / lanes, arguments, vector);
      }
    }
    if constexpr (shape == LoopShape::along && Source::light && Reducer::mergeable) {
      const auto ahead = Cursor<streams>::all(bytes_ahead);
      const bool prefetches = !Reducer::is_light || block.lead != 0;
      const auto of_four = [&](Index i, int later) {
        if (prefetches && later == 0) {
#pragma unroll
          for (Index k = 0; k < 4; ++k) {
            Source::read(Contiguous<streams, Does::prefetch, Cache::first>{
                first, (i + k) * lanes, {}, ahead});
          }
        }
        return Source::read(
            Contiguous<streams, Does::load>{first, (i + later) * lanes, spacing.strides});
      };
      take_rows<Lanes::one_result>(reducer, 0, length / lanes, arguments, vector, of_four);
    } else {
      take_steps(reducer, 0, length / lanes, arguments, vector);
    }
    take_rest(reducer, length, arguments, read);
  }

  /// The last vector reaches back over values already taken, so nothing past the end is read.
  static void take_rest(Reducer& reducer, Index length, const Arguments& arguments, auto read) {
    const auto rest = static_cast<i32>(length % lanes);
    if (rest == 0) return;
    const bool alone = shape == LoopShape::along_strided && length < lanes;
    const Mask fresh = mask(alone ? lane_numbers < rest : lane_numbers >= lanes - rest);
    const auto row = read(alone ? 0 : length - lanes);
    if constexpr (Reducer::primes) reducer.prime(row, fresh);
    reducer.step(row, fresh, arguments);
  }

  /// One vector from each of many equal parts, at scattered places so that no period aliases.
  static void take_sample(Reducer& reducer, Index vectors, const Arguments& arguments,
                          auto vector) {
    const Index parts = lesser(16 + vectors / 20, 256 + vectors / 256);
    const auto part = static_cast<u64>(vectors / parts);
    for (Index i = 0; i < parts; ++i) {
      const u64 scatter = (static_cast<u64>(i) * 0x9e3779b97f4a7c15) >> 32;
      const auto within = static_cast<Index>((scatter * part) >> 32);
      reducer.step(vector(i * vectors / parts + within), every_lane, arguments);
    }
    reducer.start_from_sample(arguments);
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
