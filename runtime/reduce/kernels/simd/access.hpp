#pragma once

#include "vector.hpp"

// An *access* reads one vector from each input stream: `read<T>(stream)` gives the elements, and
// `offsets(stream)` their addresses. See also spacing.hpp.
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

  static Cursor all(Index value) {
    Cursor cursor;
#pragma unroll
    for (Index& each : cursor.at) each = value;
    return cursor;
  }

  Cursor moved(const Cursor& strides, Index steps = 1) const {
    if constexpr (streams == 1) {  // Each loop that is inlined costs compile time.
      return {at[0] + strides.at[0] * steps};
    } else {
      Cursor cursor;
#pragma unroll
      for (int s = 0; s < streams; ++s) cursor.at[s] = at[s] + strides.at[s] * steps;
      return cursor;
    }
  }
};

/// Every lane is the same element.
template <int streams>
struct Repeated {
  Cursor<streams> first;

  template <class T>
  Vec<T> read(int stream) const {
    return load<T>(first.at[stream]);
  }

  Vec<Index> offsets(int stream) const { return first.at[stream]; }
};

/// Lane `l` is `indices[l]` strides on. Those may be known to be the sizes of the elements.
template <int streams, bool contiguous = false>
struct Listed {
  Cursor<streams> first;
  Cursor<streams> strides;
  const Member* indices;

  template <class T>
  Vec<T> read(int stream) const {
    const Index stride = contiguous ? sizeof(T) : strides.at[stream];
    return from_lanes<T>([&](int lane) {
      // The loop waits for its loads, so two indices share one.
      const auto pair = load<u64>(reinterpret_cast<Index>(indices + (lane & ~1)));
      Index index = static_cast<Member>(pair >> lane % 2 * 32);
      asm("" : "+r"(index));  // Or LLVM takes two more instructions to scale it.
      return load<T>(first.at[stream] + index * stride);
    });
  }

  Vec<Index> offsets(int stream) const {
    return first.at[stream] + convert<Index>(load_lanes(indices)) * strides.at[stream];
  }
};

}  // namespace kernkeep::kernels
