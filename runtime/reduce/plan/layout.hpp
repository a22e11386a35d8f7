#pragma once

#include <array>
#include <span>
#include <vector>

#include "kernkeep/input.hpp"
#include "reduce/array/geometry.hpp"
#include "reduce/array/memory.hpp"
#include "reduce/expression/formula.hpp"
#include "reduce/ops/pass.hpp"

namespace kernkeep::inline v1::engine {

/// The views, a mask, weights, positions and the results.
inline constexpr std::size_t max_streams = max_formula_views + 3 + max_reducers;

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
  std::array<Axis, Dims::capacity> axes_;
  std::size_t size_ = 0;
};

Index element_count(std::span<const Axis> axes);

/// Adds the offsets of element number `position` of `axes` to the first `streams` addresses.
void advance(Index* addresses, std::size_t streams, std::span<const Axis> axes, Index position);

/// A result as a stream: an address, and a stride for each axis of the input.
struct ResultStream {
  void* data;
  const std::int64_t* strides;  ///< Of the axes that the result has.
};

/// The streams of one pass, over as few axes as describe them, in the order of memory. Neither
/// list of axes is empty.
class Layout {
 public:
  struct Spec {
    AxisSet reduced;
    bool results_have_reduced_axes;
    bool grouped;
    Index first_position = 0;
  };

  Layout(const Pass& pass, const Input& input, const Spec& spec,
         std::span<const ResultStream> results);
  Layout(const Layout&) = delete;
  Layout& operator=(const Layout&) = delete;

  std::size_t inputs() const { return inputs_; }
  std::size_t streams() const { return streams_; }
  const Addresses& origin() const { return origin_; }

  /// Whether every view's elements are adjacent along `axis`.
  bool packed(const Axis& axis) const;
  /// The same, for at least one vector.
  bool contiguous(const Axis& axis) const { return axis.length >= kernels::lanes && packed(axis); }
  /// How far apart the views' elements are. Those of a broadcast axis are best taken last.
  std::uint64_t spread(const Axis& axis) const;

  Axes kept;     ///< The inner one runs across the lanes.
  Axes reduced;  ///< The inner one is that of a run.

 private:
  void simplify(Axes& axes, bool may_reorder) const;

  std::span<const View> views_;
  std::size_t inputs_;
  std::size_t streams_;
  Addresses origin_;
  Scratch strides_;
};

}  // namespace kernkeep::inline v1::engine
