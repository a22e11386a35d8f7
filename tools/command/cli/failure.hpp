#pragma once

#include <functional>
#include <stdexcept>
#include <string>
#include <string_view>

#include "command/cli/escapes.hpp"
#include "kernkeep/error.hpp"

// How the command fails. An Error gives exit status 1, and a UsageError 2.
namespace kernkeep::inline v1::command {

/// The command line is wrong, whatever the files hold.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// `error` with `subject`, usually a shown path, in front of its summary.
Error about(std::string_view subject, const Error& error);

/// What `errno` says of a call that has just failed, as in "cannot open: Permission denied".
Error system_failure(std::string_view action);

/// Runs `work` and gives the exit status. What it throws goes to standard error.
int report_failure(const std::function<void()>& work);

/// Runs `work`, and puts `subject` in front of any Error that it throws.
template <class Work>
auto concerning(std::string_view subject, const Work& work) {
  try {
    return work();
  } catch (const Error& error) {
    throw about(subject, error);
  }
}

/// Runs `work`, whose only input is the command line, and makes any Error a UsageError.
template <class Work>
auto as_usage(const Work& work) {
  try {
    return work();
  } catch (const Error& error) {
    throw UsageError(error.what());
  }
}

}  // namespace kernkeep::inline v1::command
