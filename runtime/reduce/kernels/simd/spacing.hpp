#pragma once

#include "access.hpp"

// The ways to read evenly spaced lanes. They prefetch, because the processor's own prefetcher falls
// behind as soon as there is more to do for a cache line than to add it up.
namespace kernkeep::kernels {

/// What an access to adjacent elements does.
enum class Does : unsigned char { prefetch, load, both };

/// Lane `l` is `skipped + l` strides on, and those are the sizes of the elements. No load can move
/// past a prefetch, so a loop that would run out of registers does all of its prefetches first.
template <int streams, Does does = Does::both, Cache cache = Cache::second>
struct Contiguous {
  Cursor<streams> first;
  Index skipped;
  Cursor<streams> strides;
  Cursor<streams> ahead;  ///< Bytes to the vector that is worth prefetching.

  template <class T>
  Vec<T> read(int stream) const {
    const Index address = first.at[stream] + skipped * Index{sizeof(T)};
    if constexpr (does != Does::load) {
      prefetch<cache>(address + ahead.at[stream]);
      if (sizeof(Vec<T>) > cache_line) prefetch<cache>(address + ahead.at[stream] + cache_line);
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
  template <Cache cache = Cache::second>
  void prefetch(const Cursor<streams>& first, int count) const {
    for (int s = 0; s < count; ++s) {
      for (Index i = 0; i < lines.at[s]; ++i)
        kernels::prefetch<cache>(first.at[s] + i * line_strides.at[s]);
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

  /// No shuffle leaves its 128 bits, since one that does is slow on AVX2. The loads cross instead.
  template <class T>
  Vec<T> read(int stream) const {
    if constexpr (sizeof(T) == 8) {
      const Index skipped = (later & 2) * Index{sizeof(T)};
      const Vec<T> a = pieces<T, 2>(stream, 0, skipped);
      const Vec<T> b = pieces<T, 2>(stream, 1, skipped);
      return later % 2 == 0 ? interleaved<1, 2, 0>(a, b) : interleaved<1, 2, 1>(a, b);
    } else {
      const auto pairs = [&](int lane) {
        const Vec<T> a = pieces<T, 4>(stream, lane, 0);
        const Vec<T> b = pieces<T, 4>(stream, lane + 1, 0);
        return later < 2 ? interleaved<1, 4, 0>(a, b) : interleaved<1, 4, 1>(a, b);
      };
      const Vec<T> a = pairs(0);
      const Vec<T> b = pairs(2);
      return later % 2 == 0 ? interleaved<2, 4, 0>(a, b) : interleaved<2, 4, 1>(a, b);
    }
  }

  /// Adjacent elements of one axis have adjacent positions.
  Vec<Index> offsets(int stream) const {
    return (first.at[stream] + later) + load_lanes(spacing.offsets[stream]);
  }

  /// `size` adjacent elements from each of the lanes `lane`, `lane + size` and so on.
  template <class T, int size>
  Vec<T> pieces(int stream, int lane, Index skipped) const {
    using Piece = T __attribute__((ext_vector_type(size)));
    Piece all[lanes / size];
#pragma unroll
    for (int i = 0; i < lanes / size; ++i) {
      all[i] = load<Piece>(first.at[stream] + skipped + spacing.offsets[stream][lane + i * size]);
    }
    return __builtin_bit_cast(Vec<T>, all);
  }
};

/// Reads nothing, and notes whether each stream steps by one element.
template <int streams>
struct StrideCheck {
  Cursor<streams> strides;
  bool& adjacent;

  template <class T>
  Vec<T> read(int stream) const {
    adjacent = adjacent && strides.at[stream] == sizeof(T);
    return {};
  }

  Vec<Index> offsets(int stream) const {
    adjacent = adjacent && strides.at[stream] == 1;
    return {};
  }
};

/// Whether `read_four` can read rows that are `strides` apart, and is worth compiling.
template <class Source>
bool reads_by_four(const Cursor<Source::streams>& strides) {
  bool adjacent = Source::light;
  if constexpr (Source::light) Source::read(StrideCheck<Source::streams>{strides, adjacent});
  return adjacent;
}

/// Reads the row at `first` and the next three, where each lane's elements are adjacent.
template <class Source>
void read_four(typename Source::Row* rows, const Cursor<Source::streams>& first,
               const Spacing<Source::streams>& spacing) {
  if constexpr (Source::light) {
    using Access = Transposed<Source::streams>;
    const typename Source::Row four[4] = {
        Source::read(Access{first, spacing, 0}), Source::read(Access{first, spacing, 1}),
        Source::read(Access{first, spacing, 2}), Source::read(Access{first, spacing, 3})};
#pragma unroll
    for (int k = 0; k < 4; ++k) rows[k] = four[k];
  }
}

}  // namespace kernkeep::kernels
