#include "command/cli/file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <system_error>

#include "cachekey/text.hpp"
#include "command/cli/failure.hpp"

namespace kernkeep::inline v1::command {
namespace {

namespace fs = std::filesystem;

constexpr int most_links = 40;  // As in Linux.

Stream stream_of(int descriptor, const char* mode) {
  if (descriptor < 0) throw system_failure("open");
  Stream stream(::fdopen(descriptor, mode));
  if (!stream) {
    const Error failure = system_failure("open");
    ::close(descriptor);
    throw Error(failure);
  }
  return stream;
}

int duplicate(int descriptor) { return ::fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1); }

/// Where a path leads: to a file, which need not exist yet, or to one of our open descriptors.
struct Destination {
  fs::path file;
  std::optional<int> descriptor;
};

/// Follows links by hand. The last may dangle; and /dev/stdout must not lead on to the file behind
/// it, which the shell may have opened for appending.
Destination follow(fs::path path) {
  if (path == "-") return {.descriptor = STDOUT_FILENO};
  std::error_code error;
  const fs::path descriptors = fs::canonical("/proc/self/fd", error);
  for (int links = 0; links <= most_links; ++links) {
    const fs::path folder = fs::canonical(path.has_parent_path() ? path.parent_path() : ".", error);
    if (error) throw Error(ErrorCode::io, "cannot create: " + error.message());
    const std::string name = path.filename();
    if (folder == descriptors) return {.descriptor = number_in<int>(name).value_or(-1)};
    const fs::path target = fs::read_symlink(folder / name, error);
    if (error) return {.file = folder / name};
    path = folder / target;
  }
  errno = ELOOP;
  throw system_failure("create");
}

mode_t current_umask() {
  const mode_t mask = ::umask(0);
  ::umask(mask);
  return mask;
}

}  // namespace

void CloseStream::operator()(std::FILE* stream) const noexcept { std::fclose(stream); }

InputFile::InputFile(const std::string& path)
    : stream_(stream_of(
          path == "-" ? duplicate(STDIN_FILENO) : ::open(path.c_str(), O_RDONLY | O_CLOEXEC),
          "r")) {
  // A pipe holds 64 KiB unless asked for more, and each refill is two context switches.
  ::fcntl(::fileno(stream_.get()), F_SETPIPE_SZ, 1 << 20);
}

std::string InputFile::name(std::string_view path) {
  return path == "-" ? "standard input" : shown(path);
}

std::size_t InputFile::read(void* buffer, std::size_t size) {
  const std::size_t count = std::fread(buffer, 1, size, stream_.get());
  if (std::ferror(stream_.get()) != 0) throw system_failure("read");
  return count;
}

std::string InputFile::read(std::size_t size) {
  std::string bytes(size, '\0');
  bytes.resize(read(bytes.data(), size));
  return bytes;
}

std::string InputFile::read_rest(std::size_t most) {
  std::string bytes;
  while (bytes.size() <= most) {
    const std::string more = read(1 << 16);
    if (more.empty()) return bytes;
    bytes += more;
  }
  throw Error(ErrorCode::io, "it is over the limit of " + std::to_string(most >> 20) + " MiB");
}

std::optional<std::uint64_t> InputFile::remaining() const {
  struct stat status{};
  if (::fstat(::fileno(stream_.get()), &status) != 0 || !S_ISREG(status.st_mode)) return {};
  return std::max<off_t>(status.st_size - ::ftello(stream_.get()), 0);
}

/// A file that goes with the object, or with the process if a signal ends it first.
class OutputFile::Temporary {
 public:
  explicit Temporary(const fs::path& folder)
      : path_(folder / ".kernkeep-XXXXXX"), descriptor_(::mkostemp(path_.data(), O_CLOEXEC)) {
    if (descriptor_ < 0) throw system_failure("create a file in " + shown(folder.native()));
    next_ = all.load();
    all = this;
    for (const int number : {SIGHUP, SIGINT, SIGPIPE, SIGTERM}) {
      if (std::signal(number, remove_all_and_die) == SIG_IGN) std::signal(number, SIG_IGN);
    }
  }
  Temporary(const Temporary&) = delete;
  Temporary& operator=(const Temporary&) = delete;
  ~Temporary() {
    if (!renamed_) ::unlink(path_.c_str());
    std::atomic<Temporary*>* link = &all;
    while (*link != this) link = &link->load()->next_;
    *link = next_.load();
  }

