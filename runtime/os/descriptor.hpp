#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <utility>

namespace kernkeep::inline v1::os {

/// Owns a file descriptor, or none. Closing it leaves `errno` alone.
class Descriptor {
 public:
  Descriptor() noexcept = default;
  explicit Descriptor(int number) noexcept : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(other.release()) {}
  Descriptor& operator=(Descriptor other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (number_ < 0) return;
    const int error = errno;
    ::close(number_);
    errno = error;
  }

  /// Owns `number`, moved above 2 if the host has closed a standard stream: what the host prints
  /// must not land in our file. Holds none, with `errno` set, if `number` is negative or cannot
  /// move.
  static Descriptor above_standard_streams(int number) noexcept {
    Descriptor given(number);
    if (number < 0 || number > STDERR_FILENO) return given;
    return Descriptor(::fcntl(number, F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
  }

  explicit operator bool() const noexcept { return number_ >= 0; }
  int get() const noexcept { return number_; }
  int release() noexcept { return std::exchange(number_, -1); }

 private:
  int number_ = -1;
};

}  // namespace kernkeep::inline v1::os
