#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "remote/aws.hpp"
#include "remote/health.hpp"
#include "remote/http.hpp"
#include "store/remote_address.hpp"

namespace kernkeep::inline v1::remote {

/// What a write expects to replace.
struct Expected {
  static Expected anything() { return {}; }
  static Expected nothing() { return {"If-None-Match: *"}; }
  /// Anything, if the server gave no tag.
  static Expected version(const std::string& etag) {
    return {etag.empty() ? "" : "If-Match: " + etag};
  }

  std::string header;
};

/// The objects below one remote's prefix, on S3 or a mirror. A request that is throttled or broken
/// off is tried a few times, and then throws Trouble. Thread-safe. It must last as long as the
/// process.
class Bucket {
 public:
  struct Listed {
    std::string name;
    std::uint64_t size = 0;
    os::WallClock::time_point written;
  };

  /// Throws Error if AWS's settings are wrong.
  Bucket(store::RemoteAddress address, Http& http);

  const store::RemoteAddress& address() const noexcept { return address_; }
  Health& health() noexcept { return health_; }
  /// For people: the server, and where the credentials come from.
  std::string describe();

  /// Nothing if there is no such object.
  std::optional<HttpReply> get(std::string_view name,
                               const std::function<std::uint64_t(std::string_view)>& bound = {});
  /// What the next write may expect; nothing if this one did not find what it expected.
  std::optional<Expected> put(std::string_view name, std::string_view bytes, Expected expected,
                              bool may_be_cached = false);
  /// What is below `folder`, which ends with a slash, by the names within it.
  std::vector<Listed> list(std::string_view folder);

 private:
  std::string path_of(std::string_view name) const;
  bool needs_credentials() const;
  /// `url` is relative to the bucket.
  HttpReply send_once(HttpRequest request);
  /// A reply that is an answer to the request, if only a refusal of it.
  HttpReply send(const HttpRequest& request);
  bool follow_region(const HttpReply& reply);
  bool probe();
  std::string complaint(const HttpReply& reply, std::string_view action);

  store::RemoteAddress address_;
  Http* http_;
  std::mutex mutex_;
  AwsSettings aws_;
  Credentials credentials_;
  /// Why there are none, until a probe tries again.
  std::string credentials_error_;
  std::optional<os::Clock::time_point> fetched_credentials_;
  Health health_;
  std::atomic<os::Clock::time_point> refuses_writes_until_{};
  std::atomic<bool> refuses_conditions_{false};
};

}  // namespace kernkeep::inline v1::remote
