#include "kernkeep/windows.hpp"

#include <fmt/core.h>

#include "kernkeep/error.hpp"

namespace kernkeep::inline v1 {

Windows::Windows(std::int64_t size) {
  if (size < 1) {
    throw Error(ErrorCode::invalid_argument,
                fmt::format("the size of a window must be at least 1, not {}", size));
  }
  before_ = size - 1;
}

Windows Windows::centered(std::int64_t size) {
  Windows windows(size);
  windows.after_ = windows.before_ / 2;
  windows.before_ -= windows.after_;
  return windows;
}

}  // namespace kernkeep::inline v1
