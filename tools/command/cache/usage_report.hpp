#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <span>
#include <string>

#include "command/cli/json.hpp"
#include "store/usage.hpp"

namespace kernkeep::inline v1::command {

/// What a cache has done for each tool over the last `period`.
class UsageReport {
 public:
  UsageReport(std::span<const store::Tally> tallies, std::chrono::seconds period);

  Json json() const;
  std::string text() const;

 private:
  struct Tool {
    store::Usage usage;
    /// How many compiles could not be cached, for each reason.
    std::map<std::string, std::uint64_t> reasons;
  };

  std::chrono::seconds period_;
  std::int64_t since_;
  store::Usage total_;
  std::map<std::string, Tool> tools_;
};

}  // namespace kernkeep::inline v1::command
