#pragma once

#include "compress.hpp"

// Quickselect for several ranks at once. It copies between two buffers, which takes no branch on
// the values, and leaves out those equal to the pivot, so that ties make it faster.
namespace kernkeep::kernels {

struct Span {
  Index begin;
  Index end;
};

struct Wanted {
  Index rank;
  Index slot;  ///< Where its key goes.
};

#ifdef __AVX512F__
/// Does for whole registers what `partition` does, and returns where it stopped reading.
template <class Key>
Index partition_registers(const Key* from, Key* to, Key pivot, Span& gap) {
  constexpr int width = 64 / sizeof(Key);
  using Register = Key __attribute__((ext_vector_type(width)));
  using Flags = bool __attribute__((ext_vector_type(width)));
  using Bitmask = Either<width == 16, u16, u8>;
  using Word = Either<width == 16, int, long long>;
  using Words [[gnu::vector_size(64)]] = Word;

  const auto put = [](Key* at, Register keys, Bitmask which) {
    const auto front = static_cast<Bitmask>((1U << __builtin_popcount(which)) - 1);
    auto* words = reinterpret_cast<Word*>(at);
    if constexpr (width == 16) {
      const Words packed = __builtin_ia32_compresssi512_mask((Words)keys, (Words)keys, which);
      __builtin_ia32_storedqusi512_mask(words, packed, front);
    } else {
      const Words packed = __builtin_ia32_compressdi512_mask((Words)keys, (Words)keys, which);
      __builtin_ia32_storedqudi512_mask(words, packed, front);
    }
  };

  Index next = gap.begin;
  for (const Index end = gap.end; next + width <= end; next += width) {
    Register keys;
    __builtin_memcpy(&keys, from + next, sizeof keys);
    const auto below = __builtin_bit_cast(Bitmask, __builtin_convertvector(keys < pivot, Flags));
    const auto above = __builtin_bit_cast(Bitmask, __builtin_convertvector(keys > pivot, Flags));
    put(to + gap.begin, keys, below);
    gap.begin += __builtin_popcount(below);
    gap.end -= __builtin_popcount(above);
    put(to + gap.end, keys, above);
  }
  return next;
}
#elif defined(__AVX2__)
template <class Key>
Index partition_registers(const Key* from, Key* to, Key pivot, Span& gap) {
  constexpr int width = register_width<Key>;
  Index next = gap.begin;
  // Whole registers are stored at both ends of the gap, so it must have room for two.
  for (const Index end = gap.end; next + 2 * width <= end; next += width) {
    Register<Key> keys;
    __builtin_memcpy(&keys, from + next, sizeof keys);
    const unsigned below = bitmask<Key>(keys < pivot);
    const unsigned above = bitmask<Key>(keys > pivot);
    put_sorted_out(to + gap.begin, keys, below);
    put_sorted_out(to + gap.end - width, keys, above ^ ((1U << width) - 1));
    gap.begin += __builtin_popcount(below);
    gap.end -= __builtin_popcount(above);
  }
  return next;
}
#endif

/// Copies the keys below `pivot` to the start of `span` and those above it to the end. Returns the
/// gap between them: the ranks of the pivot.
template <class Key>
Span partition(const Key* from, Key* to, Key pivot, Span span) {
  Span gap = span;
  Index next = span.begin;
#ifdef __AVX2__
  next = partition_registers(from, to, pivot, gap);
#endif
  for (; next < span.end; ++next) {
    const Key key = from[next];
    to[gap.begin] = key;
    to[gap.end - 1] = key;
    gap.begin += key < pivot;
    gap.end -= key > pivot;
  }
  return gap;
}

/// The median of three keys from scattered places, so that no common pattern defeats it.
template <class Key>
Key choose_pivot(const Key* keys, Span span) {
  const auto size = static_cast<u64>(span.end - span.begin);
  const auto at = [&](u64 scatter) {
    const u64 fraction = (size + static_cast<u64>(span.begin)) * scatter;
    return keys[span.begin + static_cast<Index>((static_cast<__uint128_t>(fraction) * size) >> 64)];
  };
  const Key a = at(0x9e3779b97f4a7c15);
  const Key b = at(0xc2b2ae3d27d4eb4f);
  const Key c = at(0x165667b19e3779f9);
  return lesser(a < b ? b : a, c < lesser(a, b) ? lesser(a, b) : c);
}

/// The middle of the range of the keys, which need not be one of them.
template <class Key>
Key middle_of_range(const Key* keys, Span span) {
  Key least = keys[span.begin];
  Key most = least;
  for (Index i = span.begin; i < span.end; ++i) {
    least = lesser(least, keys[i]);
    most = most < keys[i] ? keys[i] : most;
  }
  return (least & most) + ((least ^ most) >> 1);  // Their mean, without overflow.
}

/// Sets `found[w.slot]` to the key of rank `w.rank`, for each `w` from `first` up to `last`.
/// Overwrites `span` of both buffers.
///
/// `stalls` counts the partitions in a row that kept over 7/8 of their keys. From the third on,
/// every other pivot halves the range of the keys. That can happen only once for each bit of a key,
/// so the time is linear for any order of them.
template <class Key>
void select_ranks(Key* keys, Key* spare, Span span, Wanted* first, Wanted* last, Key* found,
                  int stalls = 0) {
  const auto exchange = [](auto& a, auto& b) {
    const auto held = a;
    a = b;
    b = held;
  };
  while (first != last) {
    const bool stuck = stalls >= 3 && stalls % 2 == 1;
    const Key pivot = stuck ? middle_of_range(keys, span) : choose_pivot(keys, span);
    const Span gap = partition(keys, spare, pivot, span);
    exchange(keys, spare);

    Wanted* below_end = first;
    Wanted* above = last;
    for (Wanted* next = first; next != above;) {
      if (next->rank < gap.begin) {
        exchange(*next++, *below_end++);
      } else if (next->rank >= gap.end) {
        exchange(*next, *--above);
      } else {
        found[next++->slot] = pivot;
      }
    }

    const Index size = span.end - span.begin;
    const auto stalls_with = [&](Index kept) { return kept > size - size / 8 ? stalls + 1 : 0; };
    if (above != last && below_end != first) {
      select_ranks(keys, spare, {gap.end, span.end}, above, last, found,
                   stalls_with(span.end - gap.end));
    }
    if (below_end != first) {
      last = below_end;
      span.end = gap.begin;
    } else {
      first = above;
      span.begin = gap.end;
    }
    stalls = stalls_with(span.end - span.begin);
  }
}

}  // namespace kernkeep::kernels
