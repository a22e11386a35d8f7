#include "jit/includes.hpp"

#include <fmt/core.h>

#include <deque>
#include <filesystem>
#include <optional>

#include "cachekey/spelling.hpp"
#include "jit/check.hpp"
#include "jit/include_lines.hpp"
#include "jit/standard_headers.hpp"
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

void mark_as_system_header(std::string& text) {
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  text.insert(text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0,
              "#pragma GCC system_header\n#line 1\n");
}

/// Lays the files of several directories over each other in the recipe's one tree of names, so that
/// no path of this machine enters the key.
class Collector {
 public:
  Collector(const Recipe& recipe, const jit::IncludeSearch& search) : recipe_(&recipe) {
    for (const auto& path : search.directories) directories_.emplace_back(path, Kind::user);
    for (const auto& path : search.system_directories)
      directories_.emplace_back(path, Kind::system);
    for (const auto& path : search.installed_directories) {
      directories_.emplace_back(path, Kind::installed);
    }
    scan({{}, search.source}, recipe.source);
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
  std::vector<jit::IncludedFile> files;

 private:
  enum class Kind : std::uint8_t { user, system, installed };

  /// A text's name in the recipe, and its file if it has one.
  struct Place {
    Path name;
    Path path;
    Kind kind = Kind::user;
  };

  static bool can_be_included(const Place& place) {
    const bool hidden =
        place.kind == Kind::installed && jit::is_standard_header(place.name.native());
    return !hidden && is_file(place.path);
  }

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
      const Place place{beside, from.path.parent_path() / include.name, from.kind};
      if (!from.path.empty() && can_be_included(place)) {
        add(place);
        return;
      }
    }
    if (!jit::is_header_name(name) || recipe_->headers.contains(name)) return;
    for (const auto& [directory, kind] : directories_) {
      const Place place{name, directory / include.name, kind};
      if (!can_be_included(place)) continue;
      if (include.quoted && beside != name) passed_over_.emplace_back(beside, place.path);
      add(place);
      return;
    }
  }

  void add(const Place& place) {
    const std::string& name = place.name.native();
    const Path& path = place.path;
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
    const bool is_system = place.kind != Kind::user;
    files.emplace_back(name, path, is_system);
    std::string& text = headers[name] = read(path);
    scan(place, text);
    if (is_system) mark_as_system_header(text);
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
  std::vector<std::pair<Path, Kind>> directories_;
  std::deque<std::pair<Place, jit::Include>> pending_;
  std::vector<std::pair<Place, std::size_t>> computing_;  // With how many macros each has tried.
  std::vector<jit::Include> macros_;
  std::map<std::string, Path> paths_;
  std::map<Path, std::string> names_;
  // Names that the compiler will try before the one that is meant, and the file that is meant.
  std::vector<std::pair<std::string, Path>> passed_over_;
  std::uint64_t bytes_ = 0;
};

/// Runs `work`, and makes any failure of the file system an Error.
template <class Work>
auto reading_headers(const Recipe& recipe, const Work& work) {
  try {
    return work();
  } catch (const Error&) {
    throw;
  } catch (const std::runtime_error& failure) {
    throw Error(ErrorCode::io, "cannot read the headers of " + quote(recipe.name),
                {failure.what()});
  }
}

}  // namespace

std::vector<jit::IncludedFile> jit::collect_includes(Recipe& recipe, const IncludeSearch& search) {
  return reading_headers(recipe, [&] {
    Collector collector(recipe, search);
    collector.run();
    recipe.headers.merge(collector.headers);
    return std::move(collector.files);
  });
}

std::vector<std::string> add_includes(Recipe& recipe, const std::vector<std::string>& directories) {
  const os::DefaultFloatingPoint environment;
  if (directories.empty()) return {};
  for (const std::string& directory : directories) {
    const auto info = reading_headers(recipe, [&] { return os::info_of(directory); });
    if (info && info->is_directory()) continue;
    throw Error(ErrorCode::io, fmt::format("the include directory {} {}", quote(directory),
                                           info ? "is not a directory" : "does not exist"));
  }
  std::vector<std::string> paths;
  for (jit::IncludedFile& file : jit::collect_includes(recipe, {.directories = directories})) {
    paths.push_back(std::move(file.path));
  }
  return paths;
}

}  // namespace kernkeep::inline v1
