#include "store/entry.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "cachekey/bytes.hpp"
#include "store/compression.hpp"

namespace kernkeep::inline v1::store {
namespace {

constexpr std::string_view entry_magic = "KKENTRY\n";
constexpr std::uint32_t bare_version = 1;
constexpr std::uint32_t described_version = 2;
/// How a payload is encoded.
constexpr std::uint8_t as_it_is = 0;
constexpr std::uint8_t with_zstd = 1;
/// In microseconds: twelve days, so that no sum of them overflows.
constexpr std::uint64_t longest_build = std::uint64_t{1} << 40;
constexpr std::size_t checksum_size = 16;
constexpr std::size_t overhead = entry_header_size + checksum_size;

}  // namespace

std::string encode_key(const Key& key) {
  std::string bytes;
  put_integer(bytes, key.low);
  put_integer(bytes, key.high);
  return bytes;
}

EntryFrame::EntryFrame(std::string_view identity, std::string_view payload,
                       const Attributes& attributes)
    : head_(entry_magic),
      payload_(payload),
      compressed_(attributes.name.empty() ? "" : compress_if_it_pays(payload)) {
  std::string described;
  if (attributes != Attributes{}) {
    put_text(described, attributes.name);
    put_integer(described, static_cast<std::uint64_t>(attributes.build_time.count()));
    put_integer(described, compressed_.empty() ? as_it_is : with_zstd);
  }
  put_integer(head_, described.empty() ? bare_version : described_version);
  put_integer<std::uint64_t>(head_, identity.size());
  put_integer<std::uint64_t>(head_, described.size() + body().size());
  head_.append(identity).append(described);
  tail_ = encode_key(Key::of_pieces({head_, body()}));
}

std::string encode_entry(std::string_view identity, std::string_view payload,
                         const Attributes& attributes) {
  const EntryFrame frame(identity, payload, attributes);
  std::string bytes;
  for (const std::string_view piece : frame.pieces()) bytes.append(piece);
  return bytes;
}

std::size_t check_entry_header(std::string_view start, std::uint64_t size) {
  if (size < overhead || start.size() < entry_header_size) {
    throw Damage(fmt::format("it has only {} bytes", size));
  }
  ByteReader reader(start);
  if (reader.take(entry_magic.size()) != entry_magic)
    throw Damage("it does not start as an entry does");
  if (const auto version = *reader.integer<std::uint32_t>();
      version != bare_version && version != described_version) {
    throw Damage(
        fmt::format("it has format version {}, which this release does not read", version));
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
    : bytes_(std::move(bytes)),
      identity_size_(check_entry_header(bytes_, bytes_.size())),
      payload_start_(entry_header_size + identity_size_) {
  const std::string_view covered(bytes_.data(), bytes_.size() - checksum_size);
  if (!bytes_.ends_with(encode_key(Key::of(covered)))) throw Damage("its checksum is wrong");
  bytes_.resize(covered.size());
  if (bytes_[entry_magic.size()] == bare_version) return;

  ByteReader reader(payload());
  const auto name = reader.text();
  const auto microseconds = reader.integer<std::uint64_t>();
  const auto encoding = reader.integer<std::uint8_t>();
  if (!name || !microseconds || !encoding || *encoding > with_zstd)
    throw Damage("its attributes are unreadable");
  attributes_ = {std::string(*name),
                 std::chrono::microseconds(std::min(*microseconds, longest_build))};
  payload_start_ = bytes_.size() - reader.rest().size();
  if (encoding == with_zstd) unpacked_ = decompress(reader.rest());
}

std::string_view Entry::identity() const noexcept {
  return {bytes_.data() + entry_header_size, identity_size_};
}

std::string_view Entry::payload() const noexcept {
  return unpacked_ ? *unpacked_ : std::string_view(bytes_).substr(payload_start_);
}

std::string Entry::take_payload() && {
  if (unpacked_) return std::move(*unpacked_);
  bytes_.erase(0, payload_start_);
  return std::move(bytes_);
}

}  // namespace kernkeep::inline v1::store
