#pragma once

#include <cstdint>
#include <string>
#include <string_view>

// Sizes and counts as people type them. A bad one throws an Error that starts with `what`, which is
// the name of the variable or option.
namespace kernkeep::inline v1::os {

/// Bytes, from such as "500M", "1.5 GiB", "2gb" or "4096". Every suffix is a power of 1024.
std::uint64_t parse_size(std::string_view typed, std::string_view what);

/// A whole number, from such as "5000", "10,000", "10_000", "1e4" or "10k".
std::uint64_t parse_count(std::string_view typed, std::string_view what);

/// Such as "312 B" or "1.5 MiB".
std::string format_size(std::uint64_t bytes);

}  // namespace kernkeep::inline v1::os
