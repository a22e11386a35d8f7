#include "jit/libraries.hpp"

#include <elf.h>
#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <optional>
#include <vector>

#include "cachekey/spelling.hpp"
#include "cachekey/targets.hpp"
#include "jit/compiler.hpp"
#include "jit/imports.hpp"
#include "jit/options.hpp"
#include "jit/source_names.hpp"
#include "os/directory.hpp"
#include "os/programs.hpp"
#include "os/shared_object.hpp"

namespace kernkeep::inline v1::jit {
namespace {

using Paths = std::vector<std::string>;

/// Up to `most` bytes; none of a file that cannot be read.
std::string start_of(const std::string& path, std::size_t most) {
  std::string bytes;
  os::best_effort([&] {
    if (const auto file = os::File::open(path)) {
      bytes = file->read(0, std::min<std::uint64_t>(most, file->info().size));
    }
  });
  return bytes;
}

/// False for a linker script, and for the library of another architecture.
bool is_loadable(const std::string& path) {
  Elf64_Ehdr header{};
  const std::string bytes = start_of(path, sizeof header);
  std::memcpy(&header, bytes.data(), bytes.size());
  return bytes.starts_with(ELFMAG) && header.e_ident[EI_CLASS] == ELFCLASS64 &&
         header.e_machine == info_of(host_target()).architecture.elf_machine;
}

/// The path whose file is `name`; or for "libx.so", which only development packages have, the
/// highest "libx.so.N".
std::optional<std::string> best_of(const Paths& paths, const std::string& name) {
  const auto file_of = [](const std::string& path) { return path.substr(path.rfind('/') + 1); };
  std::optional<std::string> best;
  for (const std::string& path : paths) {
    const std::string file = file_of(path);
    if (file == name && is_loadable(path)) return path;
    if (!name.ends_with(".so") || !file.starts_with(name + '.')) continue;
    if (best && ::strverscmp(file.c_str(), file_of(*best).c_str()) <= 0) continue;
    if (is_loadable(path)) best = path;
  }
  return best;
}

std::optional<std::string> search(const Paths& directories, const std::string& name) {
  for (const std::string& directory : directories) {
    const std::string start = os::absolute_path(directory) + '/';
    if (is_loadable(start + name)) return start + name;
    Paths paths;
    if (name.ends_with(".so")) os::best_effort([&] { paths = os::list_directory(directory); });
    for (std::string& path : paths) path.insert(0, start);
    if (auto found = best_of(paths, name)) return found;
  }
  return std::nullopt;
}

/// The libraries that `ldconfig` has listed. Its file holds their paths as C strings.
Paths registered_libraries() {
  Paths paths = pieces_of(start_of("/etc/ld.so.cache", SIZE_MAX), '\0');
  std::erase_if(paths, [](const std::string& text) {
    return !text.starts_with('/') || text.find("/glibc-hwcaps/") != std::string::npos;
  });
  return paths;
}

Paths directories_of(const Recipe& recipe) {
  Paths directories = values_of(recipe, library_directory_option);
  for (const std::string& run_path : values_of(recipe, run_path_option)) {
    for (const std::string& directory : pieces_of(run_path, ':')) {
      if (directory.starts_with('/')) directories.push_back(directory);
    }
  }
  return directories;
}

Error load_failure(const Recipe& recipe, const std::vector<std::string>& causes) {
  return {ErrorCode::load_failed, "cannot load the kernel " + quote(recipe.name), causes};
}

std::string find_library(const Recipe& recipe, const std::string& name) {
  if (name.starts_with('/')) {
    if (is_loadable(name)) return name;
    throw load_failure(recipe, {fmt::format("there is no library at {}", name)});
  }
  for (const std::string& directory : directories_of(recipe)) {
    if (auto found = search({directory}, name)) return *found;
    // A linker would take this one, and so no other may stand in for it.
    const std::string archive =
        fmt::format("{}/{}.a", directory, name.substr(0, name.rfind(".so")));
    if (!name.ends_with(".so") || start_of(archive, 1).empty()) continue;
    throw load_failure(recipe, {archive + " is a static library, and a kernel needs a shared one"});
  }
  if (auto found = best_of(os::loaded_libraries(), name)) return *found;
  if (auto found = search(os::own_search_path(), name)) return *found;
  if (auto found = best_of(registered_libraries(), name)) return *found;
  throw load_failure(recipe, {fmt::format("the library {} was not found", quote(name)),
                              "name its directory with the option -L, or in LD_LIBRARY_PATH"});
}

/// A second of LLVM's or Intel's libraries would abort the process. GCC's is no use, and no harm.
std::string openmp_for_this_process(const Recipe& recipe) {
  for (const std::string& library : os::loaded_libraries()) {
    if (library.find("omp", library.rfind('/') + 1) == std::string::npos) continue;
    if (std::string path = os::definer_of("__kmpc_fork_call", library); !path.empty()) return path;
  }
  if (auto path = search(os::program_directories(), std::string(openmp_library))) return *path;
  return find_library(recipe, std::string(openmp_library));
}

}  // namespace

std::string bind_for_this_process(const Recipe& recipe, std::string object) {
  Paths libraries;
  const std::string room = room_for_path();
  for (std::size_t at = object.find(room); at != std::string::npos; at = object.find(room, at)) {
    const std::size_t start = object.rfind('\0', at) + 1;
    std::string path = object.substr(start, at - start);
    // Objects of release 0.2 also have room in their run path, which stays as it is.
    if (!path.ends_with("/kernkeep-openmp")) {
      path = path == openmp_library ? openmp_for_this_process(recipe) : find_library(recipe, path);
      libraries.push_back(path);
    }
    const std::size_t size = at + room.size() - start;
    if (path.size() > size) throw load_failure(recipe, {"the path is too long: " + path});
    path.resize(size, '\0');
    object.replace(start, size, path);
  }
  bind_imports(object, libraries);
  return object;
}

}  // namespace kernkeep::inline v1::jit
