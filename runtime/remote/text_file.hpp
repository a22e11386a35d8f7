#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

// The small files that people type.
namespace kernkeep::inline v1::remote {

/// `path` with a leading `~` expanded.
std::string from_home(std::string_view path);

/// However an editor ended them, and with no byte-order mark.
std::vector<std::string> lines_of(std::string_view text);

/// Nothing if there is no such file. It may be a pipe. Throws an Error that starts with `what` and
/// shows neither the path nor the contents, since either may be a secret.
std::optional<std::string> read_text(const std::string& path, std::string_view what);

}  // namespace kernkeep::inline v1::remote
