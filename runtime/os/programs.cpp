#include "os/programs.hpp"

#include <filesystem>

#include "os/shared_object.hpp"

namespace kernkeep::inline v1::os {

std::vector<std::string> program_directories() {
  std::vector<std::string> places;
  for (const std::filesystem::path directory : own_directories()) {
    places.push_back(directory / KERNKEEP_WORKER_FROM_LIBDIR);
    places.push_back(directory / KERNKEEP_WORKER_FROM_BINDIR);
    places.push_back(directory);  // As in a wheel.
  }
  // A static library ends up in a program that may be anywhere. Our package puts the worker's
  // directory on that program's run path.
  for (const std::filesystem::path directory : own_search_path()) {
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

}  // namespace kernkeep::inline v1::os
