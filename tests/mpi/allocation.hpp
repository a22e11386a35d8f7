#pragma once

#include <cstddef>

namespace kernkeep::test {

/// While it lives, `operator new` on this thread throws `std::bad_alloc` for some calls.
class MemoryShortage {
 public:
  struct Plan {
    /// How many calls succeed first.
    int after = 0;
    /// Whether every later call fails too.
    bool lasting = false;
    /// Calls for fewer bytes are neither failed nor counted.
    std::size_t least_bytes = 0;
  };

  explicit MemoryShortage(Plan plan) noexcept;
  MemoryShortage(const MemoryShortage&) = delete;
  MemoryShortage& operator=(const MemoryShortage&) = delete;
  ~MemoryShortage();

  bool struck() const noexcept { return struck_; }
  bool refuses(std::size_t bytes) noexcept;

 private:
  Plan plan_;
  bool struck_ = false;
};

}  // namespace kernkeep::test
