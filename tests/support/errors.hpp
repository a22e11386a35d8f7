#pragma once

#include <gmock/gmock.h>

#include <string>

#include "kernkeep/error.hpp"

namespace kernkeep::test {

/// Matches a callable that throws an Error with this code and this text in its message.
inline auto fails_with(ErrorCode code, const std::string& text) {
  return testing::Throws<Error>(
      testing::AllOf(testing::Property(&Error::code, code),
                     testing::Property(&Error::what, testing::HasSubstr(text))));
}

}  // namespace kernkeep::test
