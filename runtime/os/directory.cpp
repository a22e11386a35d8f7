#include "os/directory.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <filesystem>
#include <initializer_list>
#include <memory>

namespace kernkeep::inline v1::os {
namespace {

/// True if the call succeeds, and false if it fails with one of the `ordinary` errors.
template <class Body>
bool unless(std::initializer_list<int> ordinary, Call call, std::string_view path,
            const Body& body) {
  if (attempt(call, path, body) >= 0) return true;
  if (std::ranges::find(ordinary, errno) != ordinary.end()) return false;
  throw Failure(call, path);
}

std::optional<FileInfo> stat_with(const std::string& path, int flags) {
  struct stat status{};
  const bool found = unless({ENOENT, ENOTDIR}, Call::stat, path,
                            [&] { return ::fstatat(AT_FDCWD, path.c_str(), &status, flags); });
  return found ? std::optional(FileInfo::from(status)) : std::nullopt;
}

struct CloseDirectory {
  void operator()(DIR* directory) const noexcept { ::closedir(directory); }
};
using OpenDirectory = std::unique_ptr<DIR, CloseDirectory>;

OpenDirectory open_directory(const std::string& path) {
  OpenDirectory directory;
  const bool found = unless({ENOENT, ENOTDIR}, Call::opendir, path, [&] {
    directory.reset(::opendir(path.c_str()));
    return directory ? 0 : -1;
  });
  return found ? std::move(directory) : nullptr;
}

}  // namespace

std::string parent_of(std::string_view path) {
  const std::size_t slash = path.rfind('/', path.find_last_not_of('/'));
  if (slash == std::string_view::npos) return ".";
  return std::string(path.substr(0, std::max<std::size_t>(slash, 1)));
}

std::string absolute_path(const std::string& path) {
  if (path.empty() || path.starts_with('/')) return path;
  std::error_code no_working_directory;
  const auto absolute = std::filesystem::absolute(path, no_working_directory);
  return no_working_directory ? path : absolute.string();
}

std::optional<FileInfo> info_of(const std::string& path) { return stat_with(path, 0); }

std::optional<FileInfo> link_info_of(const std::string& path) {
  return stat_with(path, AT_SYMLINK_NOFOLLOW);
}

bool may_have_access_list(const std::string& path) {
  return std::ranges::any_of(
      std::array{"system.posix_acl_access", "system.nfs4_acl"}, [&](const char* name) {
        const long size =
            attempt(Call::stat, path, [&] { return ::getxattr(path.c_str(), name, nullptr, 0); });
        return size >= 0 || (errno != ENODATA && errno != EOPNOTSUPP);
      });
}

std::vector<std::string> list_directory(const std::string& path, std::size_t most) {
  std::vector<std::string> names;
  const OpenDirectory directory = open_directory(path);
  while (directory && names.size() < most) {
    const dirent* entry = nullptr;
    require(Call::readdir, path, [&] {
      errno = 0;
      entry = ::readdir(directory.get());  // NOLINT(concurrency-mt-unsafe): the stream is ours.
      return entry || errno == 0 ? 0 : -1;
    });
    if (!entry) break;
    const std::string_view name = entry->d_name;
    if (name != "." && name != "..") names.emplace_back(name);
  }
  return names;
}

bool refresh_directory(const std::string& path) {
  try {
    return open_directory(path) != nullptr;
  } catch (const Failure& failure) {
    return failure.error() != ESTALE;
  }
}

bool make_directory(const std::string& path, mode_t mode) {
  return unless({EEXIST}, Call::mkdir, path, [&] { return ::mkdir(path.c_str(), mode); });
}

bool remove_directory(const std::string& path) {
  return unless({ENOENT, ENOTEMPTY, EEXIST}, Call::rmdir, path,
                [&] { return ::rmdir(path.c_str()); });
}

bool remove_file(const std::string& path) {
  return unless({ENOENT}, Call::unlink, path, [&] { return ::unlink(path.c_str()); });
}

bool link_file(const std::string& from, const std::string& to) {
  return unless({EEXIST}, Call::link, to, [&] { return ::link(from.c_str(), to.c_str()); });
}

bool rename_file(const std::string& from, const std::string& to) {
  return unless({EEXIST}, Call::rename, to, [&] {
    const int result = ::renameat2(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), RENAME_NOREPLACE);
    const bool unsupported = result < 0 && (errno == EINVAL || errno == ENOSYS);
    return unsupported ? ::rename(from.c_str(), to.c_str()) : result;
  });
}

}  // namespace kernkeep::inline v1::os
