#include "store/entry.hpp"

#include <fmt/core.h>

#include <utility>

#include "cachekey/bytes.hpp"
#include "cachekey/key.hpp"
#include "store/names.hpp"

namespace kernkeep::inline v1::store {
namespace {

constexpr std::string_view magic = "KKENTRY\n";
constexpr std::size_t checksum_size = 16;
constexpr std::size_t overhead = entry_header_size + checksum_size;

std::string as_checksum(const Key& key) {
  std::string checksum;
  put_integer(checksum, key.low);
  put_integer(checksum, key.high);
  return checksum;
}

}  // namespace

std::uint64_t entry_size(std::string_view identity, std::string_view payload) noexcept {
  return overhead + identity.size() + payload.size();
}

EntryFrame::EntryFrame(std::string_view identity, std::string_view payload) : head(magic) {
  put_integer(head, format_version);
  put_integer<std::uint64_t>(head, identity.size());
  put_integer<std::uint64_t>(head, payload.size());
  head.append(identity);
  tail = as_checksum(Key::of_pieces({head, payload}));
}

std::string encode_entry(std::string_view identity, std::string_view payload) {
  EntryFrame frame(identity, payload);
  return std::move(frame.head.append(payload).append(frame.tail));
}

std::size_t check_entry_header(std::string_view start, std::uint64_t size) {
  if (size < overhead || start.size() < entry_header_size) {
    throw Damage(fmt::format("it has only {} bytes", size));
  }
  ByteReader reader(start);
  if (reader.take(magic.size()) != magic) throw Damage("it does not start as an entry does");
  if (const auto version = *reader.integer<std::uint32_t>(); version != format_version) {
    throw Damage(fmt::format("it has format version {}, not {}", version, format_version));
  }
  const auto identity = *reader.integer<std::uint64_t>();
  const auto payload = *reader.integer<std::uint64_t>();
  if (identity > largest_entry || payload > largest_entry || size > largest_entry) {
    throw Damage("it is longer than an entry can be");
  }
  if (const std::uint64_t expected = identity + payload + overhead; expected != size) {
    throw Damage(fmt::format("it has {} bytes, not {}", size, expected));
  }
  return identity;
}

Entry::Entry(std::string bytes)
    : bytes_(std::move(bytes)), identity_size_(check_entry_header(bytes_, bytes_.size())) {
  const std::string_view covered(bytes_.data(), bytes_.size() - checksum_size);
  if (!bytes_.ends_with(as_checksum(Key::of(covered)))) throw Damage("its checksum is wrong");
  bytes_.resize(covered.size());
}

std::string_view Entry::identity() const noexcept {
  return {bytes_.data() + entry_header_size, identity_size_};
}

std::string_view Entry::payload() const noexcept {
  return std::string_view(bytes_).substr(entry_header_size + identity_size_);
}

std::string Entry::take_payload() && {
  bytes_.erase(0, entry_header_size + identity_size_);
  return std::move(bytes_);
}

}  // namespace kernkeep::inline v1::store
