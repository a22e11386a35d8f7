#pragma once

#include "../simd/spacing.hpp"
#include "label_records.hpp"
#include "steps.hpp"

namespace kernkeep::kernels {

/// Values in the order of memory, each into the records of its label. A run of one label is taken
/// as vectors, because one by one each step would wait for the one before. Both end in the Block's
/// states, where label `l` has lane `l % lanes` of pack `l / lanes`.
template <class Source, class Reducer>
class ByLabel {
  static constexpr int streams = Source::streams;
  using Row = typename Source::Row;
  using Packed = Pack<Reducer>;

  /// So many whole vectors of one label are worth the folding of their lanes.
  static constexpr Index least_run = 4;
  static constexpr Index vectors_ahead = 2 * staged_vectors;

  /// The records follow it.
  struct alignas(alignment) Workspace {
    Packed nothing;
    Packed run;
    Packed even;
    Packed odd;
  };

 public:
  using States = Packed;

  static Index workspace_size(const Block& block) {
    Index size = sizeof(Workspace);
    Reducer::for_each([&]<class Statistic>(Statistic*) {
      size += LabelRecords<Source, Reducer, Statistic>::size(packs(block));
    });
    return size;
  }

  static void reduce(const Block& block) {
    auto* const states = static_cast<Packed*>(block.states);
    switch (block.labelling->step) {
      case Labelling::Step::open: {
        Packed& nothing = *new (Room{&room(block).nothing}) Packed;
        nothing.reducer.start(*block.arguments, nullptr);
        nothing.offered = 0;
        for (Index p = 0; p < packs(block); ++p) states[p] = nothing;
        for_records(block, [](const auto& records) { records.open(); });
        break;
      }
      case Labelling::Step::take:
        take(block);
        break;
      case Labelling::Step::close:
        for_records(block, [](const auto& records) { records.close(); });
        // The lanes past the last label repeat it, as `finish` expects.
        for (Index lane = block.labelling->count % lanes; lane % lanes != 0; ++lane) {
          Packed& last = states[packs(block) - 1];
          copy_lane(last, lane, last, lane - 1);
        }
    }
  }

 private:
  static Index packs(const Block& block) { return (block.labelling->count + lanes - 1) / lanes; }
  static Workspace& room(const Block& block) { return *static_cast<Workspace*>(block.workspace); }

  static void for_records(const Block& block, auto visit) {
    auto* next = reinterpret_cast<char*>(&room(block) + 1);
    // Only a Statistic that takes every value reads how many were offered, and any such can count.
    bool has_counter = false;
    Reducer::for_each([&]<class Statistic>(Statistic*) {
      using Records = LabelRecords<Source, Reducer, Statistic>;
      const bool counts = !has_counter && !filters<Source, Statistic::nan_policy>;
      visit(Records(block, packs(block), next, room(block).nothing.reducer, counts));
      has_counter = has_counter || counts;
      next += Records::size(packs(block));
    });
  }

  static void take(const Block& block) {
    const auto origin = Cursor<streams>::from(block.origin);
    const Index length = block.length;
    const Member* const labels = block.members;
    const Spacing<streams> whole(block.strides, lanes);
    const Spacing<streams> last(block.strides, (length - 1) % lanes + 1);
    const auto prefetch_for = [&](Index i) {
      whole.prefetch(origin.moved(whole.strides, i + vectors_ahead * lanes), Source::views);
    };
    const auto read = [&](Index i, const Spacing<streams>& spacing) {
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
      const Index first = i;
      for (; count < staged_vectors && i < length && (run = run_at(i)) == 0; i += lanes) {
        rows[count++] = read(i, i + lanes < length ? whole : last);
      }
      for_records(block, [&](const auto& records) {
        records.take(labels + first, rows, count,
                     [&, first](Index v) { prefetch_for(first + v * lanes); });
      });
      if (run != 0 && labels[i] != no_label) {
        take_run(block, labels[i], run, [&](Index k) {
          prefetch_for(i + k * lanes);
          return read(i + k * lanes, whole);
        });
      }
      i += run * lanes;
    }
  }

  /// Deals `vectors` vectors of one label to the lanes, and folds those.
  static void take_run(const Block& block, Index label, Index vectors, auto read) {
    const Arguments arguments = *block.arguments;
    auto& [nothing, run, even, odd] = room(block);
    Local<Reducer> reducer = start<Reducer>(arguments, &run.reducer);
    take_steps(reducer, 0, vectors, arguments, read);
    if constexpr (!is_large<Reducer>) run.reducer = reducer;
    run.offered = vectors;
    even = nothing;
    odd = nothing;
#pragma nounroll
    for (int width = lanes; width > 1; width /= 2) {
      for_fields([](auto&... members) { unzip(members...); }, even, odd, run, run);
      even.merge_by_call(odd, *block.arguments);
      run = even;
    }
    even = nothing;
    copy_lane(even, label % lanes, run, 0);
    static_cast<Packed*>(block.states)[label / lanes].merge_by_call(even, *block.arguments);
  }

  static void for_fields(auto visit, auto&... packs) {
    Reducer::fields(visit, packs.reducer...);
    visit(packs.offered...);
  }

  static void copy_lane(Packed& to, Index to_lane, Packed& from, Index from_lane) {
    const auto copy = [&](auto& a, auto& b) {
      __builtin_memcpy(bytes_of_item(a, to_lane), bytes_of_item(b, from_lane), sizeof a / lanes);
    };
    for_fields(copy, to, from);
  }
};

}  // namespace kernkeep::kernels

namespace kernkeep::words {
template <class Source, class Reducer>
using labels = kernels::ByLabel<Source, Reducer>;
}  // namespace kernkeep::words
