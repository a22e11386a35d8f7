#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kernkeep/error.hpp"

// Names as people type them: any letter case, `_` for `-`, and blanks around.
namespace kernkeep::inline v1 {

/// `text` less the blanks and line ends around it.
std::string_view trim(std::string_view text);

/// The position of `typed` among `names`.
std::optional<std::size_t> find_name(std::string_view typed,
                                     std::span<const std::string_view> names);

/// The same, but a miss throws an Error that says what was wanted and gives the nearest name.
std::size_t choose_name(std::string_view typed, std::span<const std::string_view> names,
                        std::string_view what, ErrorCode code = ErrorCode::invalid_argument);

/// `text` in quotes for a one-line message: control characters escaped, and cut if it is long.
std::string quote(std::string_view text);

/// What lies between the separators, untrimmed. A separator at the end starts no further piece.
std::vector<std::string> pieces_of(std::string_view text, char separator);

}  // namespace kernkeep::inline v1
