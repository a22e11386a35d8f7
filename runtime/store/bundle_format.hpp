#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cachekey/key.hpp"
#include "store/entry.hpp"
#include "store/names.hpp"

// The bundle format, which docs/formats.md specifies: an index, then entries as a cache has them.
namespace kernkeep::inline v1::store {

inline constexpr std::uint32_t bundle_version = 1;
inline constexpr std::size_t bundle_header_size = 80;
inline constexpr std::size_t most_bundle_entries = 1'000'000;

struct BundleItem {
  std::string name;
  std::string identity;
  std::string payload;
  /// With no build time, so that equal inputs give equal bundles.
  Attributes attributes{};
};

/// An entry of the public Store. A bundle has no subdirectories, so there the entry's space is a
/// part of its identity. The format needs no other change, so every release finds the kernels in
/// it.
struct NamespacedIdentity {
  Space space;
  std::string identity;

  std::string encode() const;
  /// The inverse; nothing for any other bytes, such as the identity of a kernel.
  static std::optional<NamespacedIdentity> decode(std::string_view bytes);
};

/// The same bytes whatever the order of `items`, of which equal identities count once. `toolchain`
/// is for people, and is cut to 64 bytes. Throws Error if there are too many.
std::string encode_bundle(const std::vector<BundleItem>& items, std::string_view toolchain);

/// Whether a file that starts so is meant to be a bundle, of any version.
bool looks_like_bundle(std::string_view start) noexcept;

/// What the index records of a name, so that the entries of one name are found without reading all.
std::uint64_t name_digest(std::string_view name) noexcept;

/// The start of a bundle, up to its first entry.
class BundleIndex {
 public:
  struct Row {
    Key key;
    std::uint64_t name_digest = 0;
    std::uint64_t offset = 0;
    std::uint64_t size = 0;
  };

  /// How many bytes the index has, given the first `bundle_header_size`. Throws Damage.
  static std::size_t size_from(std::string_view header);

  /// Throws Damage unless `bytes` are the whole index of a bundle of exactly `bundle_size` bytes.
  BundleIndex(std::string_view bytes, std::uint64_t bundle_size);

  /// In order of key. Each lies within the bundle.
  std::span<const Row> rows() const noexcept { return rows_; }
  /// Null if there is none.
  const Row* find(const Key& key) const noexcept;
  const std::string& toolchain() const noexcept { return toolchain_; }
  std::uint64_t bundle_size() const noexcept { return bundle_size_; }
  const Key& checksum() const noexcept { return checksum_; }

 private:
  std::vector<Row> rows_;
  std::string toolchain_;
  std::uint64_t bundle_size_;
  Key checksum_;
};

}  // namespace kernkeep::inline v1::store
