#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cachekey/key.hpp"

namespace kernkeep::inline v1::store {

/// Longer than any record, so a reader need take no more of a file.
inline constexpr std::size_t longest_claim = 4096;
/// A cycle of more claims than this lasts until the deadline.
inline constexpr std::size_t most_awaited = 64;

/// What a claim file says; docs/formats.md specifies it. The texts are printable ASCII.
struct ClaimRecord {
  Key token;
  std::string host;
  std::string boot_id;
  std::string pid_namespace;
  std::int32_t pid = 0;
  std::string job;
  std::uint64_t beat = 0;
  /// The tokens of the claims that the holder waits for, and of those that their holders wait for.
  std::vector<Key> awaited{};

  static ClaimRecord of_this_process(const Key& token);
  /// Nothing for a text that is not a whole record, such as one that is still being written.
  static std::optional<ClaimRecord> parse(std::string_view text);

  /// A heartbeat overwrites it in place: readers ignore what a longer text leaves after its end.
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
