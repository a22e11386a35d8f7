#include <unistd.h>

#include <filesystem>
#include <vector>

#include "jit/compiler.hpp"
#include "jit/toolchain.hpp"
#include "kernkeep/error.hpp"
#include "os/call.hpp"
#include "os/shared_object.hpp"

namespace kernkeep::inline v1::jit {

bool has_compiler() noexcept { return toolchain_identity() != "none"; }

std::vector<std::string> worker_directories() {
  std::vector<std::string> places;
  for (const std::filesystem::path directory : os::own_directories()) {
    places.push_back(directory / KERNKEEP_WORKER_FROM_LIBDIR);
    places.push_back(directory / KERNKEEP_WORKER_FROM_BINDIR);
    places.push_back(directory);  // As in a wheel.
  }
  // A static library ends up in a program that may be anywhere. Our package puts the worker's
  // directory on that program's run path.
  for (const std::filesystem::path directory : os::own_search_path()) {
    if (directory.is_absolute() && directory.filename() == "kernkeep") places.push_back(directory);
  }
#ifdef KERNKEEP_WORKER_BUILD_DIR
  places.emplace_back(KERNKEEP_WORKER_BUILD_DIR);
#endif
#ifdef KERNKEEP_WORKER_INSTALL_DIR
  places.emplace_back(KERNKEEP_WORKER_INSTALL_DIR);
#endif
  return places;
}

std::string find_worker(const Settings& settings) {
  if (!settings.worker.empty()) return settings.worker;

  std::vector<std::string> causes;
  for (const std::filesystem::path place : worker_directories()) {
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
