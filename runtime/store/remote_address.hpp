#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "kernkeep/settings.hpp"

namespace kernkeep::inline v1::store {

/// One of `Settings::remote`. It holds no secret, so messages may show it.
struct RemoteAddress {
  /// With no slash at its end.
  std::string url;
  /// Empty for a mirror, which is a web server that is only read.
  std::string bucket{};
  /// Within the bucket: empty, or with a slash at its end.
  std::string prefix{};

  bool is_mirror() const noexcept { return bucket.empty(); }
};

/// Touches nothing. Throws Error for a bad address, and for a remote with no key to trust.
std::vector<RemoteAddress> remote_addresses(const Settings& settings);

/// An `http://` or `https://` address with no slash at its end. Throws an Error that starts with
/// `what` for any other text, and for one with a password or a query, which it does not show.
std::string web_address(std::string_view text, std::string_view what);

}  // namespace kernkeep::inline v1::store
