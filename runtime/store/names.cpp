#include "store/names.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "os/host.hpp"

namespace kernkeep::inline v1::store {
namespace {

constexpr std::size_t longest_name = 64;
constexpr std::size_t key_digits = 32;
constexpr std::string_view kernels_mark = "-kernels-";
constexpr std::string_view namespace_mark = "-store-";
constexpr std::string_view claim_suffix = ".claim";
constexpr std::string_view temporary_suffix = ".tmp";

bool is_safe(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' ||
         c == '.' || c == '+' || c == '-';
}

/// What follows `v<digits>`; empty if the name does not start so.
std::string_view after_version(std::string_view directory) {
  const std::size_t end = directory.find_first_not_of("0123456789", 1);
  const bool versioned = directory.starts_with('v') && end > 1 && end != std::string_view::npos;
  return versioned ? directory.substr(end) : "";
}

bool take_suffix(std::string_view& text, std::string_view suffix) {
  if (!text.ends_with(suffix)) return false;
  text.remove_suffix(suffix.size());
  return true;
}

std::optional<Key> take_key(std::string_view& text, std::string_view separator) {
  if (text.size() < key_digits) return std::nullopt;
  const auto key = Key::from_hex(text.substr(text.size() - key_digits));
  text.remove_suffix(key_digits);
  return take_suffix(text, separator) ? key : std::nullopt;
}

}  // namespace

std::string safe_name(std::string_view text) {
  std::string name(text.empty() ? "_" : text.substr(0, longest_name));
  std::ranges::replace_if(name, [](char c) { return !is_safe(c); }, '_');
  if (name.front() == '.' || name.front() == '-') name.front() = '_';
  return name;
}

Space Space::of_kernels(std::string_view toolchain) {
  return Space(fmt::format("v{}{}{}", format_version, kernels_mark, safe_name(toolchain)));
}

Space Space::of_namespace(std::string_view name) {
  // The key keeps apart names that differ only in letter case, or where they are not safe.
  return Space(
      fmt::format("v{}{}{}", format_version, namespace_mark, entry_file(name, Key::of(name))));
}

std::optional<Space> Space::from_directory(std::string_view directory) {
  const std::string_view rest = after_version(directory);
  const bool ours = rest.starts_with(kernels_mark) || rest.starts_with(namespace_mark);
  if (!ours || !std::ranges::all_of(rest, is_safe)) return std::nullopt;
  return Space(std::string(directory));
}

bool Space::holds_kernels() const noexcept {
  return after_version(directory_).starts_with(kernels_mark);
}

std::string Space::short_name() const {
  std::string_view name = after_version(directory_);
  if (name.starts_with(namespace_mark)) name.remove_prefix(namespace_mark.size());
  return safe_name(parse_file_name(name).value_or(FileName{}).name);
}

bool Space::is_current_format() const {
  return directory_.starts_with(fmt::format("v{}-", format_version));
}

std::string entry_file(std::string_view name, const Key& key) {
  return safe_name(name) + '-' + key.hex();
}

std::string claim_file(std::string_view entry) { return std::string(entry).append(claim_suffix); }

std::string temporary_file(std::string_view entry, const Key& token) {
  return fmt::format("{}.{}{}", entry, token.hex(), temporary_suffix);
}

std::optional<FileName> parse_file_name(std::string_view file) {
  FileName parsed;
  if (take_suffix(file, claim_suffix)) {
    parsed.kind = FileKind::claim;
  } else if (take_suffix(file, temporary_suffix)) {
    const auto token = take_key(file, ".");
    if (!token) return std::nullopt;
    parsed.kind = FileKind::temporary;
    parsed.token = *token;
  }
  const auto key = take_key(file, "-");
  if (!key || safe_name(file) != file) return std::nullopt;
  parsed.name = file;
  parsed.key = *key;
  return parsed;
}

Key new_token() noexcept { return {os::random_bits(), os::random_bits()}; }

}  // namespace kernkeep::inline v1::store
