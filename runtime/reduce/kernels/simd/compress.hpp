#pragma once

#include "vector.hpp"

// Moves some of the keys of a vector together, with no branch on which they are.
namespace kernkeep::kernels {

#ifdef __AVX2__
template <class Key>
inline constexpr int register_width = 32 / sizeof(Key);
template <class Key>
using Register = Key __attribute__((ext_vector_type(register_width<Key>)));

/// A bit for each lane of a comparison.
template <class Key>
unsigned bitmask(auto comparison) {
  using Flags = bool __attribute__((ext_vector_type(register_width<Key>)));
  const Flags flags = __builtin_convertvector(comparison, Flags);
  return __builtin_bit_cast(u8, flags) & ((1U << register_width<Key>)-1);
}

/// For each bitmask of `width` keys, the eight 32-bit words of a register in a new order, four bits
/// for each: first those of the keys whose bit is set, and then the others.
template <int width>
struct Orders {
  u32 of[1 << width]{};

  constexpr Orders() {
    constexpr u32 one_key = width == 8 ? 0x1 : 0x22;
    constexpr int bits = 32 / width;
    // The highest key goes behind the others whose bit is set, or else behind all.
    for (int known = 0; known < width; ++known) {
      const u32 key = known * one_key + (width == 8 ? 0 : 0x10);
      for (int which = 0; which < 1 << known; ++which) {
        const int front = bits * __builtin_popcount(which);
        const u32 rest = of[which] >> front;
        of[which | 1 << known] = (of[which] ^ rest << front) | (rest << bits | key) << front;
        of[which] |= key << bits * known;
      }
    }
  }
};
template <int width>
inline constexpr Orders<width> orders;

/// Stores all of `keys`: first those whose bit is set, and then the others.
template <class Key>
void put_sorted_out(Key* at, Register<Key> keys, unsigned which) {
  using Words [[gnu::vector_size(32)]] = int;
  const auto order = static_cast<int>(orders<register_width<Key>>.of[which]);
  const Words indices = (Words{} + order) >> Words{0, 4, 8, 12, 16, 20, 24, 28};
  const Words moved = __builtin_ia32_permvarsi256(__builtin_bit_cast(Words, keys), indices);
  __builtin_memcpy(at, &moved, sizeof moved);
}
#endif

/// Stores the keys for which `which` is -1, and returns their number. It may write `lanes` keys.
template <class Key>
Index compress(Key* to, Vec<Key> keys, Vec<Signed<Key>> which) {
  Index count = 0;
#ifdef __AVX2__
  constexpr int parts = lanes / register_width<Key>;
  struct Parts {
    Register<Key> of[parts];
  };
  const auto values = __builtin_bit_cast(Parts, keys);
  const auto flags = __builtin_bit_cast(Parts, which);
#pragma unroll
  for (int i = 0; i < parts; ++i) {
    const unsigned bits = bitmask<Key>(__builtin_bit_cast(Register<Signed<Key>>, flags.of[i]) < 0);
    put_sorted_out(to + count, values.of[i], bits);
    count += __builtin_popcount(bits);
  }
#else
#pragma unroll
  for (int lane = 0; lane < lanes; ++lane) {
    to[count] = keys[lane];
    count -= which[lane];
  }
#endif
  return count;
}

}  // namespace kernkeep::kernels
