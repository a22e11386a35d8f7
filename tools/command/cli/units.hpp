#pragma once

#include <cstdint>
#include <string>
#include <string_view>

// Quantities as a person reads them.
namespace kernkeep::inline v1::command {

/// "1 entry" or "3 entries". The plural is the noun and an "s" unless it is given.
std::string counted(std::uint64_t count, std::string_view noun, std::string_view plural = {});

/// "40 s", "5 min", "3 h" or "12 days".
std::string duration_text(std::int64_t seconds);

}  // namespace kernkeep::inline v1::command
