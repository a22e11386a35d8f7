#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "os/clock.hpp"

// Where S3 is and who we are there, by AWS's variables and files. No instance metadata is asked
// for: off AWS that costs a time-out, and on it a job would get the machine's rights unasked.
namespace kernkeep::inline v1::remote {

struct Credentials {
  /// Empty for none, as a public bucket needs.
  std::string id;
  std::string secret;
  std::string token;
  std::optional<os::WallClock::time_point> expiry{};
};

struct AwsSettings {
  /// Throws an Error that shows no secret.
  static AwsSettings read();

  /// The address below which the objects of a bucket are, with no slash at its end.
  std::string bucket_url(std::string_view bucket) const;
  /// Runs `credential_process` if need be. Throws an Error that shows neither it nor its output.
  Credentials credentials() const;

  std::string region = "us-east-1";
  /// Empty for AWS itself.
  std::string endpoint{};
  /// "path", "virtual", or anything else for whichever suits.
  std::string addressing_style{};
  std::string ca_bundle{};
  Credentials keys{};
  std::string credential_process{};
  /// For people: where the credentials come from, or why there are none.
  std::string origin{};
};

bool is_region(std::string_view text);

/// Such as 2030-01-02T03:04:05.678Z, or with an offset; nothing for any other text.
std::optional<os::WallClock::time_point> parse_timestamp(const std::string& text);

}  // namespace kernkeep::inline v1::remote
