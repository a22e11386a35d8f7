#pragma once

#include "pack.hpp"

// Gives every reducer scalar code without its being written twice. A label's record is spread over
// all the lanes of a state, which takes a step, and the first lane of that is stored again. LLVM
// drops the other lanes, and the fields that the step leaves alone.
namespace kernkeep::kernels {

/// One lane, read from memory.
template <class T>
T item(const Vec<T>& values, Index lane) {
  return reinterpret_cast<const T*>(&values)[lane];
}

/// The bytes of one lane of a state's field.
template <class Items>
char* bytes_of_item(Items& field, Index lane) {
  return reinterpret_cast<char*>(&field) + lane * (sizeof field / lanes);
}

/// The most vectors that are read before their values are taken one by one.
inline constexpr Index staged_vectors = 16;

/// One small record for each label, of one Statistic: the fields of its state side by side, so that
/// a step touches one cache line. Before they have taken too many steps, the records of sixteen
/// labels *retire*: they are merged into those labels' pack, and start again.
///
/// Each Statistic of a list has records of its own. When they are flushed and merged then depends
/// on no other, so a result has the same bits fused and alone.
template <class Source, class Reducer, class Statistic>
class LabelRecords {
  using Kind = typename Statistic::StateType;
  using Row = typename Source::Row;

  /// Such a state takes longer to copy than to step in its pack, so its record has only the count.
  static constexpr bool in_place = sizeof(Kind) > 1024;
  static constexpr bool compensates = requires { &Kind::step_unflushed; };
  static constexpr bool flushes = Kind::flushes && !compensates;
  /// No processor can predict when a label is due, so it is flushed as seldom as a variance allows.
  static constexpr u32 first_flush = 16;
  static constexpr u32 flush_period = 64;
  static constexpr u32 most_steps = first_flush + 32 * flush_period;

  static constexpr Index state_size = in_place ? 0 : sizeof(Kind) / lanes;
  struct alignas(8) Record {
    char state[state_size];
    u32 steps_left;
  };

  /// Records of more bytes than this are not all in the first-level cache, and are prefetched.
  static constexpr Index most_cached = 65536;
  /// Records that are found before any is stored to. Where speculative store bypass is off, as in
  /// many virtual machines, a load waits until all earlier stores have their addresses.
  static constexpr Index together = Kind::is_built_in && !in_place ? 4 : 1;

 public:
  /// A multiple of `alignment`. Past the labels' records are sixteen for values that are left out.
  static Index size(Index packs) { return (packs + 1) * lanes * Index{sizeof(Record)}; }

  /// `nothing` has had no values. Of all the records of a list, one set may `count_offered`.
  LabelRecords(const Block& block, Index packs, void* room, Reducer& nothing, bool count_offered)
      : arguments_(*block.arguments),
        packs_(static_cast<Pack<Reducer>*>(block.states)),
        pack_count_(packs),
        records_(static_cast<Record*>(room)),
        nothing_(static_cast<Statistic&>(nothing).state()),
        count_offered_(count_offered) {}

  void open() const { clear(0, (pack_count_ + 1) * lanes); }

  void close() const {
    for (Index p = 0; p < pack_count_; ++p) merge_into_pack(p);
  }

  /// `prefetch_for(v)` is called beside vector `v`, so that memory works while the steps do. This
  /// is a function of its own, so that its loop has all the registers.
  [[gnu::noinline]] void take(const Member* labels, const Row* rows, Index vectors,
                              auto prefetch_for) const {
    // A branch round NaN would often be mispredicted. Each lane has its own spare record, so that
    // values which are left out do not wait for each other.
    const auto start = reinterpret_cast<u64>(records_);
    Record* const first_spare = records_ + pack_count_ * lanes;
    const Vec<u64> spare =
        reinterpret_cast<u64>(first_spare) + convert<u64>(lane_numbers) * sizeof(Record);
    Record* found[staged_vectors * lanes];
    for (Index v = 0; v < vectors; ++v) {
      const Vec<u64> own = convert<u64>(load_lanes(labels + v * lanes));
      const Mask keep = kept<Source, Statistic::nan_policy>(rows[v], mask(own != u64{no_label}));
      const Vec<u64> addresses = select(keep, start + own * sizeof(Record), spare);
      __builtin_memcpy(found + v * lanes, &addresses, sizeof addresses);
    }

    const ResultOptions options = Statistic::options_in(arguments_);
    const bool prefetches = size(pack_count_) > most_cached;
    Record* const* next = found;
    for (Index v = 0; v < vectors; ++v) {
      prefetch_for(v);
#pragma nounroll
      for (Index first = 0; first < lanes; first += together, next += together) {
        if (prefetches) prefetch_records(labels + (next - found) + label_lookahead - lanes);
        Record* records[together];
#pragma unroll
        for (Index k = 0; k < together; ++k) {
          records[k] = next[k];
          asm("" : "+r"(records[k]));  // Or LLVM reads each when it is needed.
        }
#pragma unroll
        for (Index k = 0; k < together; ++k) {
          if (together == 1 && records[k] >= first_spare) continue;
          step(*records[k], spread(rows[v], first + k), options);
        }
      }
    }
  }

