#pragma once

#include "../reducers/state.hpp"

// Gives every reducer scalar code without its being written twice. One lane of its state is spread
// over all the lanes of a copy, which takes a step, and the first lane of that is stored again.
// LLVM drops the other lanes, and the fields that the step leaves alone.
namespace kernkeep::kernels {

inline void copy_item(auto& to, Index to_lane, const auto& from, Index from_lane) {
  constexpr Index size = sizeof to / lanes;
  __builtin_memcpy(reinterpret_cast<char*>(&to) + to_lane * size,
                   reinterpret_cast<const char*>(&from) + from_lane * size, size);
}

/// One lane, read from memory.
template <class T>
T item(const Vec<T>& values, Index lane) {
  return reinterpret_cast<const T*>(&values)[lane];
}

template <class T>
void spread_item(Vec<T>& to, const Vec<T>& from, Index lane) {
  to = item(from, lane);
}

/// A lane of an array of packs, each of `pack_size` bytes.
template <Index pack_size>
struct Spot {
  u64 number;

  /// `first` is a member of the first pack.
  template <class T>
  T& in_own_pack(T& first) const {
    return *reinterpret_cast<T*>(reinterpret_cast<char*>(&first) + number / lanes * pack_size);
  }

  template <class T>
  T& item_of(Vec<T>& first) const {
    static_assert(pack_size % sizeof(T) == 0);
    return reinterpret_cast<T*>(&first)[number + number / lanes * (pack_size / sizeof(T) - lanes)];
  }

  template <class T>
  void read(Vec<T>& to, Vec<T>& first) const {
    to = item_of(first);
  }
  template <class T>
  void write(Vec<T>& from, Vec<T>& first) const {
    item_of(first) = from[0];
  }
  // Any other field is an array, whose other lanes are not looked at.
  void read(auto& to, auto& first) const { copy_item(to, 0, in_own_pack(first), number % lanes); }
  void write(auto& from, auto& first) const {
    copy_item(in_own_pack(first), number % lanes, from, 0);
  }
};

/// Four indices, read before the stores that they lead to. Where speculative store bypass is off,
/// as in many virtual machines, a load waits until all earlier stores have their addresses. One by
/// one, each value would then take as long as its address does.
struct Four {
  static constexpr u64 count = 4;

  explicit Four(const auto* indices) {
#pragma unroll
    for (u64 i = 0; i < count; ++i) {
      indices_[i] = indices[i];
      asm("" : "+r"(indices_[i]));  // Or LLVM reads each when it is needed.
    }
  }

  u64 operator[](u64 i) const { return indices_[i]; }

 private:
  u64 indices_[count];
};

/// A row with one of its lanes in all, but for the mask.
template <class Source>
typename Source::Row spread_row(const typename Source::Row& row, Index lane) {
  typename Source::Row one;
  spread_item(one.value, row.value, lane);
  if constexpr (Source::weighted) spread_item(one.weight, row.weight, lane);
  if constexpr (Source::positioned) spread_item(one.position, row.position, lane);
  return one;
}

template <class Source>
void copy_row_lane(typename Source::Row& to, Index to_lane, const typename Source::Row& from,
                   Index lane) {
  copy_item(to.value, to_lane, from.value, lane);
  if constexpr (Source::masked) copy_item(to.where, to_lane, from.where, lane);
  if constexpr (Source::weighted) copy_item(to.weight, to_lane, from.weight, lane);
  if constexpr (Source::positioned) copy_item(to.position, to_lane, from.position, lane);
}

/// Steps the state at `spot` with such a row. `of_first` is that of the first pack, and `first`
/// says that the state has had no value yet.
template <class Kind>
void step_lane(Kind& of_first, const auto& spot, const auto& row, bool first,
               const ResultOptions& options) {
  const auto step = [&](Kind& stepped, Mask keep) {
    if constexpr (Kind::primes) {
      if (first) [[unlikely]]
        stepped.prime(row, keep);
    }
    stepped.step(row, keep, options);
  };
  if constexpr (sizeof(Kind) > 1024) {  // It would take longer to copy than to step where it is.
    step(spot.in_own_pack(of_first), mask(lane_numbers == static_cast<i32>(spot.number % lanes)));
  } else {
    Kind copy;
    Kind::fields([&](auto&... members) { spot.read(members...); }, copy, of_first);
    step(copy, mask(lane_numbers == 0));
    Kind::fields([&](auto&... members) { spot.write(members...); }, copy, of_first);
  }
}

}  // namespace kernkeep::kernels
