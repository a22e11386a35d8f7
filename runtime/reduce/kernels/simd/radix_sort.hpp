#pragma once

#include "vector.hpp"

namespace kernkeep::kernels {

/// A key, and the row that it came from.
template <class Key>
struct [[gnu::packed, gnu::aligned(4)]] KeyedRow {
  Key key;
  u32 row;
};

/// How many counters `radix_sort` needs.
template <class Key>
inline constexpr Index radix_counters = sizeof(Key) * 256;

/// Sorts by key, a byte at a time, in time that no order of the keys can make worse. The result is
/// in `items` or in `spare`, whichever is returned.
template <class Key>
KeyedRow<Key>* radix_sort(KeyedRow<Key>* items, KeyedRow<Key>* spare, u32 size, u32* counters) {
  const auto digit = [](Key key, int byte) {
    return static_cast<u8>(static_cast<Unsigned<Key>>(key ^ lowest<Key>) >> (8 * byte));
  };
  for (Index i = 0; i < radix_counters<Key>; ++i) counters[i] = 0;
  for (u32 i = 0; i < size; ++i) {
    const Key key = items[i].key;
#pragma unroll
    for (int byte = 0; byte < int{sizeof(Key)}; ++byte) ++counters[256 * byte + digit(key, byte)];
  }

  for (int byte = 0; byte < int{sizeof(Key)} && size > 0; ++byte, counters += 256) {
    if (counters[digit(items[0].key, byte)] == size) continue;
    for (u32 value = 0, start = 0; value < 256; ++value) {
      const u32 count = counters[value];
      counters[value] = start;
      start += count;
    }
    for (u32 i = 0; i < size; ++i) spare[counters[digit(items[i].key, byte)]++] = items[i];
    KeyedRow<Key>* const read = items;
    items = spare;
    spare = read;
  }
  return items;
}

}  // namespace kernkeep::kernels
