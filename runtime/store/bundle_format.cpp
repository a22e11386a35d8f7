#include "store/bundle_format.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <map>

#include "cachekey/bytes.hpp"
#include "cachekey/text.hpp"

namespace kernkeep::inline v1::store {
namespace {

constexpr std::string_view bundle_magic = "KKBUNDL\n";
constexpr std::string_view namespaced_magic = "kernkeep-stored-1\n";
constexpr std::size_t toolchain_size = 64;
constexpr std::size_t key_size = 16;
constexpr std::size_t row_size = key_size + 16;
static_assert(bundle_header_size == bundle_magic.size() + 8 + toolchain_size);

std::uint64_t take_number(ByteReader& reader) {
  return reader.integer<std::uint64_t>().value_or(0);
}

Key take_key(ByteReader& reader) {
  const std::uint64_t low = take_number(reader);
  return {.high = take_number(reader), .low = low};
}

}  // namespace

std::string NamespacedIdentity::encode() const {
  std::string bytes(namespaced_magic);
  put_text(bytes, space.directory());
  bytes.append(identity);
  return bytes;
}

std::optional<NamespacedIdentity> NamespacedIdentity::decode(std::string_view bytes) {
  ByteReader reader(bytes);
  if (reader.take(namespaced_magic.size()) != namespaced_magic) return std::nullopt;
  auto space = Space::from_directory(reader.text().value_or(""));
  if (!space || space->holds_kernels() || !space->is_current_format()) return std::nullopt;
  return NamespacedIdentity{std::move(*space), std::string(reader.rest())};
}

std::string encode_bundle(const std::vector<BundleItem>& items, std::string_view toolchain) {
  std::map<Key, const BundleItem*> sorted;
  for (const BundleItem& item : items) sorted.try_emplace(Key::of(item.identity), &item);
  if (sorted.size() > most_bundle_entries) {
    throw bad_input("a bundle holds at most {} entries", most_bundle_entries);
  }
  std::string bytes(bundle_magic);
  put_integer(bytes, bundle_version);
  put_integer(bytes, static_cast<std::uint32_t>(sorted.size()));
  bytes.append(toolchain).resize(bundle_header_size);
  std::uint64_t entries_size = 0;
  std::deque<EntryFrame> frames;
  for (const auto& [key, item] : sorted) {
    const std::uint64_t size =
        frames.emplace_back(item->identity, item->payload, item->attributes).size();
    if (size > largest_entry) throw bad_input("an entry of a bundle holds at most 4 GiB");
    entries_size += size;
    bytes += encode_key(key);
    put_integer(bytes, name_digest(item->name));
    put_integer(bytes, size);
  }
  bytes += encode_key(Key::of(bytes));
  bytes.reserve(bytes.size() + entries_size);
  for (const EntryFrame& frame : frames) {
    for (const std::string_view piece : frame.pieces()) bytes.append(piece);
  }
  return bytes;
}

bool looks_like_bundle(std::string_view start) noexcept { return start.starts_with(bundle_magic); }

std::uint64_t name_digest(std::string_view name) noexcept { return Key::of(name).low; }

std::size_t BundleIndex::size_from(std::string_view header) {
  if (header.starts_with("version https://git-lfs")) {
    throw Damage("it is a Git LFS pointer; `git lfs pull` fetches the bundle");
  }
  if (header.empty()) throw Damage("it is empty");
  ByteReader reader(header);
  if (reader.take(bundle_magic.size()) != bundle_magic)
    throw Damage("it does not start as a bundle does");
  const std::uint32_t version = reader.integer<std::uint32_t>().value_or(bundle_version);
  if (version != bundle_version) {
    throw Damage(fmt::format("it has format version {}, and this release of kernkeep reads {}",
                             version, bundle_version));
  }
  if (header.size() < bundle_header_size) throw Damage("it ends within its header");
  const std::size_t count = reader.integer<std::uint32_t>().value_or(0);
  if (count > most_bundle_entries) throw Damage("it lists more entries than a bundle can hold");
  return bundle_header_size + count * row_size + key_size;
}

BundleIndex::BundleIndex(std::string_view bytes, std::uint64_t bundle_size)
    : bundle_size_(bundle_size) {
  if (bytes.size() != size_from(bytes)) throw Damage("it ends within its index");
  const std::string_view covered = bytes.substr(0, bytes.size() - key_size);
  ByteReader trailer(bytes.substr(covered.size()));
  checksum_ = take_key(trailer);
  if (checksum_ != Key::of(covered)) throw Damage("the checksum of its index is wrong");

  const std::string_view padded = bytes.substr(bundle_header_size - toolchain_size, toolchain_size);
  toolchain_ = padded.substr(0, padded.find('\0'));

  ByteReader reader(covered.substr(bundle_header_size));
  rows_.reserve(reader.rest().size() / row_size);
  std::uint64_t end = bytes.size();
  while (!reader.rest().empty()) {
    const Row row{take_key(reader), take_number(reader), end, take_number(reader)};
    if (row.size > largest_entry) throw Damage("it lists an entry longer than any can be");
    if (!rows_.empty() && rows_.back().key >= row.key) throw Damage("its index is out of order");
    rows_.push_back(row);
    end += row.size;
  }
  if (end != bundle_size) throw Damage(fmt::format("it has {} bytes, not {}", bundle_size, end));
}

const BundleIndex::Row* BundleIndex::find(const Key& key) const noexcept {
  const auto row = std::ranges::lower_bound(rows_, key, {}, &Row::key);
  return row != rows_.end() && row->key == key ? &*row : nullptr;
}

}  // namespace kernkeep::inline v1::store
