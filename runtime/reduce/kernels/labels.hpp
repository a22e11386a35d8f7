#pragma once

#include "label_states.hpp"
#include "spacing.hpp"

namespace kernkeep::kernels {

/// The sixteen states of a pack, each as one *record*, so that a step touches one cache line.
///
/// A record is stepped as a whole reducer, whose lanes are all alike and of which only the first is
/// stored again. LLVM drops the other lanes, and the fields that the step leaves alone, so every
/// reducer has scalar code without being written twice.
template <class Reducer>
struct Records {
  using Packed = Pack<Reducer>;
  /// A record is how many values were offered, and then an item of each field.
  static constexpr Index size = sizeof(Packed) / lanes;

  static Reducer read(Index record) {
    Reducer reducer;
    for_items(reducer, record, [](auto& field, Index item) { read_item(field, item); });
    return reducer;
  }

  static void write(Reducer& reducer, Index record) {
    for_items(reducer, record, [](auto& field, Index item) { write_item(field, item); });
  }

  static void empty(Packed& pack, const Packed& nothing) {
    char record[size]{};
    for_items(const_cast<Reducer&>(nothing.reducer), reinterpret_cast<Index>(record),
              [](auto& field, Index item) { write_item(field, item); });
#pragma nounroll
    for (Index lane = 0; lane < lanes; ++lane) {
      __builtin_memcpy(reinterpret_cast<char*>(&pack) + lane * size, record, size);
    }
  }

  static void restore(Packed& pack, Packed& spare) {
    __builtin_memcpy(&spare, &pack, sizeof pack);
    new (Room{&pack}) Packed;
#pragma nounroll
    for (Index lane = 0; lane < lanes; ++lane) {
      const Index record = reinterpret_cast<Index>(&spare) + lane * size;
      const auto to_lane = [&](auto& field, Index item) {
        constexpr Index bytes = sizeof field / lanes;
        __builtin_memcpy(reinterpret_cast<char*>(&field) + lane * bytes, pointer(item), bytes);
      };
      to_lane(pack.offered, record);
      for_items(pack.reducer, record, to_lane);
    }
  }

 private:
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  static char* pointer(Index address) { return reinterpret_cast<char*>(address); }

  template <class T>
  static void read_item(Vec<T>& field, Index item) {
    field = load<T>(item);
  }
  template <class T>
  static void write_item(Vec<T>& field, Index item) {
    store<T>(item, field[0]);
  }
  // Any other field is an array, whose other lanes are not looked at.
  static void read_item(auto& field, Index item) {
    __builtin_memcpy(&field, pointer(item), sizeof field / lanes);
  }
  static void write_item(auto& field, Index item) {
    __builtin_memcpy(pointer(item), &field, sizeof field / lanes);
  }

  static void for_items(Reducer& reducer, Index record, auto visit) {
    Index item = record + Index{sizeof(Index)};
    const auto next = [&](auto& field) {
      visit(field, item);
      item += sizeof field / lanes;
    };
    Reducer::fields(next, reducer);
  }
};

/// A large state would take longer to copy than to step in its own lane of a plain pack.
template <class Reducer>
struct InPlace {
  static void empty(Pack<Reducer>& pack, const Pack<Reducer>& nothing) { pack = nothing; }
  static void restore(Pack<Reducer>&, Pack<Reducer>&) {}
};

/// Values in the order of memory, each into the state of its label. Label `l` has lane `l % lanes`
/// of pack `l / lanes`.
template <class Source, class Reducer>
class ByLabel {
  static constexpr int streams = Source::streams;
  static constexpr bool in_place = is_large<Reducer>;
  using Table = LabelStates<Reducer, Either<in_place, InPlace<Reducer>, Records<Reducer>>>;
  using Row = typename Source::Row;
  using Packed = Pack<Reducer>;

  /// So many whole vectors of one label are worth the folding of their lanes.
  static constexpr Index least_run = 4;
  static constexpr Index vectors_ahead = 16;
  /// More states than this may be beyond the second-level cache.
  static constexpr Index near_bytes = 256 << 10;

 public:
  using States = Packed;

  static Index workspace_size(const Block& block) { return Table::workspace_size(packs(block)); }

  static void reduce(const Block& block) {
    const Table table(block, packs(block));
    switch (block.labelling->step) {
      case Labelling::Step::open:
        return table.open();
      case Labelling::Step::take:
        return take(block, table);
      case Labelling::Step::close:
        table.close();
        // The lanes past the last label repeat it, as `finish` expects.
        for (Index lane = block.labelling->count % lanes; lane % lanes != 0; ++lane) {
          Packed& last = table.current()[packs(block) - 1];
          copy_lane(last, lane, last, lane - 1);
        }
    }
  }

 private:
  static Index packs(const Block& block) { return (block.labelling->count + lanes - 1) / lanes; }

