#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <string_view>

// The seam through which tests watch, fail or shorten any file-system call. It is not exported.
namespace kernkeep::inline v1::os {

enum class Call : std::uint8_t {
  open,
  create,
  read,
  map,
  write,
  sync,
  close,
  stat,
  statfs,
  chmod,
  chown,
  touch,
  link,
  rename,
  unlink,
  mkdir,
  rmdir,
  opendir,
  readdir,
};

std::string_view name_of(Call call) noexcept;

/// What is to happen to one call. The default lets it through.
struct Injection {
  /// Fail with this `errno`.
  int error = 0;
  /// Make the call and fail all the same, as when a server's reply is lost.
  bool takes_effect = false;
  /// Read or write no more than this.
  std::size_t most_bytes = std::numeric_limits<std::size_t>::max();
  /// A read gives zeros in place of the bytes beyond `most_bytes`.
  bool zero_fill = false;
};

class Interceptor {
 public:
  virtual ~Interceptor() = default;
  /// Runs before each call, on the thread that makes it.
  virtual Injection before(Call call, std::string_view path) = 0;
};

/// Installs the process's interceptor, which the caller keeps alive; null removes it.
void set_interceptor(Interceptor* interceptor) noexcept;

/// Asks the interceptor, if there is one.
Injection intercept(Call call, std::string_view path);

}  // namespace kernkeep::inline v1::os
