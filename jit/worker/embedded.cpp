#include "jit/worker/embedded.hpp"

#include <algorithm>

#include "cachekey/targets.hpp"

namespace kernkeep::inline v1::worker {

const EmbeddedFile* embedded_starting(std::string_view start) {
  for (const EmbeddedFiles files : all_files()) {
    const auto found = std::ranges::lower_bound(files, start, {}, &EmbeddedFile::path);
    if (found != files.end() && found->path.starts_with(start)) return &*found;
  }
  return nullptr;
}

const EmbeddedFile* embedded_at_or_under(std::string_view path) {
  const EmbeddedFile* const file = embedded_starting(path);
  return file && file->path == path ? file : embedded_starting(std::string(path) + '/');
}

std::optional<std::string_view> embedded_text(std::string_view path) {
  const EmbeddedFile* const file = embedded_at_or_under(path);
  if (!file || file->path != path) return std::nullopt;
  return file->text;
}

std::string system_root(Target target) {
  return std::string("/").append(info_of(target).architecture.triple);
}

bool has_system(Target target) { return embedded_at_or_under(system_root(target)) != nullptr; }

}  // namespace kernkeep::inline v1::worker
