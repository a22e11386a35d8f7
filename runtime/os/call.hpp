#pragma once

#include <cerrno>
#include <concepts>
#include <stdexcept>
#include <string>
#include <string_view>

#include "os/seam.hpp"

namespace kernkeep::inline v1::os {

/// The text for an `errno` value. Thread-safe.
std::string error_text(int error);

/// A failed system call: "link /a/b: No space left on device". It never leaves the library.
class Failure : public std::runtime_error {
 public:
  Failure(Call call, std::string_view path, int error = errno);

  int error() const noexcept { return error_; }
  /// Whether the server or the device did not answer, so that the next call may be as slow to fail.
  bool is_outage() const noexcept { return error_ == EIO || error_ == ETIMEDOUT; }

 private:
  int error_;
};

/// Makes a system call through the seam, again after EINTR. `body` may take the Injection.
/// Returns its result, which is negative with `errno` set on failure.
template <class Body>
long attempt(Call call, std::string_view path, const Body& body) {
  for (;;) {
    const Injection injection = intercept(call, path);
    long result = -1;
    if (injection.error == 0 || injection.takes_effect) {
      if constexpr (std::invocable<Body>) {
        result = body();
      } else {
        result = body(injection);
      }
    }
    if (injection.error != 0) {
      result = -1;
      errno = injection.error;
    }
    if (result >= 0 || errno != EINTR) return result;
  }
}

/// The same, but throws Failure.
template <class Body>
long require(Call call, std::string_view path, const Body& body) {
  const long result = attempt(call, path, body);
  if (result < 0) throw Failure(call, path);
  return result;
}

/// Runs steps whose Failure costs nothing but tidiness. Returns whether they succeeded.
template <class Steps>
bool best_effort(const Steps& steps) noexcept {
  try {
    steps();
    return true;
  } catch (const std::exception&) {
    return false;
  }
}

}  // namespace kernkeep::inline v1::os
