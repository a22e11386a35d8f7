#pragma once

#include <string>

#include "kernkeep/error.hpp"

namespace kernkeep::inline v1::engine {

[[noreturn]] inline void refuse(const std::string& message) {
  throw Error(ErrorCode::invalid_argument, message);
}

}  // namespace kernkeep::inline v1::engine
