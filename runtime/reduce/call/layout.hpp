#pragma once

#include <array>
#include <span>
#include <vector>

#include "kernkeep/input.hpp"
#include "reduce/array/memory.hpp"
#include "reduce/call/domain.hpp"
#include "reduce/ops/pass.hpp"
#include "reduce/ops/reducer_options.hpp"

namespace kernkeep::inline v1::engine {

/// The views, a mask, weights, positions, the results, and labels or states to go on from.
inline constexpr std::size_t max_streams = max_formula_views + 4 + max_reducers;

/// An address for each stream.
using Addresses = std::array<Index, max_streams>;

constexpr Index divide_up(Index a, Index b) { return a / b + (a % b != 0 ? 1 : 0); }

struct Axis {
  Index length;
  const Index* strides;  ///< One for each stream.
};

/// Axes, outermost first.
class Axes {
 public:
  Axes() noexcept {}  // NOLINT(modernize-use-equals-default): `Axes{}` must clear nothing.

  void push_back(const Axis& axis) { axes_[size_++] = axis; }
  void truncate(std::size_t size) { size_ = size; }
  std::span<Axis> all() { return {axes_.data(), size_}; }
  std::span<const Axis> all() const { return {axes_.data(), size_}; }

  const Axis& inner() const { return axes_[size_ - 1]; }
  std::span<const Axis> outer() const { return all().first(size_ - 1); }
  /// The longest becomes the inner one.
  void turn_to_longest();

 private:
  std::size_t size_ = 0;
  std::array<Axis, Dims::capacity> axes_;
};

Index element_count(std::span<const Axis> axes);

/// Adds the offsets of element number `position` of `axes` to the first `streams` addresses.
void advance(Index* addresses, std::size_t streams, std::span<const Axis> axes, Index position);

/// The strides of the streams of one pass, over as few axes as describe them, in the order of
/// memory. Neither list of axes is empty.
class Layout {
 public:
  /// Each of `results` points to the strides of one result, over the axes of `domain.shape`.
  Layout(const Pass& pass, std::span<const View> views, const Domain& domain,
         std::span<const Index* const> results);
  Layout(const Pass& pass, const Input& input, const Domain& domain,
         std::span<const Index* const> results)
      : Layout(pass, input.views(), domain, results) {}
  /// That of a `matrix` of adjacent elements, with each `fold` of its rows as one of `rows`. The
  /// one result has elements of `result_size` bytes. A row's position is that of its first part.
  Layout(const Layout& matrix, Index fold, Index rows, Index result_size);
  Layout(const Layout&) = delete;
  Layout(Layout&&) = default;  // The axes point into `table_`, whose elements stay where they are.
  Layout& operator=(const Layout&) = delete;

  bool has_positions() const { return inputs_ > views_; }
  std::size_t views() const { return views_; }
  std::size_t inputs() const { return inputs_; }
  std::size_t streams() const { return streams_; }

  /// Whether every view's elements are adjacent along `axis`.
  bool packed(const Axis& axis) const;
  /// The same, for at least one vector.
  bool contiguous(const Axis& axis) const { return axis.length >= kernels::lanes && packed(axis); }
  /// How far apart the views' elements are. Those of a broadcast axis are best taken last.
  std::uint64_t spread(const Axis& axis) const;
  /// Whether a step along `outer` is the next one along `inner`, in the first `streams` streams.
  static bool continues(const Axis& outer, const Axis& inner, std::size_t streams);
  /// Whether the elements of `a` lie closer together than those of `b`.
  bool closer(const Axis& a, const Axis& b) const { return spread(a) < spread(b); }

  Axes kept;     ///< The inner one runs across the lanes.
  Axes reduced;  ///< The inner one is that of a run.

 private:
  void simplify(Axes& axes, bool may_reorder) const;

  std::size_t views_;
  std::size_t inputs_;
  std::size_t streams_;
  /// The size of each view's elements, and then a row of strides for each axis.
  std::vector<Index> table_;
};

}  // namespace kernkeep::inline v1::engine
