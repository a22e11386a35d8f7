#include "command/wrap/role.hpp"

#include <sys/auxv.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "cachekey/spelling.hpp"
#include "command/wrap/files.hpp"
#include "os/host.hpp"

namespace kernkeep::inline v1::command::wrap {
namespace {

namespace fs = std::filesystem;

constexpr int longest_chain = 40;  // As in Linux.

std::optional<Role> role_named(std::string_view path) {
  const std::string_view name = file_name(path);
  if (name == "kernkeep") return Role::command;
  if (name == "kernkeep-wrap") return Role::wrapper;
  if (name == "kernkeep-cc") return Role::built_in_c;
  if (name == "kernkeep-c++") return Role::built_in_cxx;
  return std::nullopt;
}

/// By the first of our names in the chain of links from `path`, since all end in one file.
std::optional<Role> role_behind(fs::path path) {
  std::error_code error;
  for (int links = 0; links < longest_chain && !error; ++links) {
    if (const auto role = role_named(path.native())) return role;
    path = path.parent_path() / fs::read_symlink(path, error);
  }
  return std::nullopt;
}

bool is_named_as_compiler(std::string_view name) {
  return name.find("cc") != std::string_view::npos || name.find("++") != std::string_view::npos ||
         name.find("clang") != std::string_view::npos;
}

bool is_wrapper(const std::string& path) {
  if (const auto role = role_behind(path)) return role == Role::wrapper || role == Role::command;
  std::error_code ignored;
  return fs::equivalent(path, "/proc/self/exe", ignored);
}

}  // namespace

Role role_of(const std::string& name) {
  if (const auto role = role_named(name)) return *role;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the path that was given to execve.
  const auto* const path = reinterpret_cast<const char*>(::getauxval(AT_EXECFN));
  const Role role = role_behind(path ? path : name).value_or(Role::command);
  const bool is_link =
      role == Role::wrapper || (role == Role::command && is_named_as_compiler(file_name(name)));
  return is_link ? Role::link : role;
}

std::optional<std::string> find_compiler(const std::string& name, const Words& tried) {
  if (name.find('/') != std::string::npos && !is_wrapper(name)) return name;
  const std::string search_path = os::variable("PATH");
  for (const std::string& folder :
       pieces_of(search_path.empty() ? "/usr/bin:/bin" : search_path + ':', ':')) {
    std::string path = fs::path(folder.empty() ? "." : folder) / file_name(name);
    if (::access(path.c_str(), X_OK) == 0 && is_regular_file(path) && !is_wrapper(path) &&
        std::ranges::count(tried, path) == 0) {
      return path;
    }
  }
  return std::nullopt;
}

}  // namespace kernkeep::inline v1::command::wrap
