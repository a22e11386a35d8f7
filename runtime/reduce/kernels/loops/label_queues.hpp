#pragma once

#include "one_lane.hpp"

namespace kernkeep::kernels {

/// With very many labels, nearly every step would wait for memory. So values first wait in a queue
/// for their range of labels, and a full queue is taken at once, with that range's states in cache.
/// The queues have room for about one value for each label.
template <class Source>
class LabelQueues {
 public:
  using Row = typename Source::Row;
  static constexpr Index most_vectors = 16;

  /// It changes the order of merges, so it must depend on nothing else. Places have 32 bits.
  static bool are_wanted(Index labels) {
    return labels > Index{1} << 16 && labels < Index{1} << 31;
  }

  static Index workspace_size(Index labels) {
    return are_wanted(labels) ? LabelQueues(labels, nullptr).size() : 0;
  }

  /// `room` is aligned.
  LabelQueues(Index labels, void* room)
      : bits_(range_bits(labels)),
        count_(((labels - 1) >> bits_) + 1),
        room_(static_cast<char*>(room)) {}

  void open() const {
    for (Index q = 0; q <= count_; ++q) ends()[q] = first_of(q);
  }

  /// Adds up to `most_vectors`. `take(labels, rows, vectors)` is given each queue that fills up.
  void add(const Member* new_labels, const Row* new_rows, Index vectors, auto take) const {
    const u64 count = vectors * lanes;
    // First all the places, and then all the values, for the reason that Four gives.
    u32 places[most_vectors * lanes];
    for (u64 i = 0; i < count; i += lanes) {
      const Vec<Member> own = load_lanes(new_labels + i);
      store(reinterpret_cast<Index>(places + i),
            select(mask(own == no_label), splat<Member>(count_), own >> bits_));
    }
    u32* const all_ends = ends();
    for (u64 i = 0; i < count; i += Four::count) {
      const Four queues(places + i);
#pragma unroll
      for (u64 k = 0; k < Four::count; ++k) places[i + k] = all_ends[queues[k]]++;
    }
    all_ends[count_] = first_of(count_);

    Row* const all_rows = rows();
    Member* const all_labels = labels();
    for (u64 i = 0; i < count; i += Four::count) {
      const Four at(places + i);
#pragma unroll
      for (u64 k = 0; k < Four::count; ++k) {
        all_labels[at[k]] = new_labels[i + k];
        copy_row_lane<Source>(all_rows[at[k] / lanes], at[k] % lanes, new_rows[i / lanes],
                              i % lanes + k);
        // The processor cannot follow so many streams by itself.
        prefetch(reinterpret_cast<Index>(all_labels + at[k] + lanes));
        prefetch(reinterpret_cast<Index>(all_rows) + (at[k] + lanes) * (sizeof(Row) / lanes));
      }
    }
    for (Index q = 0; q < count_; ++q) {
      if (all_ends[q] - first_of(q) >= u64{1} << bits_) [[unlikely]]
        empty(q, take);
    }
  }

  void close(auto take) const {
    for (Index q = 0; q < count_; ++q) empty(q, take);
  }

 private:
  static constexpr Index most_queues = 128;
  static constexpr Index spare = (most_vectors + 1) * lanes;
  static constexpr Index ends_size = most_queues * sizeof(u32) + alignment;

  static int range_bits(Index labels) {
    int bits = 12;
    while (labels > most_queues << bits) ++bits;
    return bits;
  }

  /// Each has room to run over, which also keeps them out of each other's sets in the cache. One
  /// more has only that room, and takes the values with no label.
  u64 first_of(Index q) const { return (q << bits_) + q * spare; }
  Index entries() const { return first_of(count_) + spare; }
  Index size() const {
    return ends_size + entries() / lanes * sizeof(Row) + entries() * sizeof(Member);
  }
  u32* ends() const { return reinterpret_cast<u32*>(room_); }
  Row* rows() const { return reinterpret_cast<Row*>(room_ + ends_size); }
  Member* labels() const { return reinterpret_cast<Member*>(rows() + entries() / lanes); }

  void empty(Index q, auto take) const {
    const u64 first = first_of(q);
    const u64 end = ends()[q];
    for (u64 at = end; at % lanes != 0; ++at) labels()[at] = no_label;
    take(labels() + first, rows() + first / lanes, (end - first + lanes - 1) / lanes);
    ends()[q] = first;
  }

  int bits_;
  Index count_;
  char* room_;
};

}  // namespace kernkeep::kernels
