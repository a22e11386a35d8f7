#pragma once

#include "vector.hpp"

// The ways to read one vector from each input stream.
namespace kernkeep::kernels {

/// An address or a stride for each input stream. A copy stays in registers; the Block's own would
/// be read again after every store.
template <int streams>
struct Cursor {
  Index at[streams];

  static Cursor from(const Index* first) {
    Cursor cursor;
    __builtin_memcpy(cursor.at, first, sizeof cursor.at);
    return cursor;
  }

  Cursor moved(const Cursor& strides, Index steps = 1) const {
    Cursor cursor;
#pragma unroll
    for (int s = 0; s < streams; ++s) cursor.at[s] = at[s] + strides.at[s] * steps;
    return cursor;
  }
};

/// Lane `l` is `l` strides on, and those are the sizes of the elements.
template <int streams>
struct Contiguous {
  Cursor<streams> first;
  Cursor<streams> strides;

  template <class T>
  Vec<T> read(int stream) const {
    return load<Vec<T>>(first.at[stream]);
  }

  Vec<Index> offsets(int stream) const {
    return first.at[stream] + convert<Index>(lane_numbers) * strides.at[stream];
  }
};

/// Lane `l` is `indices[l]` strides on.
template <int streams>
struct Listed {
  Cursor<streams> first;
  Cursor<streams> strides;
  const Member* indices;

  template <class T>
  Vec<T> read(int stream) const {
    return from_lanes<T>(
        [&](int lane) { return load<T>(first.at[stream] + indices[lane] * strides.at[stream]); });
  }

  Vec<Index> offsets(int stream) const {
    return first.at[stream] + convert<Index>(load_lanes(indices)) * strides.at[stream];
  }
};

/// The byte offsets of evenly spaced lanes. Lanes past the last element repeat it.
template <int streams>
struct Spacing {
  Cursor<streams> strides;
  bool full;
  Index offsets[streams][lanes];

  Spacing(const Index* lane_strides, Index elements)
      : strides(Cursor<streams>::from(lane_strides)), full(elements >= lanes) {
    for (int s = 0; s < streams; ++s) {
      for (Index l = 0; l < lanes; ++l) offsets[s][l] = lesser(l, elements - 1) * lane_strides[s];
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

template <bool contiguous, int streams>
auto evenly_from(const Cursor<streams>& first, const Spacing<streams>& spacing) {
  if constexpr (contiguous) {
    return Contiguous<streams>{first, spacing.strides};
  } else {
    return Strided<streams>{first, spacing};
  }
}

}  // namespace kernkeep::kernels
