#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "command/cli/status_line.hpp"
#include "kernkeep/settings.hpp"

// What `push` and `pull` have in common.
namespace kernkeep::inline v1::command {

/// Entries are copied side by side, in groups of at most this many, and about this size.
inline constexpr std::size_t group_entries = 64;
inline constexpr std::uint64_t group_bytes = std::uint64_t{64} << 20;

/// A copy has no compile to fall back on, so it waits ten times as long for a silent remote.
Settings with_patience(Settings settings);

/// What has become of the entries of a copy, with a progress bar if standard error is a terminal.
class Copying {
 public:
  enum class Fate : std::uint8_t { copied, present, failed };

  explicit Copying(std::size_t entries) : entries_(entries) { draw_bar(); }

  void count(Fate fate);
  /// Prints the totals, and then throws Error if there are faults or an entry has failed.
  void report(std::string_view destination, bool json);

  std::vector<std::string> faults;

 private:
  void draw_bar() const;

  std::size_t entries_;
  std::size_t copied_ = 0;
  std::size_t present_ = 0;
  std::size_t failed_ = 0;
  StatusLine bar_;
};

}  // namespace kernkeep::inline v1::command
