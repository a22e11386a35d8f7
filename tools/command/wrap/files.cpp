#include "command/wrap/files.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <filesystem>

#include "command/wrap/words.hpp"
#include "os/directory.hpp"
#include "os/host.hpp"

namespace kernkeep::inline v1::command::wrap {
namespace {

std::string temporary_root() {
  const std::string chosen = os::variable("TMPDIR");
  return chosen.empty() ? "/tmp" : os::absolute_path(chosen);
}

}  // namespace

bool is_regular_file(const std::string& path) {
  struct stat status{};
  return ::stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode);
}

bool is_stream(const std::string& path) {
  struct stat status{};
  return is_one_of(path, {"/dev/stdin", "/dev/fd/*", "/proc/*"}) ||
         (::stat(path.c_str(), &status) == 0 && S_ISFIFO(status.st_mode));
}

std::optional<std::string> read_file(const std::string& path) {
  const os::Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
  return read_file(file.get());
}

std::optional<std::string> read_file(int descriptor) {
  struct stat status{};
  if (::fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  std::string bytes(status.st_size, '\0');
  for (off_t done = 0; done < status.st_size;) {
    const ssize_t count = ::pread(descriptor, bytes.data() + done, bytes.size() - done, done);
    if (count <= 0) return std::nullopt;
    done += count;
  }
  return bytes;
}

void replace_file(const std::string& path, std::string_view bytes) {
  if (const auto info = os::info_of(path); info && !info->is_file()) {
    os::File::open_to_append(path).write(bytes);
    return;
  }
  const std::string temporary =
      fmt::format("{}/.kernkeep-{:016x}", os::parent_of(path), os::random_bits());
  os::File file = os::File::create(temporary, 0666).value();
  os::ScopedRemoval unfinished(temporary);
  file.write(bytes);
  file.close();
  os::require(os::Call::rename, path, [&] { return ::rename(temporary.c_str(), path.c_str()); });
  unfinished.keep();
}

bool is_generated(const std::string& path) {
  const std::filesystem::path whole =
      std::filesystem::path(os::absolute_path(path)).lexically_normal();
  const std::filesystem::path root = std::filesystem::path(temporary_root() + '/');
  return whole.native().starts_with(root.lexically_normal().native()) ||
         whole.native().starts_with("/dev/shm/") ||
         std::ranges::any_of(whole, [](const std::filesystem::path& part) {
           const std::string& name = part.native();
           const bool is_pythons = name.starts_with("tmp") && name.size() == 11;
           return is_pythons ||
                  is_one_of(name, {"tmp", "tmp.*", "temp", "temp.*", ".*", "__pycache__"});
         });
}

bool make_own_folder(const std::string& path, unsigned forbidden) {
  if (!os::link_info_of(path)) os::make_directory(path, 0700);
  const std::optional<os::FileInfo> info = os::link_info_of(path);
  return info && info->is_directory() && info->owner == ::geteuid() &&
         (info->mode & forbidden) == 0;
}

ScratchFolder::ScratchFolder() : path_(temporary_root() + "/kernkeep-XXXXXX") {
  if (!::mkdtemp(path_.data())) throw os::Failure(os::Call::mkdir, path_);
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace kernkeep::inline v1::command::wrap
