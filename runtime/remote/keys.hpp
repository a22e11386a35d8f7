#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Ed25519 keys, whose texts docs/formats.md specifies. No error shows what may be a secret.
namespace kernkeep::inline v1::remote {

inline constexpr std::size_t signature_size = 64;

struct PublicKey {
  std::array<unsigned char, 32> bytes{};

  std::string text() const;
  /// The name of its folder in a remote: the first 32 digits of its text.
  std::string id() const;
  bool has_signed(std::string_view message, std::string_view signature) const;

  bool operator==(const PublicKey&) const = default;
};

class SecretKey {
 public:
  explicit SecretKey(const std::array<unsigned char, 32>& seed);
  static SecretKey generate();

  std::string text() const;
  const PublicKey& public_key() const noexcept { return public_; }
  std::string sign(std::string_view message) const;

 private:
  std::array<unsigned char, 32> seed_;
  std::array<unsigned char, 64> expanded_{};
  PublicKey public_;
};

struct Keyring {
  /// From the settings of these names, each of which holds files or texts. Throws Error.
  static Keyring read(std::string_view signing_key, std::string_view trusted_keys);

  std::optional<SecretKey> signer;
  /// Each once, and the signer's first.
  std::vector<PublicKey> trusted;
};

/// BLAKE2b-256, as bytes.
std::string digest_of(std::string_view bytes);
/// In hexadecimal, as S3 wants it.
std::string sha256_of(std::string_view bytes);

}  // namespace kernkeep::inline v1::remote