  /// The caller closes it.
  int descriptor() const noexcept { return descriptor_; }

  void rename(const std::string& destination) {
    if (::rename(path_.c_str(), destination.c_str()) != 0) throw system_failure("replace");
    renamed_ = true;
  }

 private:
  static void remove_all_and_die(int number) {
    for (const Temporary* file = all; file; file = file->next_) ::unlink(file->path_.c_str());
    std::signal(number, SIG_DFL);
    std::raise(number);
  }

  static inline std::atomic<Temporary*> all;

  std::string path_;
  int descriptor_;
  bool renamed_ = false;
  std::atomic<Temporary*> next_;
};

OutputFile::OutputFile(const std::string& path) {
  const auto [file, descriptor] = follow(path);
  struct stat status{};
  if (descriptor) {
    stream_ = stream_of(duplicate(*descriptor), "w");
  } else if (::stat(file.c_str(), &status) == 0 && !S_ISREG(status.st_mode)) {
    stream_ = stream_of(::open(file.c_str(), O_WRONLY | O_CLOEXEC | O_NOCTTY), "w");
  } else {
    destination_ = file;
    open_temporary();
  }
  if (::isatty(::fileno(stream_.get())) != 0) {
    throw io_error("will not write binary data to a terminal");
  }
}

OutputFile::~OutputFile() = default;

void OutputFile::open_temporary() {
  // Renaming needs no permission on the file, but one that is read-only is meant to stay.
  if (::access(destination_.c_str(), W_OK) != 0 && errno != ENOENT) throw system_failure("write");
  temporary_ = std::make_unique<Temporary>(fs::path(destination_).parent_path());
  const int descriptor = temporary_->descriptor();
  stream_ = stream_of(descriptor, "w");

  // As far as the file system allows, the result is as if the file had been written in place.
  mode_t mode = 0666 & ~current_umask();
  if (struct stat old{}; ::stat(destination_.c_str(), &old) == 0) {
    mode = old.st_mode & 0777;
    const bool same_group = ::fchown(descriptor, old.st_uid, old.st_gid) == 0 ||
                            ::fchown(descriptor, static_cast<uid_t>(-1), old.st_gid) == 0;
    if (!same_group) mode &= ~mode_t{S_IRWXG};
  }
  ::fchmod(descriptor, mode);
}

std::string OutputFile::name(std::string_view path) {
  return path == "-" ? "standard output" : shown(path);
}

void OutputFile::write(std::string_view bytes) {
  if (!bytes.empty() && std::fwrite(bytes.data(), bytes.size(), 1, stream_.get()) != 1) {
    throw system_failure("write");
  }
}

void OutputFile::finish() {
  if (std::fflush(stream_.get()) != 0) throw system_failure("write");
  if (temporary_ && ::fsync(temporary_->descriptor()) != 0 && errno != EINVAL) {
    throw system_failure("write");
  }
  if (std::fclose(stream_.release()) != 0) throw system_failure("write");
}

void OutputFile::commit() {
  if (temporary_) temporary_->rename(destination_);
}

WholeOutput::WholeOutput(const std::string& path) : name_(OutputFile::name(path)) {
  concerning(name_, [&] { file_.emplace(path); });
}

void WholeOutput::commit(std::string_view bytes) {
  concerning(name_, [&] {
    file_->write(bytes);
    file_->finish();
    file_->commit();
  });
}

std::string read_whole(const std::string& path, std::size_t most) {
  return concerning(InputFile::name(path), [&] { return InputFile(path).read_rest(most); });
}

std::string plain_text(std::string_view text) {
  if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
  std::string plain;
  for (; !text.empty(); text.remove_prefix(1)) {
    if (!text.starts_with("\r\n")) plain += text.front() == '\r' ? '\n' : text.front();
  }
  return plain;
}

void print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw about(OutputFile::name("-"), system_failure("write"));
  }
}

}  // namespace kernkeep::inline v1::command
