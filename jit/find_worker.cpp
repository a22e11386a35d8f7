#include <unistd.h>

#include <filesystem>
#include <vector>

#include "jit/compiler.hpp"
#include "jit/toolchain.hpp"
#include "kernkeep/error.hpp"
#include "os/call.hpp"
#include "os/programs.hpp"

namespace kernkeep::inline v1::jit {

bool has_compiler() noexcept { return toolchain_identity() != "none"; }

std::string_view missing_compiler() noexcept {
  return "this kernkeep has no compiler (the Python package kernkeep==" KERNKEEP_VERSION
         " adds one to kernkeep-runtime)";
}

std::string find_worker(const Settings& settings) {
  if (!settings.worker.empty()) return settings.worker;

  std::vector<std::string> causes;
  for (const std::filesystem::path place : os::program_directories()) {
    const std::string path = place / "kernkeep-jit";
    if (::access(path.c_str(), X_OK) == 0) return path;
    const int error = errno;
    std::string cause = path + ": " + os::error_text(error);
    if (causes.empty() || causes.back() != cause) causes.push_back(std::move(cause));
  }
  throw Error(ErrorCode::compile_failed,
              "the compiler is not installed with the library; KERNKEEP_WORKER can name it",
              causes);
}

}  // namespace kernkeep::inline v1::jit
