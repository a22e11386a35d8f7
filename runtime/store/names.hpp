#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "cachekey/key.hpp"

// Every name that kernkeep gives to a file or directory. It deletes nothing that is named
// otherwise.
namespace kernkeep::inline v1::store {

/// The version of the directory layout.
inline constexpr std::uint32_t format_version = 1;

inline constexpr std::string_view tag_name = "CACHEDIR.TAG";
inline constexpr std::string_view evictions_name = "v1-evictions";
inline constexpr std::string_view usage_prefix = "v1-usage-";
/// With the key of a remote's address, an empty file whose time stamp is that of its last outage.
inline constexpr std::string_view outage_prefix = "v1-outage-";

/// A subdirectory of a cache, within which a key means one thing.
class Space {
 public:
  /// The kernels of one toolchain, whose identity is at most 64 letters, digits and `._+-`.
  static Space of_kernels(std::string_view toolchain);
  /// One namespace of the public Store, which may be any text.
  static Space of_namespace(std::string_view name);
  /// A directory that this or another release named; nothing for any other.
  static std::optional<Space> from_directory(std::string_view directory);

  const std::string& directory() const noexcept { return directory_; }
  bool holds_kernels() const noexcept;
  /// A namespace as the names of its files spell it: cut short and made safe.
  std::string short_name() const;
  /// Whether its files are in the formats that this release reads.
  bool is_current_format() const;

  bool operator==(const Space&) const = default;

 private:
  explicit Space(std::string directory) noexcept : directory_(std::move(directory)) {}

  std::string directory_;
};

/// A name is only for people, so a file has it cut short, and never empty, hidden, a path, or
/// something that a command would take for an option.
std::string safe_name(std::string_view text);

/// `<name>-<key>`.
std::string entry_file(std::string_view name, const Key& key);
std::string claim_file(std::string_view entry);
std::string temporary_file(std::string_view entry, const Key& token);

enum class FileKind : std::uint8_t { entry, claim, temporary };

struct FileName {
  FileKind kind{};
  std::string name;
  Key key;
  Key token;  ///< Of a temporary.
};

/// The inverse of the three functions above; nothing for any other name.
std::optional<FileName> parse_file_name(std::string_view file);

/// A value that no other thread, process or host will choose.
Key new_token() noexcept;

}  // namespace kernkeep::inline v1::store
