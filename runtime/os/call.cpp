#include "os/call.hpp"

#include <fmt/core.h>

#include <system_error>

namespace kernkeep::inline v1::os {

std::string error_text(int error) { return std::generic_category().message(error); }

Failure::Failure(Call call, std::string_view path, int error)
    : std::runtime_error(fmt::format("{} {}: {}", name_of(call), path, error_text(error))),
      error_(error) {}

}  // namespace kernkeep::inline v1::os