 private:
  void prefetch_records(const Member* labels) const {
#pragma unroll
    for (Index k = 0; k < together; ++k)
      prefetch(reinterpret_cast<Index>(records_) + labels[k] * Index{sizeof(Record)});
  }

  static Row spread(const Row& row, Index lane) {
    Row one;
    one.value = item(row.value, lane);
    if constexpr (Source::weighted) one.weight = item(row.weight, lane);
    if constexpr (Source::positioned) one.position = item(row.position, lane);
    return one;
  }

  /// Calls `visit(field, bytes)` for each field of `state`, with its place in the record.
  static void for_fields(Kind& state, Record& record, auto visit) {
    char* bytes = record.state;
    Kind::fields(
        [&](auto& field) {
          visit(field, bytes);
          bytes += sizeof field / lanes;
        },
        state);
  }

  template <class T>
  static void read(Vec<T>& field, const char* bytes) {
    T value;
    __builtin_memcpy(&value, bytes, sizeof value);
    field = value;
  }
  template <class T>
  static void write(Vec<T>& field, char* bytes) {
    const T value = field[0];
    __builtin_memcpy(bytes, &value, sizeof value);
  }
  // Any other field is an array, whose other lanes are not looked at.
  static void read(auto& field, const char* bytes) {
    __builtin_memcpy(&field, bytes, sizeof field / lanes);
  }
  static void write(auto& field, char* bytes) {
    __builtin_memcpy(bytes, &field, sizeof field / lanes);
  }

  /// Lets `change` work on the first lane of a state, which is that of the record.
  static void update(Record& record, auto change) {
    Kind state;
    for_fields(state, record, [](auto& field, char* bytes) { read(field, bytes); });
    change(state);
    for_fields(state, record, [](auto& field, char* bytes) { write(field, bytes); });
  }

  void step(Record& record, const Row& row, const ResultOptions& options) const {
    if constexpr (in_place) {
      const Index label = &record - records_;
      const Mask own = mask(lane_numbers == static_cast<i32>(label % lanes));
      statistic_of(label / lanes).state().step(row, own, options);
    } else {
      const Mask first = mask(lane_numbers == 0);
      if constexpr (Kind::primes) {
        if (record.steps_left == most_steps) [[unlikely]]
          update(record, [&](Kind& state) { state.prime(row, first); });
      }
      update(record, [&](Kind& state) {
        if constexpr (compensates) {
          state.step_unflushed(row, first);
        } else {
          state.step(row, first, options);
        }
      });
    }
    const u32 left = --record.steps_left;
    if (flushes ? left % flush_period == 0 : left == 0) [[unlikely]]
      flush(record);
  }

  [[gnu::noinline]] void flush(Record& record) const {
    if constexpr (flushes) {
      update(record, [](Kind& state) { state.flush(flush_period); });
      if (record.steps_left != 0) return;
    }
    const Index p = (&record - records_) / lanes;
    if (p != pack_count_) merge_into_pack(p);
    clear(p * lanes, lanes);
  }

  void clear(Index first, Index count) const {
    Record empty{.steps_left = most_steps};
    if constexpr (!in_place) {
      for_fields(nothing_, empty, [](auto& field, char* bytes) { write(field, bytes); });
    }
#pragma nounroll
    for (Index i = first; i < first + count; ++i) records_[i] = empty;
  }

  [[gnu::noinline]] void merge_into_pack(Index p) const {
    Record* const records = records_ + p * lanes;
    if constexpr (!in_place) {
      Kind later;
#pragma nounroll
      for (Index lane = 0; lane < lanes; ++lane) {
        for_fields(later, records[lane], [&](auto& field, const char* bytes) {
          __builtin_memcpy(bytes_of_item(field, lane), bytes, sizeof field / lanes);
        });
      }
      statistic_of(p).state().merge(later, Statistic::options_in(arguments_));
    }
    const Vec<u32> counts =
        most_steps - from_lanes<u32>([&](int lane) { return records[lane].steps_left; });
    statistic_of(p).add_counts(counts);
    if (count_offered_) packs_[p].offered += convert<Index>(counts);
  }

  Statistic& statistic_of(Index p) const { return packs_[p].reducer; }

  const Arguments& arguments_;
  Pack<Reducer>* packs_;
  Index pack_count_;
  Record* records_;
  Kind& nothing_;
  bool count_offered_;
};

}  // namespace kernkeep::kernels
