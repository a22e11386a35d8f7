#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "kernkeep/view.hpp"

namespace kernkeep::inline v1::engine {

/// Throws Error unless `origin` is 0 or 1.
void check_origin(std::int64_t origin);

/// Throws Error if the argument `name` has more than `most` entries.
void check_length(std::string_view name, std::int64_t length, std::int64_t most);

/// Reads a view of any integer type in C order, less `origin`. Every Error starts with the view's
/// name and has the numbers as the caller wrote them.
class Integers {
 public:
  enum class Axes : std::uint8_t { one, any };
  /// The most values that `scan` hands over at once.
  static constexpr std::int64_t stretch = 1024;

  Integers(const View& view, std::string_view name, std::int64_t origin = 0, Axes axes = Axes::one);

  std::int64_t size() const { return size_; }
  std::int64_t origin() const { return origin_; }

  using Take = std::function<void(std::int64_t position, std::span<const std::int64_t> values)>;

  /// Calls `take` for one cache-sized stretch after another.
  void scan(const Take& take) const { scan(0, size(), take); }
  /// The same, from position `first` up to `end`.
  void scan(std::int64_t first, std::int64_t end, const Take& take) const;
  /// The same, for a `take` that does not rely on reading a value twice. It may be given the view's
  /// own memory, which can change under it.
  void scan_once(const Take& take) const;
  std::vector<std::int64_t> all() const;

  /// "indices[3] is 7"
  std::string describe(std::int64_t position, std::int64_t value) const;
  /// Throws "indices[3] is 7, " and then `complaint`.
  [[noreturn]] void refuse(std::int64_t position, std::int64_t value,
                           std::string_view complaint) const;

 private:
  void read(std::int64_t position, std::span<std::int64_t> values) const;
  void read_stored(std::int64_t position, std::span<std::int64_t> values) const;
  std::string place_of(std::int64_t position) const;
  void shift(std::span<std::int64_t> values) const;

  const View& view_;
  std::string_view name_;
  std::int64_t origin_;
  std::int64_t size_;
  bool contiguous_;
};

}  // namespace kernkeep::inline v1::engine
