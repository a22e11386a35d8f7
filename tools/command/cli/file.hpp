#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

// The files that the user names. Every failure throws an Error, to which the caller adds the name.
namespace kernkeep::inline v1::command {

struct CloseStream {
  void operator()(std::FILE* stream) const noexcept;
};
using Stream = std::unique_ptr<std::FILE, CloseStream>;

/// A file, a pipe or, for "-", standard input. It is never mapped, because a mapped file that
/// another NFS client replaces kills the process with SIGBUS.
class InputFile {
 public:
  explicit InputFile(const std::string& path);
  explicit InputFile(Stream stream) noexcept : stream_(std::move(stream)) {}

  /// How messages name the input at `path`.
  static std::string name(std::string_view path);

  /// Fills `buffer`, and returns less than `size` only at the end of the file.
  std::size_t read(void* buffer, std::size_t size);
  std::string read(std::size_t size);
  /// All that is left, which must be at most `most` bytes, a whole number of MiB.
  std::string read_rest(std::size_t most);
  /// The bytes still to come, where that can be known without reading them.
  std::optional<std::uint64_t> remaining() const;

 private:
  Stream stream_;
};

/// A file that changes all at once or not at all: the bytes go to a temporary file beside it, which
/// is removed on failure and on a fatal signal. A symbolic link is followed. A pipe, a device or an
/// open descriptor such as "-" or /dev/stdout is written directly. For the main thread only.
class OutputFile {
 public:
  explicit OutputFile(const std::string& path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  /// How messages name the output at `path`.
  static std::string name(std::string_view path);

  /// The file that `commit` replaces, or empty if the bytes are written directly.
  const std::string& destination() const noexcept { return destination_; }

  void write(std::string_view bytes);
  /// Gets the bytes to the disk, which is when a full one may first say so.
  void finish();
  /// Puts the finished file in place.
  void commit();

 private:
  class Temporary;

  void open_temporary();

  std::string destination_;
  std::unique_ptr<Temporary> temporary_;
  Stream stream_;
};

/// An OutputFile that is written in one piece. Its errors have its name.
class WholeOutput {
 public:
  explicit WholeOutput(const std::string& path);

  const std::string& destination() const noexcept { return file_->destination(); }
  void commit(std::string_view bytes);

 private:
  std::string name_;
  std::optional<OutputFile> file_;
};

/// `InputFile::read_rest`, whose errors have the file's name.
std::string read_whole(const std::string& path, std::size_t most);

/// `text` however an editor saved it: with no byte-order mark, and with "\n" for each line end.
std::string plain_text(std::string_view text);

/// Writes to standard output, and flushes it.
void print(std::string_view text);

}  // namespace kernkeep::inline v1::command
