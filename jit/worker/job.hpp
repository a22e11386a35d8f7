#pragma once

#include <optional>
#include <string>

#include "jit/protocol.hpp"

namespace kernkeep::inline v1::worker {

struct Outcome {
  bool succeeded = false;
  std::string content;  ///< The object, or else why there is none.
  std::string warnings{};
};

/// Builds one kernel in a child process, so that each compile starts from the same state, has its
/// own limits, and can crash alone. Gives nothing if the peer of `socket` hangs up meanwhile.
std::optional<Outcome> run_job(const jit::Request& request, int socket);

/// Has the system kill this process when the thread that started it ends.
void die_with_parent();

}  // namespace kernkeep::inline v1::worker
