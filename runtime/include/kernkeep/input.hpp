#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "kernkeep/export.h"
#include "kernkeep/view.hpp"

namespace kernkeep::inline v1 {

namespace engine {
struct Formula;
}

/// The values to reduce: a view or an expression over views, with an optional mask and weights. An
/// immutable value that owns none of the elements. Bad arguments throw Error.
class KERNKEEP_API Input {
 public:
  Input(const View& values) : views_(values) {}
  template <std::ranges::contiguous_range Range>
    requires Element<std::ranges::range_value_t<Range>>
  Input(const Range& values) : Input(View(values)) {}

  /// An element-wise formula in NumPy's notation, such as "(x - y) * (x - y)", over named views
  /// that broadcast together. It is evaluated inside the kernel, with no temporary array.
  static Input expression(std::string_view formula,
                          const std::vector<std::pair<std::string, View>>& views);

  /// Only the elements where `mask`, a boolean view that broadcasts to `shape()`, is true.
  Input where(const View& mask) const;
  /// Weights for sum, mean, var and std and their NaN-skipping forms. They broadcast to `shape()`.
  /// With fewer axes than that, weights that would cancel out of a mean or variance are an error,
  /// and so are those that also fit the reduced axes.
  Input weighted(const View& weights) const;

  DType dtype() const noexcept;
  const Dims& shape() const noexcept { return views().front().shape(); }

  /// For kernkeep's own components: the value views, then any mask, then any weights, all
  /// broadcast to `shape()`.
  std::span<const View> views() const noexcept {
    if (const View* only = std::get_if<View>(&views_)) return {only, 1};
    return *std::get_if<std::vector<View>>(&views_);
  }
  const engine::Formula* formula() const noexcept { return formula_.get(); }
  bool has_mask() const noexcept { return has_mask_; }
  bool has_weights() const noexcept { return has_weights_; }
  /// How many axes the weights had before they were broadcast.
  std::size_t weights_rank() const noexcept { return weights_rank_; }
  /// The same types and formula in another shape, with no elements to read.
  Input outline(const Dims& shape) const;

 private:
  Input() = default;
  Input with_view(std::size_t position, const View& view) const;

  std::variant<std::vector<View>, View> views_;  // One view alone costs no allocation.
  std::shared_ptr<const engine::Formula> formula_;
  bool has_mask_ = false;
  bool has_weights_ = false;
  std::size_t weights_rank_ = 0;
};

}  // namespace kernkeep::inline v1
