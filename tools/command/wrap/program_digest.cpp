#include "command/wrap/program_digest.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <ctime>

#include "cachekey/spelling.hpp"
#include "command/wrap/child.hpp"
#include "command/wrap/elf.hpp"
#include "command/wrap/files.hpp"
#include "os/directory.hpp"
#include "os/host.hpp"

namespace kernkeep::inline v1::command::wrap {
namespace {

/// A file that changed this recently might change again and keep its times.
constexpr std::time_t settling_seconds = 2;
/// Programs share this many files, which bounds the folder.
constexpr unsigned memo_slots = 1024;
constexpr std::size_t piece_size = 1 << 18;

/// What changes when any of `files`, or the loader's choice of libraries, does. Nothing if that
/// cannot be relied on yet.
std::optional<Key> fingerprint(Words files) {
  const std::string folders = os::variable("LD_LIBRARY_PATH");
  std::string text = folders + '\n' + os::variable("LD_PRELOAD");
  files = joined(joined(std::move(files), pieces_of(folders, ':')), {"/etc/ld.so.cache"});
  for (const std::string& file : files) {
    struct stat status{};
    if (::stat(file.c_str(), &status) != 0) status = {};
    if (status.st_ctime + settling_seconds > std::time(nullptr)) return std::nullopt;
    text += fmt::format("\n{} {} {} {} {}.{}", file, status.st_dev, status.st_ino, status.st_size,
                        status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
  }
  return Key::of(text);
}

/// Empty unless the folder is ours alone. It is not under TMPDIR, which tools set anew for each
/// run.
std::string memo_path(const std::string& program) {
  const std::string folder = fmt::format("/tmp/kernkeep-programs-{}", ::geteuid());
  bool is_ours = false;
  os::best_effort([&] { is_ours = make_own_folder(folder, 077); });
  return is_ours ? fmt::format("{}/{}", folder, Key::of(program).low % memo_slots) : "";
}

/// A memo's lines are the digest, the fingerprint, the program and its libraries.
std::optional<Key> recall(const std::string& memo, const std::string& program) {
  const Words lines = pieces_of(read_file(memo).value_or(""), '\n');
  if (lines.size() < 3 || lines[2] != program) return std::nullopt;
  const auto now = fingerprint({lines.begin() + 2, lines.end()});
  return now && now->hex() == lines[1] ? Key::from_hex(lines[0]) : std::nullopt;
}

/// Asks the loader, as `ldd` does.
Words libraries_of(const std::string& program) {
  if (!has_interpreter(os::File::open(program).value().read(0, 4096))) return {};
  Words libraries;
  const Finished listing = run_child({program}, {"LD_TRACE_LOADED_OBJECTS=1"});
  for (const std::string& line : pieces_of(listing.output, '\n')) {
    const std::size_t arrow = line.find(" => /");
    if (arrow == std::string::npos) continue;
    const std::string path = line.substr(arrow + 4, line.rfind(" (") - arrow - 4);
    if (!is_one_of(file_name(path), {"libc.so*", "libm.so*", "libdl.so*", "libpthread.so*",
                                     "librt.so*", "ld-linux*"})) {
      libraries.push_back(path);
    }
  }
  return libraries;
}

Key digest_of_files(const Words& files) {
  // The built-in compiler has an identity, which is the same for each build of its sources.
  if (file_name(files.front()) == "kernkeep-jit") {
    const Finished worker = run_child({files.front(), "--toolchain"});
    if (worker.status == 0) return Key::of(worker.output);
  }
  std::string digests;
  for (const std::string& path : files) {
    const os::File file = os::File::open(path).value();
    for (std::uint64_t offset = 0, size = file.info().size; offset < size; offset += piece_size) {
      digests += Key::of(file.read(offset, piece_size)).hex();
    }
  }
  return Key::of(digests);
}

}  // namespace

std::optional<Key> digest_of_program(const std::string& path) {
  const std::string program = os::absolute_path(path);
  const std::string memo = memo_path(program);
  std::optional<Key> digest = recall(memo, program);
  if (digest) return digest;
  os::best_effort([&] {
    const Words files = joined({program}, libraries_of(program));
    const std::optional<Key> before = fingerprint(files);
    digest = digest_of_files(files);
    if (!before || memo.empty()) return;
    std::string text = digest->hex() + '\n' + before->hex() + '\n';
    for (const std::string& file : files) text += file + '\n';
    replace_file(memo, text);
  });
  return digest;
}

}  // namespace kernkeep::inline v1::command::wrap
