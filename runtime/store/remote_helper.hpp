#pragma once

#include <atomic>
#include <string>

#include "kernkeep/settings.hpp"
#include "os/descriptor.hpp"

namespace kernkeep::inline v1::store {

/// A socket to kernkeep-remote, the program that keeps libcurl and TLS out of the host.
struct HelperConnection {
  os::Descriptor socket;
  /// To be set if the helper stops answering, so that the next connection is to a new one.
  std::atomic<bool>* is_lost = nullptr;
};

/// Starts the helper if this process has none for these settings and AWS variables. That one then
/// serves its threads and forks, keeps their connections open and knows which remote is down. It is
/// no child of the host, and ends when they all have. Relative paths start from `directory`.
/// Thread-safe, and usable in the child of a fork. Throws Error.
HelperConnection connect_to_helper(const Settings& settings, const std::string& directory);

}  // namespace kernkeep::inline v1::store
