#include "reduce/windows/over_windows.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <ranges>
#include <tuple>

#include "reduce/codegen/state_fields.hpp"
#include "reduce/partial/state_tag.hpp"

namespace kernkeep::inline v1::engine {
namespace {

using kernels::lanes;

/// With fewer lines than this, too many lanes would idle.
constexpr Index least_lines = 12;

/// The states of a segment's leaving rows should stay in the second-level cache.
constexpr Index most_state_bytes_in_a_lane = 16384;
/// Where results round, the segments fix the order of additions. Their length must then not depend
/// on the size of the states, or a mean would change when a variance is fused with it.
constexpr Index rounding_segment = 400;
/// No power of two, so that segments side by side do not compete for the same cache sets.
constexpr Index usual_segment = 1000;
constexpr Index shortest_split = 40;

/// Keeping a window of so many bytes sorted, in all lanes, takes as long as ranking the values.
constexpr Index sorted_break_even = 1600;

bool look_alike(const kernels::Segment& a, const kernels::Segment& b) {
  const auto ranges = [](const kernels::Segment& s) {
    return std::tie(s.leaving_begin, s.leaving_end, s.entering, s.results_begin, s.results_end);
  };
  return ranges(a) == ranges(b);
}

Layout layout_for_windows(const PlannerInput& given) {
  const auto& [pass, call, domain, results] = given;
  const View* const earlier = call.piece ? call.piece->earlier : nullptr;
  if (!earlier) return {pass, call.input, domain, results};

  const std::size_t axis = std::countr_zero(domain.reduced);
  Dims lines = domain.shape;
  lines[axis] = 1;
  if (!pass.mergeable() || pass.slots.size() != call.reducers.size() || pass.windows != Windows()) {
    throw Error(ErrorCode::invalid_argument,
                "only a mergeable pass over all values so far can go on from earlier states");
  }
  if (StateTag::shape_of(*earlier) != lines || earlier->strides()[lines.size()] != 1) {
    throw Error(ErrorCode::invalid_argument, "there must be one earlier state for each line");
  }
  Dims strides = earlier->strides();
  strides[axis] = 0;
  std::vector<const Index*> streams(results.begin(), results.end());
  streams.push_back(strides.begin());
  return {pass, call.input, domain, streams};
}

}  // namespace

LoopShapeSet OverWindows::possible_shapes(const Pass& pass) {
  if (pass.mergeable()) return {LoopShape::windows, LoopShape::windows_strided};
  if (pass.needs_order()) return LoopShape::windows_gathered;
  return {LoopShape::windows_sorted, LoopShape::windows_ranked};
}

OverWindows::OverWindows(const PlannerInput& given)
    : Schedule(layout_for_windows(given)),
      lines(element_count(layout.kept.all())),
      length(layout.reduced.inner().length),
      rounds_(given.pass.rounds()) {
  // A window in a margin is cut short, and must not be refused for its lack of values.
  if (const PieceOfLines* const piece = given.call.piece) {
    first_result = piece->first_result;
    end_of_results = std::min(piece->end_of_results, length);
  }
  const Pass& pass = given.pass;
  const Windows windows = pass.windows.value_or(Windows());
  const Index last = std::max<Index>(length - 1, 0);
  before = std::min(windows.before(), last);
  after = std::min(windows.after(), last);
  is_cumulative = before == last;
  longest = std::min(before + after + 1, length);

  if (layout.kept.inner().length < least_lines) layout.kept.turn_to_longest();
  const Index side_by_side = layout.kept.inner().length;
  // The segments at the ends of a line take a pack each, so a line of few is not worth cutting up.
  const Index least_segment = pass.mergeable() ? std::min(longest, shortest_split) : longest;
  lines_in_lanes = side_by_side >= least_lines || length / 4 <= side_by_side * least_segment;
  shapes = shape = choose_shape(pass);
  if (shape == LoopShape::windows_ranked) lines_in_lanes = false;
  work = saturated_product(lines * length, pass.needs_order() ? longest : 4);
}

LoopShape OverWindows::choose_shape(const Pass& pass) const {
  if (pass.mergeable()) {
    return lines_in_lanes && layout.contiguous(layout.kept.inner()) ? LoopShape::windows
                                                                    : LoopShape::windows_strided;
  }
  if (pass.needs_order()) return LoopShape::windows_gathered;

  // Rows that the sorted shape sweeps, in all lanes, for each result. Idle lanes count too.
  Index rows = length + after;
  if (lines_in_lanes) {
    const Index side_by_side = layout.kept.inner().length;
    rows = saturated_product(rows, divide_up(side_by_side, lanes) * lanes) /
           std::max<Index>(side_by_side, 1);
  } else {
    const Index step = sorted_segment_length();
    rows = saturated_product((divide_up(rows / step, lanes) + 2) * lanes, step + longest);
  }
  // Keys of 64 bits fill twice the registers, and AVX2 has no minimum for them.
  const Index key_cost = size_of(pass.values.dtype()) == 8 ? 16 : 4;
  return saturated_product(rows, saturated_product(longest, key_cost)) <=
                 saturated_product(length, sorted_break_even)
             ? LoopShape::windows_sorted
             : LoopShape::windows_ranked;
}

/// Each segment first fills its window, while the two at the ends of a line have one lane each.
/// This length balances those costs.
Index OverWindows::sorted_segment_length() const {
  const double balance = std::sqrt(static_cast<double>(length) * static_cast<double>(longest) / 32);
  return std::max(static_cast<Index>(balance), before + after + 1) | 1;
}

/// A segment first takes in a whole window, so it is several times as long as one.
Index OverWindows::ordered_segment_length() const {
  const Index least = std::max(before + after + 1, usual_segment);
  if (shape == LoopShape::windows_ranked) return 4 * least;
  return lines_in_lanes ? 16 * least : sorted_segment_length();
}

Index OverWindows::longest_merged_segment(const kernels::Table& table) const {
  const Index in_cache = std::clamp(most_state_bytes_in_a_lane / StateFields(table).bytes(),
                                    shortest_split, usual_segment);
  const Index moving = rounds_ ? rounding_segment : in_cache;
  const Index most = is_cumulative ? usual_segment : moving;
  if (lines_in_lanes) return most;
  // Four packs of segments, so that those at the ends of the line are a small part.
  return std::clamp((length + after) / (Index{4} * lanes), shortest_split, most);
}

void OverWindows::cut(const KernelSet& kernels) {
  const kernels::Table& table = kernels[shape];
  const Index size = before + after + 1;
  const Index ends = length + after;
  if (!merges()) {
    segment_length = ordered_segment_length();
  } else if (is_cumulative) {
    segment_length = longest_merged_segment(table);
    middle_segments = divide_up(ends, segment_length);
  } else {
    segment_length = size / divide_up(size, longest_merged_segment(table));
    middle_segments = size / segment_length - 1;
  }
  segments = divide_up(ends, segment_length);

  runs.clear();
  for (Index first = 0; first < segments; first += runs.back().count) {
    // Each bound of a segment only rises or only falls along the line, so like ones are adjacent.
    const kernels::Segment segment = segment_at(first);
    const auto later = std::views::iota(first, segments);
    const auto unlike = std::ranges::partition_point(
        later, [&](Index number) { return look_alike(segment_at(number), segment); });
    runs.push_back({first, static_cast<Index>(unlike - later.begin()), segment});
  }
}

kernels::Segment OverWindows::segment_at(Index number) const {
  const Index start = number * segment_length;
  const Index middle = middle_segments * segment_length;
  const Index size = is_cumulative && merges() ? middle + segment_length : before + after + 1;
  const auto leaving = [&](Index index) {
    return is_cumulative && merges() ? -middle : std::clamp(index - start, 1 - size, -middle);
  };
  const auto within = [&](Index index) {
    return std::clamp<Index>(index - start, 0, segment_length);
  };
  return {.size = size,
          .leaving_begin = leaving(0),
          .leaving_end = leaving(length),
          .entering = within(length),
          .results_begin = within(first_result + after),
          .results_end = within(end_of_results + after)};
}

}  // namespace kernkeep::inline v1::engine
