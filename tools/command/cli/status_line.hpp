#pragma once

#include <unistd.h>

#include <cstdio>
#include <string>
#include <utility>

namespace kernkeep::inline v1::command {

/// A line of standard error that is written over, and at last erased. Only a terminal gets it.
class StatusLine {
 public:
  StatusLine() = default;
  StatusLine(const StatusLine&) = delete;
  StatusLine& operator=(const StatusLine&) = delete;
  ~StatusLine() { erase(); }

  void show(const std::string& text) const {
    if (on_terminal_) std::fputs(('\r' + text).c_str(), stderr);
  }
  void erase() noexcept {
    if (std::exchange(on_terminal_, false)) std::fputs("\r\033[K", stderr);
  }

 private:
  bool on_terminal_ = ::isatty(STDERR_FILENO) != 0;
};

}  // namespace kernkeep::inline v1::command
