#pragma once

#include "../simd/spacing.hpp"
#include "label_queues.hpp"
#include "label_states.hpp"

// A run of one label is taken as vectors, because one by one each step would wait for the one
// before. Flushing each label alone nearly doubled the time of a sum, and flushing at every step
// was no cheaper.
namespace kernkeep::kernels {

/// Values in the order of memory, each into the state of its label. Label `l` has lane `l % lanes`
/// of pack `l / lanes`.
///
/// A whole pack is flushed when one of its labels is due. No processor can predict when that is,
/// and this way it is seldom.
template <class Source, class Reducer>
class ByLabel {
  static constexpr int streams = Source::streams;
  using Table = LabelStates<Reducer>;
  using Queues = LabelQueues<Source>;
  using Row = typename Source::Row;
  using Packed = Pack<Reducer>;

  /// So many whole vectors of one label are worth the folding of their lanes.
  static constexpr Index least_run = 4;
  static constexpr Index vectors_ahead = 16;
  /// Vectors that are read before their values are taken one by one.
  static constexpr Index staged_vectors = Queues::most_vectors;
  /// Whether four copies of a step are worth the time that they take to compile.
  static constexpr bool is_unrolled = sizeof(Reducer) <= 1024;

 public:
  using States = Packed;

  static Index workspace_size(const Block& block) {
    return Table::workspace_size(packs(block)) + Queues::workspace_size(block.labelling->count);
  }

  static void reduce(const Block& block) {
    const Table table(block, packs(block));
    const bool queued = Queues::are_wanted(block.labelling->count);
    switch (block.labelling->step) {
      case Labelling::Step::open:
        if (queued) queues(block).open();
        return table.open();
      case Labelling::Step::take:
        return take(block, table);
      case Labelling::Step::close:
        if (queued) queues(block).close(taker(block, table));
        table.close([&](Index p) { return load_lanes(table.tallies() + p * lanes); });
        // The lanes past the last label repeat it, as `finish` expects.
        for (Index lane = block.labelling->count % lanes; lane % lanes != 0; ++lane) {
          Packed& last = table.current()[packs(block) - 1];
          copy_lane(last, lane, last, lane - 1);
        }
    }
  }

 private:
  static Index packs(const Block& block) { return (block.labelling->count + lanes - 1) / lanes; }

  static Queues queues(const Block& block) {
    return {block.labelling->count,
            static_cast<char*>(block.workspace) + Table::workspace_size(packs(block))};
  }

  static auto taker(const Block& block, const Table& table) {
    return [&](const Member* labels, const Row* rows, Index vectors) {
      take_each(table, labels, rows, vectors, *block.arguments);
    };
  }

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

    const auto run_at = [&](Index i) {
      Index run = 0;
      while (i + (run + 1) * lanes <= length &&
             !any(mask(load_lanes(labels + i + run * lanes) != labels[i]))) {
        ++run;
      }
      return run >= least_run || labels[i] == no_label ? run : 0;
    };

    Row rows[staged_vectors];
    for (Index i = 0; i < length;) {
      Index run = 0;
      Index count = 0;
      const Member* const first = labels + i;
      for (; count < staged_vectors && i < length && (run = run_at(i)) == 0; i += lanes) {
        rows[count++] = read(i, i + lanes < length ? whole : last);
      }
      if (Queues::are_wanted(block.labelling->count)) {
        queues(block).add(first, rows, count, taker(block, table));
      } else {
        take_each(table, first, rows, count, arguments);
      }
      if (run != 0 && labels[i] != no_label) {
        const auto vector = [&](Index k) { return read(i + k * lanes, whole); };
        take_run(table, labels[i], run, arguments, vector);
      }
      i += run * lanes;
    }
  }

  /// A function of its own, and so is `flush`, so that this loop has all the registers.
  [[gnu::noinline]] static void take_each(const Table& table, const Member* labels, const Row* rows,
                                          Index vectors, const Arguments& given) {
    const Arguments arguments = given;
    Reducer& reducer = table.current()->reducer;
    u32* const tallies = table.tallies();
    const auto take = [&](u64 label, const Row& row, u64 lane) {
      if (static_cast<Member>(label) == no_label) [[unlikely]]
        return;
      const u32 tally = take_one(reducer, {label}, tallies[label], row, lane, arguments);
      tallies[label] = tally;
      if (Tally::is_due(tally)) [[unlikely]]
        flush(table, label / lanes);
    };
    for (const Row* row = rows; row != rows + vectors; ++row, labels += lanes) {
      if constexpr (is_unrolled) {
#pragma nounroll
        for (u64 first = 0; first < lanes; first += Four::count) {
          const Four four(labels + first);
#pragma unroll
          for (u64 k = 0; k < Four::count; ++k) take(four[k], *row, first + k);
        }
      } else {
#pragma nounroll
        for (u64 lane = 0; lane < lanes; ++lane) take(labels[lane], *row, lane);
      }
    }
  }

  /// Returns the new Tally. To branch round a value that is left out costs less than to mask it.
  static u32 take_one(Reducer& reducer, Spot<sizeof(Packed)> spot, u32 tally, const Row& row,
                      u64 lane, const Arguments& arguments) {
    if constexpr (Source::masked) {
      if (item(row.where, lane) == 0) return tally + Tally::recent;
    }
    const Row one = spread_row<Source>(row, lane);
    const auto step_those_that = [&](Nan policy) {
      const auto step = [&](auto& state, Nan nan, const ResultOptions& options) {
        if (nan == policy) step_lane(state, spot, one, Tally::taken_in(tally, nan) == 0, options);
      };
      reducer.visit_states(step, arguments);
    };
    step_those_that(Nan::keep);
    if constexpr (is_float<typename Source::Type> && Reducer::skips_nan) {
      if (__builtin_isnan(item(row.value, lane))) [[unlikely]]
        return tally + Tally::recent + Tally::unmasked;
    }
    step_those_that(Nan::skip);
    return tally + Tally::recent + Tally::unmasked + Tally::numbers;
  }

  [[gnu::noinline]] static void flush(const Table& table, Index p) {
    table.flush(p, load_lanes(table.tallies() + p * lanes));
  }

  /// Deals `vectors` vectors of one label to the lanes, and folds those.
  static void take_run(const Table& table, Index label, Index vectors, const Arguments& arguments,
                       auto read) {
    Packed& run = table.spare()[0];
    Packed& even = table.spare()[1];
    Packed& odd = table.spare()[2];
    Local<Reducer> reducer = start<Reducer>(arguments, &run.reducer);
    take_steps(reducer, 0, vectors, arguments, read, all_present);
    if constexpr (!is_large<Reducer>) run.reducer = reducer;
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
    for_fields([&](auto& a, auto& b) { copy_item(a, to_lane, b, from_lane); }, to, from);
  }
};

}  // namespace kernkeep::kernels

namespace kernkeep::words {
template <class Source, class Reducer>
using labels = kernels::ByLabel<Source, Reducer>;
}  // namespace kernkeep::words
