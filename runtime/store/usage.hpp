#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kernkeep/settings.hpp"
#include "os/clock.hpp"
#include "store/names.hpp"

// The records of what a cache has done for each tool, which `kernkeep stats` adds up.
// docs/formats.md specifies them.
namespace kernkeep::inline v1::store {

enum class Measure : std::uint8_t {
  hits,
  compiles,
  waits,
  evictions,
  uncached,
  saved_us,    ///< What the builds behind the hits took, in microseconds.
  compile_us,  ///< What the compiles took.
};

inline constexpr std::array<std::string_view, 7> measure_names = {
    "hits", "compiles", "waits", "evictions", "uncached", "saved_us", "compile_us"};

/// Records are kept for this long, if there is room.
inline constexpr std::chrono::days usage_lifetime{90};

/// One line of a record.
struct Tally {
  os::WallClock::time_point time;
  std::string tool;
  Measure measure{};
  std::uint64_t amount = 0;
  /// Only with Measure::uncached.
  std::string reason{};

  std::string line() const;
};

/// A sum for each measure.
class Usage {
 public:
  void add(const Tally& tally) noexcept {
    sums_[static_cast<std::size_t>(tally.measure)] += tally.amount;
  }
  std::uint64_t operator[](Measure measure) const noexcept {
    return sums_[static_cast<std::size_t>(measure)];
  }

 private:
  std::array<std::uint64_t, measure_names.size()> sums_{};
};

Usage total(std::span<const Tally> tallies) noexcept;

/// "kernels" for those of the built-in compiler, and otherwise the namespace less its version.
std::string tool_of(const Space& space);

/// Broken lines are left out.
std::vector<Tally> parse_tallies(std::string_view text);

/// Adds to the record of this host and user in one write, and keeps the records within their
/// bounds. Throws os::Failure or Distrust, also if the cache directory does not exist.
void record_usage(const Settings& settings, std::span<const Tally> tallies);

/// The records of all hosts and users, in no order. What cannot be read is added to `faults`.
std::vector<Tally> read_usage(const std::string& root, std::vector<std::string>& faults);

}  // namespace kernkeep::inline v1::store
