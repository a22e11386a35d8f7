#include "os/file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <memory>
#include <utility>

#include "os/signals.hpp"

namespace kernkeep::inline v1::os {

FileInfo FileInfo::from(const struct stat& status) noexcept {
  // Just after an exclusive create, an NFS server keeps the request's verifier in the seconds of
  // the modification time, which would make a new claim look decades old.
  const bool maybe_verifier = status.st_size == 0 && status.st_mtim.tv_nsec == 0;
  const timespec& stamp = maybe_verifier ? status.st_ctim : status.st_mtim;
  // A file can carry any date, but the clock's nanoseconds reach only to the year 2262.
  const std::chrono::seconds seconds(std::clamp<time_t>(stamp.tv_sec, 0, 9'000'000'000));
  return {static_cast<std::uint64_t>(status.st_size), status.st_mode, status.st_uid, status.st_gid,
          WallClock::time_point(std::chrono::duration_cast<WallClock::duration>(
              seconds + std::chrono::nanoseconds(stamp.tv_nsec)))};
}

File::File(Descriptor descriptor, std::string path) noexcept
    : descriptor_(std::move(descriptor)), path_(std::move(path)) {}

std::optional<File> File::open_with(Call call, std::string path, int flags, mode_t mode) {
  Descriptor descriptor;
  const long result = attempt(call, path, [&] {
    descriptor = Descriptor::above_standard_streams(
        ::open(path.c_str(), flags | O_CLOEXEC | O_NOCTTY, mode));
    return descriptor.get();
  });
  if (result >= 0) return File(std::move(descriptor), std::move(path));
  const bool absent = (flags & O_CREAT) == 0 && (errno == ENOENT || errno == ENOTDIR);
  const bool taken = (flags & O_EXCL) != 0 && errno == EEXIST;
  if (absent || taken) return std::nullopt;
  throw Failure(call, path);
}

std::optional<File> File::open(std::string path) {
  return open_with(Call::open, std::move(path), O_RDONLY | O_NONBLOCK, 0);
}

std::optional<File> File::open_to_update(std::string path) {
  return open_with(Call::open, std::move(path), O_RDWR | O_NONBLOCK | O_NOFOLLOW, 0);
}

File File::open_to_append(std::string path, mode_t mode) {
  // In a sticky directory, Linux refuses O_CREAT on another user's file (fs.protected_regular).
  if (auto file = open_existing_to_append(path)) return std::move(*file);
  return *open_with(Call::open, std::move(path), O_WRONLY | O_APPEND | O_CREAT, mode);
}

std::optional<File> File::open_existing_to_append(std::string path) {
  return open_with(Call::open, std::move(path), O_WRONLY | O_APPEND, 0);
}

std::optional<File> File::create(std::string path, mode_t mode) {
  return open_with(Call::create, std::move(path), O_WRONLY | O_CREAT | O_EXCL, mode);
}

FileInfo File::info() const {
  struct stat status{};
  require(Call::stat, path_, [&] { return ::fstat(descriptor_.get(), &status); });
  return FileInfo::from(status);
}

FileSystem File::file_system() const {
  struct statfs status{};
  require(Call::statfs, path_, [&] { return ::fstatfs(descriptor_.get(), &status); });
  return FileSystem::of_type(static_cast<std::uint32_t>(status.f_type));
}

std::string File::read(std::uint64_t offset, std::size_t count) const {
  std::string bytes(count, '\0');
  std::size_t done = 0;
  while (done < count) {
    const long got = require(Call::read, path_, [&](const Injection& injection) {
      const std::size_t wanted = count - done;
      const ssize_t result =
          ::pread(descriptor_.get(), bytes.data() + done, std::min(wanted, injection.most_bytes),
                  static_cast<off_t>(offset + done));
      return injection.zero_fill ? static_cast<ssize_t>(wanted) : result;
    });
    if (got == 0) break;
    done += static_cast<std::size_t>(got);
  }
  bytes.resize(done);
  return bytes;
}

std::string File::copy_mapped(std::uint64_t offset, std::size_t count) const {
  const std::size_t skipped = offset % static_cast<std::size_t>(::sysconf(_SC_PAGESIZE));
  const std::size_t length = skipped + count;
  const auto unmap = [length](char* start) { ::munmap(start, length); };
  std::unique_ptr<char, decltype(unmap)> mapping(nullptr, unmap);
  require(Call::map, path_, [&] {
    void* start = ::mmap(nullptr, length, PROT_READ, MAP_PRIVATE | MAP_POPULATE, descriptor_.get(),
                         static_cast<off_t>(offset - skipped));
    if (start == MAP_FAILED) return -1;
    mapping.reset(static_cast<char*>(start));
    return 0;
  });
  return {mapping.get() + skipped, count};
}

void File::drop_cached_pages() const noexcept {
  ::posix_fadvise(descriptor_.get(), 0, 0, POSIX_FADV_DONTNEED);
}

void File::write(std::string_view bytes) const { write_all(descriptor_.get(), path_, bytes); }

void File::sync() const {
  const long result = attempt(Call::sync, path_, [&] { return ::fsync(descriptor_.get()); });
  // Some FUSE file systems have no fsync. They still report a failed write from close.
  if (result < 0 && errno != EINVAL && errno != ENOSYS) throw Failure(Call::sync, path_);
}

void File::set_mode(mode_t mode) const {
  require(Call::chmod, path_, [&] { return ::fchmod(descriptor_.get(), mode); });
}

void File::set_group(gid_t group) const {
  require(Call::chown, path_,
          [&] { return ::fchown(descriptor_.get(), static_cast<uid_t>(-1), group); });
}

void File::touch() const {
  require(Call::touch, path_, [&] { return ::futimens(descriptor_.get(), nullptr); });
}

void File::close() {
  // Linux frees the descriptor even when close fails, so it is never tried twice.
  const int injected = intercept(Call::close, path_).error;
  if (::close(descriptor_.release()) != 0) throw Failure(Call::close, path_);
  if (injected != 0) throw Failure(Call::close, path_, injected);
}

void write_all(int descriptor, std::string_view name, std::string_view bytes) {
  const QuietWrite quiet;
  while (!bytes.empty()) {
    const long written = attempt(Call::write, name, [&](const Injection& injection) {
      return ::write(descriptor, bytes.data(), std::min(bytes.size(), injection.most_bytes));
    });
    if (written <= 0) {
      const int error = written == 0 ? ENOSPC : errno;
      quiet.failed_with(error);
      throw Failure(Call::write, name, error);
    }
    bytes.remove_prefix(static_cast<std::size_t>(written));
  }
}

}  // namespace kernkeep::inline v1::os
