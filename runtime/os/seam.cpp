#include "os/seam.hpp"

#include <array>
#include <atomic>

namespace kernkeep::inline v1::os {
namespace {

constinit std::atomic<Interceptor*> installed{nullptr};

}  // namespace

std::string_view name_of(Call call) noexcept {
  constexpr std::array names = {"open",   "create", "read",  "mmap",    "write",  "fsync", "close",
                                "stat",   "statfs", "chmod", "chown",   "touch",  "link",  "rename",
                                "unlink", "mkdir",  "rmdir", "opendir", "readdir"};
  static_assert(names.size() == static_cast<std::size_t>(Call::readdir) + 1);
  return names[static_cast<std::size_t>(call)];
}

void set_interceptor(Interceptor* interceptor) noexcept { installed.store(interceptor); }

Injection intercept(Call call, std::string_view path) {
  Interceptor* interceptor = installed.load(std::memory_order_acquire);
  return interceptor ? interceptor->before(call, path) : Injection{};
}

}  // namespace kernkeep::inline v1::os
