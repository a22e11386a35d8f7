#pragma once

#include <cstdint>
#include <limits>

#include "kernkeep/export.h"

namespace kernkeep::inline v1 {

/// A window at each index of one axis, for `Reducer::with_windows`. Those at the ends of the axis
/// hold fewer values, and a window may be longer than the axis.
class KERNKEEP_API Windows {
 public:
  /// All values so far.
  Windows() noexcept = default;
  /// Each value and the `size - 1` before it. Throws Error if `size` is below 1.
  explicit Windows(std::int64_t size);
  /// `size` values around each. An even size has one more before it than after it, as in pandas.
  static Windows centered(std::int64_t size);

  /// How many indices a window reaches back, and forward.
  std::int64_t before() const noexcept { return before_; }
  std::int64_t after() const noexcept { return after_; }

  bool operator==(const Windows&) const = default;

 private:
  std::int64_t before_ = std::numeric_limits<std::int64_t>::max();
  std::int64_t after_ = 0;
};

}  // namespace kernkeep::inline v1