  static void take(const Block& block, const Table& table) {
    const Arguments arguments = *block.arguments;
    const auto origin = Cursor<streams>::from(block.origin);
    const Index length = block.length;
    const Member* const labels = block.members;
    const Spacing<streams> whole(block.strides, lanes);
    const Spacing<streams> last(block.strides, (length - 1) % lanes + 1);
    const auto read = [&](Index i, const Spacing<streams>& spacing) {
      whole.prefetch(origin.moved(whole.strides, i + vectors_ahead * lanes), Source::views);
      return Source::read(Strided<streams, true>{origin.moved(whole.strides, i), spacing});
    };
    const auto records = reinterpret_cast<Index>(table.current());
    const bool far = !in_place && packs(block) * Index{sizeof(Packed)} > near_bytes;

    for (Index i = 0; i < length;) {
      Index run = 0;
      while (i + (run + 1) * lanes <= length &&
             !any(mask(load_lanes(labels + i + run * lanes) != labels[i]))) {
        ++run;
      }
      if (labels[i] == no_label && run != 0) {
        i += run * lanes;
      } else if (run >= least_run) {
        take_run(table, labels[i], run, arguments,
                 [&](Index k) { return read(i + k * lanes, whole); });
        i += run * lanes;
      } else {
        for (Index k = label_lookahead - lanes; far && k < label_lookahead; ++k) {
          const Index record = records + labels[i + k] * Records<Reducer>::size;
          prefetch(record);
          prefetch(record + Records<Reducer>::size - 1);
        }
        const Row row = read(i, i + lanes < length ? whole : last);
        for (Index lane = 0; lane < lanes; ++lane, ++i) {
          if (labels[i] != no_label)
            take_one(table, records, labels[i], lane_of(row, lane), arguments);
        }
      }
    }
  }

  template <class T>
  static Vec<T> repeated(const Vec<T>& values, Index lane) {
    return load<T>(reinterpret_cast<Index>(&values) + lane * Index{sizeof(T)});
  }

  /// One lane in all.
  static Row lane_of(const Row& row, Index lane) {
    Row one{repeated(row.value, lane)};
    if constexpr (Source::masked) one.where = mask(repeated(row.where, lane) != 0);
    if constexpr (Source::weighted) one.weight = repeated(row.weight, lane);
    if constexpr (Source::positioned) one.position = repeated(row.position, lane);
    return one;
  }

  static void take_one(const Table& table, Index records, Index label, const Row& row,
                       const Arguments& arguments) {
    Index steps = 0;
    if constexpr (in_place) {
      Packed& pack = table.current()[label / lanes];
      const Index offered = reinterpret_cast<Index>(&pack.offered) + label % lanes * 8;
      steps = load<Index>(offered);
      take_step(pack.reducer, steps, row, mask(lane_numbers == static_cast<i32>(label % lanes)),
                arguments);
      store(offered, ++steps);
      if (Reducer::flushes && steps % chunk == 0) pack.reducer.flush(steps);
    } else {
      const Index record = records + label * Records<Reducer>::size;
      steps = load<Index>(record);
      Reducer reducer = Records<Reducer>::read(record);
      take_step(reducer, steps, row, mask(lane_numbers == 0), arguments);
      // Labels come due in no order, and to mispredict that costs more than to flush a sum at once.
      // Only a centre, which needs a division, waits for its time.
      reducer.flush(1);
      Records<Reducer>::write(reducer, record);
      store(record, ++steps);
      if (Reducer::primes && (steps == chunk || steps % (4 * chunk) == 0)) [[unlikely]] {
        asm("" ::: "memory");  // Or LLVM loads the fields for this at every step.
        Reducer due = Records<Reducer>::read(record);
        due.flush(steps);
        Records<Reducer>::write(due, record);
      }
    }
    if (steps == Table::most_steps) [[unlikely]]
      table.set_aside(label / lanes);
  }

  /// Deals `vectors` vectors of one label to the lanes, and folds those.
  static void take_run(const Table& table, Index label, Index vectors, const Arguments& arguments,
                       auto read) {
    Packed& run = table.spare()[0];
    Packed& even = table.spare()[1];
    Packed& odd = table.spare()[2];
    Local<Reducer> reducer = start<Reducer>(arguments, &run.reducer);
    take_steps(reducer, 0, vectors, arguments, read, all_present);
    if constexpr (!in_place) run.reducer = reducer;
    run.offered = vectors;
    even = table.nothing();
    odd = table.nothing();
#pragma nounroll
    for (int width = lanes; width > 1; width /= 2) {
      for_fields([](auto&... members) { unzip(members...); }, even, odd, run, run);
      table.merge(even, odd);
      run = even;
    }
    even = table.nothing();
    copy_lane(even, label % lanes, run, 0);
    table.add_earlier(label / lanes, even);
  }

  static void for_fields(auto visit, auto&... packs) {
    Reducer::fields(visit, packs.reducer...);
    visit(packs.offered...);
  }

  static void copy_lane(Packed& to, Index to_lane, Packed& from, Index from_lane) {
    const auto copy = [&](auto& target, auto& source) {
      constexpr Index bytes = sizeof target / lanes;
      __builtin_memcpy(reinterpret_cast<char*>(&target) + to_lane * bytes,
                       reinterpret_cast<char*>(&source) + from_lane * bytes, bytes);
    };
    for_fields(copy, to, from);
  }
};

}  // namespace kernkeep::kernels

namespace kernkeep::words {
template <class Source, class Reducer>
using labels = kernels::ByLabel<Source, Reducer>;
}  // namespace kernkeep::words
