#include <fmt/core.h>

#include <deque>
#include <filesystem>
#include <optional>

#include "cachekey/spelling.hpp"
#include "jit/check.hpp"
#include "jit/include_lines.hpp"
#include "kernkeep/recipe.hpp"
#include "os/directory.hpp"
#include "os/floating_point.hpp"

namespace kernkeep::inline v1 {
namespace {

using Path = std::filesystem::path;

bool is_file(const Path& path) {
  std::error_code error;
  const bool regular = std::filesystem::is_regular_file(path, error);
  if (error == std::errc::permission_denied)
    throw os::Failure(os::Call::stat, path.string(), EACCES);
  return regular;
}

/// Lays the files of several directories over each other in the recipe's one tree of names, so that
/// no path of this machine enters the key.
class Collector {
 public:
  Collector(const Recipe& recipe, const std::vector<std::string>& directories)
      : recipe_(&recipe), directories_(&directories) {
    scan({}, recipe.source);
    for (const auto& [name, text] : recipe.headers) scan({name, {}}, text);
    for (const auto& [name, value] : recipe.defines) scan({}, "#define NAME " + value);
  }

  void run() {
    while (!pending_.empty() || expand_macros()) {
      const auto [from, include] = std::move(pending_.front());
      pending_.pop_front();
      follow(from, include);
    }
    for (const auto& [name, path] : passed_over_) {
      if (paths_.contains(name)) require_same(name, path);
    }
  }

  std::map<std::string, std::string> headers;
  std::vector<std::string> files;

 private:
  /// A text's name in the recipe, and its file if it has one.
  struct Place {
    Path name;
    Path path;
  };

  void scan(const Place& place, std::string_view text) {
    jit::IncludeLines lines = jit::scan_includes(text);
    for (jit::Include& include : lines.direct) pending_.emplace_back(place, std::move(include));
    if (lines.computed) computing_.emplace_back(place, 0);
    macros_.insert(macros_.end(), lines.defined.begin(), lines.defined.end());
  }

  /// Any text that includes a macro may include the value of any macro. True if that adds work.
  bool expand_macros() {
    for (auto& [place, tried] : computing_) {
      for (; tried < macros_.size(); ++tried) pending_.emplace_back(place, macros_[tried]);
    }
    return !pending_.empty();
  }

  /// Looks where a compiler would: for a quoted name beside the includer, and then in order.
  void follow(const Place& from, const jit::Include& include) {
    const std::string name = Path(include.name).lexically_normal();
    const std::string beside = (from.name.parent_path() / name).lexically_normal();
    if (include.quoted && jit::is_header_name(beside)) {
      if (recipe_->headers.contains(beside)) return;
      const Path path = from.path.parent_path() / include.name;
      if (!from.path.empty() && is_file(path)) {
        add(beside, path);
        return;
      }
    }
    if (!jit::is_header_name(name) || recipe_->headers.contains(name)) return;
    for (const Path directory : *directories_) {
      const Path path = directory / include.name;
      if (!is_file(path)) continue;
      if (include.quoted && beside != name) passed_over_.emplace_back(beside, path);
      add(name, path);
      return;
    }
  }

  void add(const std::string& name, const Path& path) {
    if (!paths_.emplace(name, path).second) {
      require_same(name, path);
      return;
    }
    // A file that has two names must still be one file to `#pragma once`.
    const auto [first, is_new] = names_.emplace(std::filesystem::canonical(path), name);
    if (!is_new) {
      headers[name] = fmt::format("#include <{}>\n", first->second);
      return;
    }
    files.push_back(path);
    scan({name, path}, headers[name] = read(path));
  }

  std::string read(const Path& path) {
    const auto file = os::File::open(path);
    if (!file) throw os::Failure(os::Call::open, path.string(), ENOENT);
    const std::uint64_t size = file->info().size;
    bytes_ += size;
    if (bytes_ > jit::largest_recipe || paths_.size() > jit::most_headers) {
      throw Error(
          ErrorCode::invalid_argument,
          fmt::format("with {}, the recipe {} has over {} MiB or {} headers", quote(path.string()),
                      quote(recipe_->name), jit::largest_recipe >> 20, jit::most_headers));
    }
    return file->read(0, size);
  }

  void require_same(const std::string& name, const Path& path) const {
    const Path& known = paths_.at(name);
    if (std::filesystem::equivalent(known, path)) return;
    throw Error(ErrorCode::invalid_argument,
                fmt::format("the header name {} would stand for both {} and {}; include one of "
                            "them by a longer name, from the directory above it",
                            quote(name), quote(known.string()), quote(path.string())));
  }

  const Recipe* recipe_;
  const std::vector<std::string>* directories_;
  std::deque<std::pair<Place, jit::Include>> pending_;
  std::vector<std::pair<Place, std::size_t>> computing_;  // With how many macros each has tried.
  std::vector<jit::Include> macros_;
  std::map<std::string, Path> paths_;
  std::map<Path, std::string> names_;
  // Names that the compiler will try before the one that is meant, and the file that is meant.
  std::vector<std::pair<std::string, Path>> passed_over_;
  std::uint64_t bytes_ = 0;
};

}  // namespace

std::vector<std::string> add_includes(Recipe& recipe, const std::vector<std::string>& directories) {
  const os::DefaultFloatingPoint environment;
  if (directories.empty()) return {};
  try {
    for (const std::string& directory : directories) {
      const auto info = os::info_of(directory);
      if (info && info->is_directory()) continue;
      throw Error(ErrorCode::io, fmt::format("the include directory {} {}", quote(directory),
                                             info ? "is not a directory" : "does not exist"));
    }
    Collector collector(recipe, directories);
    collector.run();
    recipe.headers.merge(collector.headers);
    return std::move(collector.files);
  } catch (const Error&) {
    throw;
  } catch (const std::runtime_error& failure) {
    throw Error(ErrorCode::io, "cannot read the headers of " + quote(recipe.name),
                {failure.what()});
  }
}

}  // namespace kernkeep::inline v1
