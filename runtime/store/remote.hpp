#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "kernkeep/settings.hpp"
#include "store/remote_address.hpp"
#include "store/remote_helper.hpp"
#include "store/remote_protocol.hpp"

namespace kernkeep::inline v1::store {

/// The remotes of some Settings, which must outlive it. Immutable.
class Remote {
 public:
  /// Starts nothing and reads no file. Throws Error as `remote_addresses` does.
  explicit Remote(const Settings& settings);

  const Settings& settings() const noexcept { return *settings_; }
  const std::vector<RemoteAddress>& addresses() const noexcept { return addresses_; }
  bool is_set() const noexcept { return !addresses_.empty(); }
  bool is_written() const noexcept;
  /// What the paths of keys are relative to.
  const std::string& directory() const noexcept { return directory_; }

 private:
  const Settings* settings_;
  std::vector<RemoteAddress> addresses_;
  std::string directory_;
};

/// A conversation with kernkeep-remote, begun by the first question. The claims that it takes end
/// with it, or with the process. For one thread at a time. In the child of a fork it begins anew.
class RemoteSession {
 public:
  explicit RemoteSession(const Remote& remote) noexcept : remote_(&remote) {}
  RemoteSession(const RemoteSession&) = delete;
  RemoteSession& operator=(const RemoteSession&) = delete;
  /// Waits for any uploads, since a container that ends would take the helper with it.
  ~RemoteSession();

  /// Throws Error if the settings are wrong, if the helper fails, or if the wait is interrupted.
  /// The trouble of a remote is no error, but a fault of an Answer.
  std::vector<Answer> ask(Verb verb, const Texts& texts = {});
  bool has_uploads() const noexcept { return has_uploads_; }

 private:
  std::vector<Answer> exchange(Verb verb, const Texts& texts);
  void hang_up() noexcept;

  const Remote* remote_;
  HelperConnection connection_;
  std::uint64_t generation_ = 0;
  bool has_uploads_ = false;
  bool is_ending_ = false;
};

}  // namespace kernkeep::inline v1::store
