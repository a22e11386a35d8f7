#pragma once

#include <functional>
#include <string_view>
#include <utility>

#include "os/seam.hpp"

namespace kernkeep::test {

/// Shows every file-system call of the process to `decide`, on the calling thread, while it lives.
class Interception : os::Interceptor {
 public:
  using Decide = std::function<os::Injection(os::Call call, std::string_view path)>;

  explicit Interception(Decide decide) : decide_(std::move(decide)) { os::set_interceptor(this); }
  /// Fails every call of one kind.
  Interception(os::Call failing, int error)
      : Interception([=](os::Call call, std::string_view) {
          return os::Injection{call == failing ? error : 0};
        }) {}
  Interception(const Interception&) = delete;
  Interception& operator=(const Interception&) = delete;
  ~Interception() override { os::set_interceptor(nullptr); }

 private:
  os::Injection before(os::Call call, std::string_view path) override {
    return decide_(call, path);
  }

  Decide decide_;
};

}  // namespace kernkeep::test
