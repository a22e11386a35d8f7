#pragma once

#include "access.hpp"

// The ways to read evenly spaced lanes. They prefetch, because the processor's own prefetcher falls
// behind as soon as there is more to do for a cache line than to add it up.
namespace kernkeep::kernels {

inline constexpr Index cache_line = 64;

/// What an access to adjacent elements does.
enum class Does : unsigned char { prefetch, load, both };

/// Lane `l` is `skipped + l` strides on, and those are the sizes of the elements. No load can move
/// past a prefetch, so a loop that would run out of registers does all of its prefetches first.
template <int streams, Does does = Does::both>
struct Contiguous {
  Cursor<streams> first;
  Index skipped;
  Cursor<streams> strides;
  Cursor<streams> ahead;  ///< Bytes to the vector that is worth prefetching.

  template <class T>
  Vec<T> read(int stream) const {
    const Index address = first.at[stream] + skipped * Index{sizeof(T)};
    if constexpr (does != Does::load) {
      prefetch(address + ahead.at[stream]);
      if (sizeof(Vec<T>) > cache_line) prefetch(address + ahead.at[stream] + cache_line);
    }
    return does == Does::prefetch ? Vec<T>{} : load<Vec<T>>(address);
  }

  Vec<Index> offsets(int stream) const {
    const Index stride = strides.at[stream];
    return (first.at[stream] + skipped * stride) + convert<Index>(lane_numbers) * stride;
  }
};

/// The byte offsets of evenly spaced lanes. Lanes past the last element repeat it.
template <int streams>
struct Spacing {
  Cursor<streams> strides;
  bool full;
  Index offsets[streams][lanes];
  Cursor<streams> line_strides;  ///< From one cache line of a vector to its next.
  Cursor<streams> lines;

  Spacing(const Index* lane_strides, Index elements)
      : strides(Cursor<streams>::from(lane_strides)), full(elements >= lanes) {
    for (int s = 0; s < streams; ++s) {
      for (Index l = 0; l < lanes; ++l) offsets[s][l] = lesser(l, elements - 1) * lane_strides[s];
      const Index stride = lane_strides[s];
      const Index gap = stride < 0 ? -stride : stride;
      const Index next_line = stride < 0 ? -cache_line : cache_line;
      line_strides.at[s] = gap >= cache_line ? stride : next_line;
      lines.at[s] = (lesser(gap, cache_line) * lanes + cache_line - 1) / cache_line;
    }
  }

  /// Prefetches one vector of each of the first `count` streams.
  void prefetch(const Cursor<streams>& first, int count) const {
    for (int s = 0; s < count; ++s) {
      for (Index i = 0; i < lines.at[s]; ++i)
        kernels::prefetch(first.at[s] + i * line_strides.at[s]);
    }
  }
};

/// Lane `l` is `l` strides on, whatever those are. Some may be `simple`, as when one strided stream
/// brings contiguous or broadcast ones with it.
template <int streams, bool simple = (streams > 1)>
struct Strided {
  Cursor<streams> first;
  const Spacing<streams>& spacing;

  template <class T>
  Vec<T> read(int stream) const {
    if constexpr (simple) {
      const Index stride = spacing.strides.at[stream];
      if (stride == 0) return load<T>(first.at[stream]);
      if (stride == sizeof(T) && spacing.full) return load<Vec<T>>(first.at[stream]);
    }
    return from_lanes<T>(
        [&](int lane) { return load<T>(first.at[stream] + spacing.offsets[stream][lane]); });
  }

  Vec<Index> offsets(int stream) const {
    return first.at[stream] + load_lanes(spacing.offsets[stream]);
  }
};

/// Lane `l` is `l` strides on, and then `later` elements, of four adjacent ones. Once the four
/// reads are inlined, they share their loads and most of their shuffles.
template <int streams>
struct Transposed {
  Cursor<streams> first;
  const Spacing<streams>& spacing;
  int later;

  template <class T>
  Vec<T> read(int stream) const {
    using Four = T __attribute__((ext_vector_type(4)));
    const auto four = [&](int lane) {
      return load<Four>(first.at[stream] + spacing.offsets[stream][lane]);
    };
    const auto quarter = [&](int lane) {
      const auto a = __builtin_shufflevector(four(lane), four(lane + 1), 0, 1, 2, 3, 4, 5, 6, 7);
      const auto b =
          __builtin_shufflevector(four(lane + 2), four(lane + 3), 0, 1, 2, 3, 4, 5, 6, 7);
      return __builtin_shufflevector(a, b, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
    };
    Vec<T> low[2];
    Vec<T> high[2];
    Vec<T> rows[2];
    unzip<T>(low[0], low[1], quarter(0), quarter(4));
    unzip<T>(high[0], high[1], quarter(8), quarter(12));
    unzip(rows[0], rows[1], low[later % 2], high[later % 2]);
    return rows[later / 2];
  }

  /// Adjacent elements of one axis have adjacent positions.
  Vec<Index> offsets(int stream) const {
    return (first.at[stream] + later) + load_lanes(spacing.offsets[stream]);
  }
};

}  // namespace kernkeep::kernels
