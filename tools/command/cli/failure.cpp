#include "command/cli/failure.hpp"

#include <fmt/core.h>

#include <cerrno>
#include <system_error>

namespace kernkeep::inline v1::command {

Error about(std::string_view subject, const Error& error) {
  return {error.code(), fmt::format("{}: {}", subject, error.summary()), error.causes()};
}

Error system_failure(std::string_view action) {
  const int number = errno;
  return {ErrorCode::io,
          fmt::format("cannot {}: {}", action, std::generic_category().message(number))};
}

}  // namespace kernkeep::inline v1::command
