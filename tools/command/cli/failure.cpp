#include "command/cli/failure.hpp"

#include <fmt/core.h>

#include <cerrno>
#include <system_error>

namespace kernkeep::inline v1::command {

std::string shown(std::string_view path) {
  if (path.empty()) return "''";
  std::string out;
  for (const char c : path) {
    const auto byte = static_cast<unsigned char>(c);
    out += byte < ' ' || byte == 0x7f ? fmt::format("\\x{:02x}", byte) : std::string(1, c);
  }
  return out;
}

Error about(std::string_view subject, const Error& error) {
  return {error.code(), fmt::format("{}: {}", subject, error.summary()), error.causes()};
}

Error system_failure(std::string_view action) {
  const int number = errno;
  return {ErrorCode::io,
          fmt::format("cannot {}: {}", action, std::generic_category().message(number))};
}

}  // namespace kernkeep::inline v1::command
