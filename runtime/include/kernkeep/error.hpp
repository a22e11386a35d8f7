#pragma once

#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "kernkeep/export.h"

namespace kernkeep::inline v1 {

/// Why a call failed. The numbers are stable, and later releases may add more.
enum class ErrorCode : std::uint8_t {
  invalid_argument = 1,  ///< A value that the caller passed, or a setting, is wrong.
  invalid_axis = 2,      ///< An axis is out of range.
  unsupported_type = 3,  ///< The element type is unknown, or the operation does not take it.
  compile_failed = 4,    ///< The compiler rejected the kernel, or could not be run.
  not_cached = 5,        ///< The kernel is in no cache, and compiling is switched off.
  load_failed = 6,       ///< The system loader refused the kernel.
  io = 7,                ///< A file that the caller named could not be read or written.
  interrupted = 8,       ///< `Settings::interrupted` ended a wait.
  internal = 9,          ///< A bug in kernkeep.
};

/// The one exception type of kernkeep, besides `std::bad_alloc`. `what()` is the summary followed
/// by each cause on a line of its own.
class KERNKEEP_API Error : public std::runtime_error {
 public:
  Error(ErrorCode code, const std::string& summary, std::vector<std::string> causes = {});

  ErrorCode code() const noexcept { return code_; }
  const std::string& summary() const noexcept;
  /// What each cache tier, the compiler or each MPI rank said.
  const std::vector<std::string>& causes() const noexcept;

 private:
  struct Text;
  ErrorCode code_;
  std::shared_ptr<const Text> text_;  // Shared, because copying an exception must not throw.
};

}  // namespace kernkeep::inline v1
