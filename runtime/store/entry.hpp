#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include "cachekey/key.hpp"

// The entry format, which docs/formats.md specifies. Pure functions of bytes, so an entry may as
// well be a range of a larger file.
namespace kernkeep::inline v1::store {

inline constexpr std::size_t entry_header_size = 28;
inline constexpr std::uint64_t largest_entry = std::uint64_t{1} << 32;

/// Stored bytes are not what was written. `what()` says how.
class Damage : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// What an entry says of itself, for people. An entry with none is written in version 1.
struct Attributes {
  /// Of an entry of the Store, so that it survives in a bundle.
  std::string name;
  /// What a hit saves.
  std::chrono::microseconds build_time{};

  bool operator==(const Attributes&) const = default;
};

/// An entry as three pieces, so that it can be written with no copy of the payload, which must
/// outlive it. An entry of the Store is compressed where that pays. A kernel never is: it is small,
/// and unpacking it would lengthen its hit.
class EntryFrame {
 public:
  EntryFrame(std::string_view identity, std::string_view payload,
             const Attributes& attributes = {});

  std::array<std::string_view, 3> pieces() const noexcept { return {head_, body(), tail_}; }
  std::uint64_t size() const noexcept { return head_.size() + body().size() + tail_.size(); }

 private:
  std::string_view body() const noexcept { return compressed_.empty() ? payload_ : compressed_; }

  std::string head_;
  std::string_view payload_;
  std::string compressed_;
  std::string tail_;
};

/// A key or a checksum, as entries and bundles hold it.
std::string encode_key(const Key& key);

std::string encode_entry(std::string_view identity, std::string_view payload,
                         const Attributes& attributes = {});

/// The length of the identity. Throws Damage unless `start` begins with the header of an entry of
/// exactly `size` bytes.
std::size_t check_entry_header(std::string_view start, std::uint64_t size);

/// An entry whose length and checksum are right.
class Entry {
 public:
  /// Throws Damage unless `bytes` are exactly one whole entry.
  explicit Entry(std::string bytes);

  std::string_view identity() const noexcept;
  std::string_view payload() const noexcept;
  const Attributes& attributes() const noexcept { return attributes_; }
  /// The payload, in the memory that it was read into.
  std::string take_payload() &&;

 private:
  std::string bytes_;
  std::size_t identity_size_;
  std::size_t payload_start_;
  /// The payload, if it was compressed.
  std::optional<std::string> unpacked_;
  Attributes attributes_;
};

}  // namespace kernkeep::inline v1::store
