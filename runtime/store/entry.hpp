#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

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

/// The length of the entry that `encode_entry` would give.
std::uint64_t entry_size(std::string_view identity, std::string_view payload) noexcept;

/// What goes before and after a payload to make an entry, so that it can be written with no copy.
struct EntryFrame {
  EntryFrame(std::string_view identity, std::string_view payload);

  std::string head;
  std::string tail;
};

std::string encode_entry(std::string_view identity, std::string_view payload);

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
  /// The payload, in the memory that it was read into.
  std::string take_payload() &&;

 private:
  std::string bytes_;
  std::size_t identity_size_;
};

}  // namespace kernkeep::inline v1::store
