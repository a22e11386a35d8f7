#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "cachekey/key.hpp"

namespace kernkeep::inline v1::store {

/// Longer than any record, so a reader need take no more of a file.
inline constexpr std::size_t longest_claim = 2048;

/// What a claim file says; docs/formats.md specifies it. The texts are printable ASCII.
struct ClaimRecord {
  Key token;
  std::string host;
  std::string boot_id;
  std::string pid_namespace;
  std::int32_t pid = 0;
  std::string job;
  std::uint64_t beat = 0;

  static ClaimRecord of_this_process(const Key& token);
  /// Nothing for a text that is not a whole record, such as one that is still being written.
  static std::optional<ClaimRecord> parse(std::string_view text);

  /// Its length does not depend on `beat`, so a heartbeat can overwrite it in place.
  std::string text() const;
  /// Such as "process 4242 on node17 (job 991)".
  std::string holder() const;
  /// True only when that is certain, which it can be only within one boot and pid namespace.
  bool holder_is_dead() const;

  bool operator==(const ClaimRecord&) const = default;
};

/// The start of the claim file at `path`; nothing if there is none. Throws os::Failure.
std::optional<std::string> read_claim(const std::string& path);

}  // namespace kernkeep::inline v1::store
