#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "kernkeep/settings.hpp"

namespace kernkeep::inline v1::command {

/// One thing that `kernkeep doctor` has looked at.
struct Finding {
  enum class Status : std::uint8_t {
    ok,
    warning,  ///< Results are right, and kernels are kept, but something is not as it should be.
    problem,
  };

  const char* check;
  Status status;
  std::string detail;
  /// What to do about it.
  std::string advice{};
  /// Further lines of the detail.
  std::vector<std::string> causes{};
};

/// Tries the settings, the cache and the compiler in turn. It makes the cache directory if that is
/// missing, and adds no entry. `read_settings` may throw Error, which is a finding too.
std::vector<Finding> diagnose(const std::function<Settings()>& read_settings);

}  // namespace kernkeep::inline v1::command
