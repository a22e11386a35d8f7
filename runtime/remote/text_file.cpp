#include "remote/text_file.hpp"

#include <algorithm>
#include <array>

#include "cachekey/text.hpp"
#include "os/call.hpp"
#include "os/descriptor.hpp"
#include "os/host.hpp"

namespace kernkeep::inline v1::remote {
namespace {

constexpr std::size_t largest_text_file = std::size_t{16} << 20;

}  // namespace

std::string from_home(std::string_view path) {
  return path.starts_with("~/") ? os::variable("HOME").append(path.substr(1)) : std::string(path);
}

std::vector<std::string> lines_of(std::string_view text) {
  constexpr std::string_view mark = "\xEF\xBB\xBF";
  std::string plain;
  for (std::size_t i = 0; i < text.size(); ++i) {
    // Files that were joined with `cat` have a mark at the start of each.
    if (text.substr(i).starts_with(mark)) {
      i += mark.size() - 1;
    } else if (!text.substr(i).starts_with("\r\n")) {
      plain += text[i] == '\r' ? '\n' : text[i];
    }
  }
  return pieces_of(plain, '\n');
}

std::optional<std::string> read_text(const std::string& path, std::string_view what) {
  const os::Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file && (errno == ENOENT || errno == ENOTDIR)) return std::nullopt;
  std::string text;
  for (std::array<char, 4096> buffer{}; text.size() <= largest_text_file;) {
    const ssize_t count = file ? ::read(file.get(), buffer.data(), buffer.size()) : -1;
    if (count < 0) throw bad_input("{} cannot be read: {}", what, os::error_text(errno));
    if (count == 0) return text;
    text.append(buffer.data(), static_cast<std::size_t>(count));
    if (std::count(buffer.begin(), buffer.begin() + count, '\0') != 0) {
      throw bad_input("{} is not UTF-8 text; if it is UTF-16, save it again as UTF-8", what);
    }
  }
  throw bad_input("{} is larger than 16 MiB", what);
}

}  // namespace kernkeep::inline v1::remote
