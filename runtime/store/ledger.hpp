#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <string_view>

#include "kernkeep/settings.hpp"
#include "store/outcome.hpp"
#include "store/usage.hpp"

namespace kernkeep::inline v1::store {

/// What this process has done with one cache directory. It is counted in memory, and added to the
/// cache's record of usage in one write at exit. Forked children count in the same memory, since
/// most end with no exit handlers. Thread-safe, free of locks, and never destroyed.
///
/// If KERNKEEP_TALLY names a file that exists, each event is also appended to that at once. That
/// is how `kernkeep run` learns what its job did.
class Ledger {
 public:
  /// Touches no file.
  static Ledger& of(const Settings& settings);
  /// Writes what has been counted so far. A program calls it before an `exec`.
  static void flush_all() noexcept;

  void add(const Space& space, Measure measure, std::uint64_t amount = 1,
           std::string_view reason = {}) noexcept;
  void count(const Space& space, const Outcome& outcome) noexcept;

 private:
  /// The amount of one tool, measure and reason.
  struct Account {
    std::atomic<std::uint64_t> mark;
    std::atomic<std::uint64_t> amount;
    /// Set once `line` has been written.
    std::atomic<bool> is_open;
    std::array<char, 239> line;
  };
  struct Book {
    /// After an outage, the write could cost the process one more time-out.
    std::atomic<bool> is_unreachable;
    std::array<Account, 255> accounts;
  };

  explicit Ledger(const Settings& settings);

  void add_to_account(const Tally& tally);
  void flush();

  Settings settings_;
  /// Null if there is no cache directory.
  Book* book_ = nullptr;
  Ledger* next_ = nullptr;
};

}  // namespace kernkeep::inline v1::store
