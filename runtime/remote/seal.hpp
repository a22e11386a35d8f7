#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

#include "remote/keys.hpp"

// The signed header of everything in a remote, which docs/formats.md specifies. It can be checked
// alone, so no more of a reply is read than a trusted key has announced.
namespace kernkeep::inline v1::remote {

inline constexpr std::size_t seal_size = 120;

enum class Sealed : std::uint8_t { entry, claim, bundle };

/// The bytes are not what the key signed under that name. `what()` says how.
class BrokenSeal : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

std::string make_seal(const SecretKey& key, Sealed kind, std::string_view name,
                      std::string_view content);

/// A header whose signature is right.
class Seal {
 public:
  /// Reads the first `seal_size` bytes of `start`. Throws BrokenSeal.
  Seal(const PublicKey& key, std::string_view name, std::string_view start);

  Sealed kind() const noexcept { return kind_; }
  std::uint64_t content_size() const noexcept { return content_size_; }
  /// Throws BrokenSeal unless this is what was sealed.
  void check(std::string_view content) const;

 private:
  Sealed kind_{};
  std::uint64_t content_size_ = 0;
  std::string digest_;
};

}  // namespace kernkeep::inline v1::remote
