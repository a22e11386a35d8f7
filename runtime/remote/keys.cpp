#include "remote/keys.hpp"

#include <fmt/core.h>
#include <sodium.h>

#include <algorithm>
#include <span>

#include "cachekey/text.hpp"
#include "remote/text_file.hpp"

namespace kernkeep::inline v1::remote {
namespace {

using KeyBytes = std::array<unsigned char, 32>;

struct KeyKind {
  std::string_view prefix;
  std::string_view noun;
  std::string_view extension;
};

constexpr KeyKind secret_kind{"kernkeep-secret-1-", "secret", ".key"};
constexpr KeyKind public_kind{"kernkeep-public-1-", "public", ".pub"};

const unsigned char* bytes_of(std::string_view text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}

unsigned char* room_in(std::string& text) { return reinterpret_cast<unsigned char*>(text.data()); }

std::string hex_of(std::span<const unsigned char> bytes) {
  std::string hex(2 * bytes.size() + 1, '\0');
  ::sodium_bin2hex(hex.data(), hex.size(), bytes.data(), bytes.size());
  hex.pop_back();
  return hex;
}

/// It ends with a check, because a mistyped key would otherwise just never match.
std::string key_text(const KeyKind& kind, const KeyBytes& bytes) {
  const std::string text = std::string(kind.prefix) + hex_of(bytes);
  return text + sha256_of(text).substr(0, 8);
}

KeyBytes parse_key(std::string_view word, const KeyKind& kind, std::string_view source) {
  const KeyKind& other = &kind == &secret_kind ? public_kind : secret_kind;
  if (word.starts_with(other.prefix)) {
    throw bad_input("{} is a {} key; give the {} file", source, other.noun, kind.extension);
  }
  if (!word.starts_with(kind.prefix)) {
    throw bad_input(
        "{} is not a key that starts with {}, as `kernkeep keygen` "
        "writes them; a comment starts with #",
        source, kind.prefix);
  }
  KeyBytes bytes{};
  const std::string_view digits = word.substr(kind.prefix.size(), 2 * bytes.size());
  const int status = ::sodium_hex2bin(bytes.data(), bytes.size(), digits.data(), digits.size(),
                                      nullptr, nullptr, nullptr);
  if (status != 0 || key_text(kind, bytes) != word) {
    throw bad_input("{} is a key that has been cut short or altered", source);
  }
  return bytes;
}

std::vector<KeyBytes> keys_in_text(std::string_view text, const KeyKind& kind,
                                   std::string_view source) {
  std::vector<KeyBytes> keys;
  const std::vector<std::string> lines = lines_of(text);
  for (std::size_t i = 0; i < lines.size(); ++i) {
    std::string line = lines[i].substr(0, lines[i].find('#'));
    std::ranges::replace_if(line, [](char c) { return c == ',' || c == '\t'; }, ' ');
    const std::string place =
        lines.size() == 1 ? std::string(source) : fmt::format("line {} of {}", i + 1, source);
    for (const std::string& word : pieces_of(line, ' ')) {
      if (!trim(word).empty()) keys.push_back(parse_key(unquoted(word), kind, place));
    }
  }
  if (keys.empty()) throw bad_input("{} holds no key", source);
  return keys;
}

bool holds_key_text(std::string_view value) {
  return value.find(secret_kind.prefix) != std::string_view::npos ||
         value.find(public_kind.prefix) != std::string_view::npos;
}

/// Such as the shell's `<(command)`. In this program it would be another file, or none.
bool names_descriptor(std::string_view path) {
  return path == "/dev/stdin" || path.starts_with("/dev/fd/") || path.starts_with("/proc/self/fd/");
}

/// What is taken for a path may be a mangled or encoded secret, so it is shown only if it has the
/// extension of a key's file.
std::vector<KeyBytes> keys_in(std::string_view value, const KeyKind& kind, const char* variable) {
  const bool is_path =
      value.ends_with(secret_kind.extension) || value.ends_with(public_kind.extension);
  // A comment after a key may end with the name of its file.
  if (holds_key_text(value) && (!is_path || value.find('#') != std::string_view::npos)) {
    return keys_in_text(value, kind, variable);
  }
  if (names_descriptor(value)) {
    throw bad_input(
        "{} names a file descriptor, which kernkeep-remote does not inherit; give the key's "
        "text, as in \"$(command)\"",
        variable);
  }
  const std::string source = is_path && !holds_key_text(value)
                                 ? fmt::format("the file {} of {}", value, variable)
                                 : fmt::format("the file of {}", variable);
  const auto text = read_text(from_home(value), source);
  if (text) return keys_in_text(*text, kind, source);
  throw is_path ? bad_input("{} does not exist", source)
                : bad_input("{} is neither a key nor the name of a file that exists", variable);
}

}  // namespace

std::string digest_of(std::string_view bytes) {
  std::string digest(crypto_generichash_BYTES, '\0');
  ::crypto_generichash(room_in(digest), digest.size(), bytes_of(bytes), bytes.size(), nullptr, 0);
  return digest;
}

std::string sha256_of(std::string_view bytes) {
  std::array<unsigned char, crypto_hash_sha256_BYTES> digest{};
  ::crypto_hash_sha256(digest.data(), bytes_of(bytes), bytes.size());
  return hex_of(digest);
}

std::string PublicKey::text() const { return key_text(public_kind, bytes); }

std::string PublicKey::id() const { return hex_of(std::span(bytes).first<16>()); }

bool PublicKey::has_signed(std::string_view message, std::string_view signature) const {
  return signature.size() == signature_size &&
         ::crypto_sign_verify_detached(bytes_of(signature), bytes_of(message), message.size(),
                                       bytes.data()) == 0;
}

SecretKey::SecretKey(const KeyBytes& seed) : seed_(seed) {
  ::crypto_sign_seed_keypair(public_.bytes.data(), expanded_.data(), seed_.data());
}

SecretKey SecretKey::generate() {
  KeyBytes seed{};
  ::randombytes_buf(seed.data(), seed.size());
  return SecretKey(seed);
}

std::string SecretKey::text() const { return key_text(secret_kind, seed_); }

std::string SecretKey::sign(std::string_view message) const {
  std::string signature(signature_size, '\0');
  ::crypto_sign_detached(room_in(signature), nullptr, bytes_of(message), message.size(),
                         expanded_.data());
  return signature;
}

Keyring Keyring::read(std::string_view signing_key, std::string_view trusted_keys) {
  Keyring keys;
  if (const std::string_view value = unquoted(signing_key); !value.empty()) {
    const std::vector<KeyBytes> seeds = keys_in(value, secret_kind, "KERNKEEP_SIGNING_KEY");
    if (seeds.size() > 1) throw bad_input("KERNKEEP_SIGNING_KEY holds more than one key");
    keys.trusted.push_back(keys.signer.emplace(seeds.front()).public_key());
  }
  for (std::string line : lines_of(unquoted(trusted_keys))) {
    if (holds_key_text(line) || trim(line).starts_with('#')) line = line.substr(0, line.find('#'));
    std::ranges::replace(line, ':', ',');  // As in KERNKEEP_PATH.
    for (const std::string& part : pieces_of(line, ',')) {
      if (unquoted(part).empty()) continue;
      for (const KeyBytes& bytes : keys_in(unquoted(part), public_kind, "KERNKEEP_TRUSTED_KEYS")) {
        const PublicKey key{bytes};
        if (std::ranges::count(keys.trusted, key) == 0) keys.trusted.push_back(key);
      }
    }
  }
  return keys;
}

}  // namespace kernkeep::inline v1::remote
