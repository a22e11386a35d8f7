#include "jit/worker/embedded.hpp"

#include <algorithm>

#include "cachekey/targets.hpp"

namespace kernkeep::inline v1::worker {

const EmbeddedFile* embedded_at_or_under(std::string_view path) {
  const std::string directory = std::string(path) + '/';
  for (const auto files :
       {kernel_files(), kernel_prelude_files(), system_prelude_files(), system_files()}) {
    auto found = std::ranges::lower_bound(files, path, {}, &EmbeddedFile::path);
    if (found != files.end() && found->path == path) return &*found;
    found = std::ranges::lower_bound(files, std::string_view(directory), {}, &EmbeddedFile::path);
    if (found != files.end() && found->path.starts_with(directory)) return &*found;
  }
  return nullptr;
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
