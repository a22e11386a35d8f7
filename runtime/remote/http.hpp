#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "remote/aws.hpp"

namespace kernkeep::inline v1::remote {

struct HttpRequest {
  std::string url;
  /// With a body it is a PUT, and else a GET.
  std::optional<std::string_view> body{};
  std::vector<std::string> headers{};
  /// It is signed for S3 in this region, unless the credentials are empty.
  Credentials credentials{};
  std::string region{};
  /// Empty for the system's.
  std::string ca_bundle{};
  /// Given the first 16 KiB or more of a successful reply, the most bytes that it may have.
  std::function<std::uint64_t(std::string_view start)> bound{};
};

struct HttpReply {
  enum class Failure : std::uint8_t {
    none,
    broken,  ///< The connection ended early, and another may do better.
    timed_out,
    lasting,
  };

  Failure failure = Failure::none;
  /// What went wrong, with no secret in it.
  std::string error;
  long status = 0;
  /// One that went past its bound is cut soon after that.
  std::string body;
  std::string etag;
  std::string bucket_region;
  /// Since the object was written, by the server's clock alone. Zero if it does not say.
  std::chrono::seconds age{};
};

/// libcurl, on one thread that keeps the connections and the certificates for all the others. It
/// follows no redirect and decodes no content. It lasts as long as the process.
class Http {
 public:
  /// A request times out if nothing moves for `timeout`, or if it falls behind 16 KiB a second by
  /// that much. So a server that trickles is given up as soon as a silent one.
  explicit Http(std::chrono::seconds timeout);
  Http(const Http&) = delete;
  Http& operator=(const Http&) = delete;
  ~Http() = delete;

  std::chrono::seconds timeout() const noexcept { return timeout_; }
  /// Thread-safe.
  HttpReply perform(const HttpRequest& request);

 private:
  class Transfer;

  void run();

  std::chrono::seconds timeout_;
  void* multi_;
  std::mutex mutex_;
  std::vector<Transfer*> queued_;
};

/// As S3 signs it: every byte but letters, digits, `-._~` and those in `kept`.
std::string percent_encoded(std::string_view text, std::string_view kept = {});

}  // namespace kernkeep::inline v1::remote
