#pragma once

#include "steps.hpp"

// Merges the sixteen lanes of a reducer into one. Lanes move in *quarters* of four, which on AVX2
// are whole registers or halves of them, since moving single lanes would cost as much as the
// merges.
namespace kernkeep::kernels {

/// The even quarters of `a` and then of `b`, and likewise the odd ones.
template <class T>
void unzip_quarters(Vec<T>& even, Vec<T>& odd, const Vec<T>& a, const Vec<T>& b) {
  even = __builtin_shufflevector(a, b, 0, 1, 2, 3, 8, 9, 10, 11, 16, 17, 18, 19, 24, 25, 26, 27);
  odd = __builtin_shufflevector(a, b, 4, 5, 6, 7, 12, 13, 14, 15, 20, 21, 22, 23, 28, 29, 30, 31);
}

/// Lane `j` of quarter `i` becomes lane `i` of quarter `j`.
template <class T>
void transpose_quarters(Vec<T>& field) {
  field =
      __builtin_shufflevector(field, field, 0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
}

/// The same two for a field whose items are not numbers.
template <class Items>
  requires(__is_class(Items))
void unzip_quarters(Items& even, Items& odd, const Items& a, const Items& b) {
  constexpr Index size = sizeof(Items) / 4;
  for (Index i = 0; i < 4; ++i) {
    const char* pair = reinterpret_cast<const char*>(i < 2 ? &a : &b) + i % 2 * 2 * size;
    __builtin_memcpy(reinterpret_cast<char*>(&even) + i * size, pair, size);
    __builtin_memcpy(reinterpret_cast<char*>(&odd) + i * size, pair + size, size);
  }
}

template <class Items>
  requires(__is_class(Items))
void transpose_quarters(Items& field) {
  constexpr Index size = sizeof(Items) / lanes;
  char* const items = reinterpret_cast<char*>(&field);
  for (Index lane = 0; lane < lanes; ++lane) {
    const Index other = lane % 4 * 4 + lane / 4;
    if (other <= lane) continue;
    char held[size];
    __builtin_memcpy(held, items + lane * size, size);
    __builtin_memcpy(items + lane * size, items + other * size, size);
    __builtin_memcpy(items + other * size, held, size);
  }
}

/// Leaves all lanes of `rows[r]` merged in lane `r` of `rows[0]`. Each round merges neighbouring
/// quarters of two rows at once, so a row costs one merge, not four. A large reducer needs room for
/// two more after the rows.
template <class Reducer>
void merge_lanes(Reducer* rows, Index count, const Arguments& arguments) {
  Reducer* const spare = rows + count;
  for (int round = 0; round < 4; ++round, count = (count + 1) / 2) {
    // By now each quarter is one row. Turned, the quarters are again the parts that must be merged.
    for (Index r = 0; round == 2 && r < count; ++r) {
      Reducer::fields([](auto& member) { transpose_quarters(member); }, rows[r]);
    }
    for (Index r = 0; r < count; r += 2) {
      Local<Reducer> even = blank<Reducer>(spare);
      Local<Reducer> odd = blank<Reducer>(spare + 1);
      Reducer::fields([](auto&... members) { unzip_quarters(members...); }, even, odd, rows[r],
                      rows[lesser(r + 1, count - 1)]);
      even.merge(odd, arguments);
      rows[r / 2] = even;
    }
  }
}

}  // namespace kernkeep::kernels
