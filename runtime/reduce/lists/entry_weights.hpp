#pragma once

#include <bit>
#include <cstring>

#include "kernkeep/view.hpp"
#include "reduce/array/memory.hpp"

namespace kernkeep::inline v1::engine {

/// A weight for each entry of an array of indices, as float32 or float64; or none.
class EntryWeights {
 public:
  EntryWeights() = default;
  /// A copy of `count` weights of any type. Throws Error unless that is the view's shape.
  EntryWeights(const View& weights, Index count);

  explicit operator bool() const { return bytes_ != nullptr; }
  DType type() const { return type_; }
  View view() const { return {bytes_.get(), type_, {count_}}; }

  /// So many zeros of the same type, for another order of the entries.
  EntryWeights blank(Index count) const;
  void set(Index entry, const EntryWeights& from, Index its_entry) {
    const auto size = static_cast<Index>(size_of(type_));
    std::memcpy(&bytes_[entry * size], &from.bytes_[its_entry * size], size);
  }

  /// The stream of `kernels::EntryWeight`, for a kernel that reads these `entries`.
  template <class Entry>
  Index stream_beside(const Entry* entries) const {
    const std::uintptr_t scaled =
        std::bit_cast<std::uintptr_t>(entries) * (size_of(type_) / sizeof(Entry));
    return static_cast<Index>(std::bit_cast<std::uintptr_t>(bytes_.get()) - scaled);
  }

 private:
  DType type_ = DType::float64;
  Index count_ = 0;
  Buffer<char> bytes_;
};

}  // namespace kernkeep::inline v1::engine
