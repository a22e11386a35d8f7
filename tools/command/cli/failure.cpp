#include "command/cli/failure.hpp"

#include <fmt/core.h>

#include <cerrno>
#include <cstdio>
#include <new>
#include <system_error>

namespace kernkeep::inline v1::command {

Error about(std::string_view subject, const Error& error) {
  return {error.code(), fmt::format("{}: {}", subject, error.summary()), error.causes()};
}

Error system_failure(std::string_view action) {
  const int number = errno;
  return {ErrorCode::io,
          fmt::format("cannot {}: {}", action, std::generic_category().message(number))};
}

int report_failure(const std::function<void()>& work) {
  constexpr int exit_failure = 1;
  constexpr int exit_usage = 2;
  const auto fail = [&](int status, std::string_view summary,
                        const std::vector<std::string>& causes = {}) {
    std::string text = "kernkeep: " + escaped(summary);
    for (const std::string& cause : causes) text += "\n  " + escaped(cause);
    std::fputs((text + '\n').c_str(), stderr);
    return status;
  };
  try {
    work();
    return 0;
  } catch (const UsageError& error) {
    return fail(exit_usage, error.what());
  } catch (const Error& error) {
    return fail(exit_failure, error.summary(), error.causes());
  } catch (const std::bad_alloc&) {
    return fail(exit_failure, "out of memory");
  } catch (const std::exception& error) {
    return fail(exit_failure, error.what());
  }
}

}  // namespace kernkeep::inline v1::command
