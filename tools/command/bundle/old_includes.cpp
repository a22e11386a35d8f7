#include "command/bundle/old_includes.hpp"

#include <filesystem>
#include <fstream>
#include <utility>

#include "command/cache/cache_report.hpp"
#include "jit/check.hpp"
#include "jit/old_objects.hpp"
#include "jit/source_names.hpp"
#include "os/directory.hpp"
#include "os/shared_object.hpp"
#include "resolve/reductions.hpp"
#include "store/directory.hpp"

namespace kernkeep::inline v1::command {
namespace {

namespace fs = std::filesystem;

void add_if_old(std::vector<Identity>& kernels, const store::Entry& entry) {
  auto kernel = decode_identity(entry.identity());
  if (!kernel || kernel->recipe.headers.empty() || resolve::is_reduction(kernel->recipe)) return;
  // Those of kernkeep-cc have no entries.
  if (!kernel->recipe.entries.empty() && jit::is_old_object(entry.payload())) {
    kernels.push_back(std::move(*kernel));
  }
}

class HeaderTree {
 public:
  HeaderTree() : top_(os::unique_path(fs::temp_directory_path().string(), "headers")), path_(top_) {
    if (!os::make_directory(top_, S_IRWXU))
      throw os::Failure(os::Call::create, top_.string(), EEXIST);
    for (int i = 0; i < jit::most_parent_steps; ++i) path_ /= "_";
  }
  HeaderTree(const HeaderTree&) = delete;
  HeaderTree& operator=(const HeaderTree&) = delete;
  ~HeaderTree() {
    std::error_code ignored;
    fs::remove_all(top_, ignored);
  }

  void write(const std::string& name, const std::string& text) const {
    fs::create_directories(path_);
    const fs::path file = (path_ / name).lexically_normal();
    fs::create_directories(file.parent_path());
    std::ofstream stream(file, std::ios::binary);
    if (!(stream << text << std::flush))
      throw Error(ErrorCode::io, "cannot write " + file.string());
  }

  const fs::path& path() const noexcept { return path_; }

 private:
  fs::path top_;
  fs::path path_;
};

}  // namespace

std::vector<Identity> old_kernels_in_bundle(const std::string& path) {
  std::vector<Identity> kernels;
  store::Bundle(path).open([&](const store::OpenBundle& bundle) {
    kernels.clear();
    for (const store::BundleIndex::Row& row : bundle.index().rows())
      add_if_old(kernels, bundle.read(row));
  });
  return kernels;
}

std::vector<Identity> old_kernels_in_cache(const std::string& root) {
  const Settings settings = CacheArguments{root}.settings_with_cache();
  std::vector<Identity> kernels;
  for (const store::StoredFile& file : store::survey(settings.cache_dir).entries) {
    if (!file.space.holds_kernels() || !file.space.is_current_format()) continue;
    const store::Directory directory(settings.cache_dir, file.space,
                                     store::Directory::use_of(settings));
    if (const auto entry = directory.inspect(file.file, file.key).entry)
      add_if_old(kernels, *entry);
  }
  return kernels;
}

Recipe with_includes_followed(Recipe old, resolve::IncludeRecords& records) {
  jit::check_recipe(old);  // No name leads out of the tree.
  const HeaderTree tree;
  for (const auto& [name, text] : std::exchange(old.headers, {})) tree.write(name, text);
  Settings settings = Settings::from_environment();
  settings.no_compile = true;  // The record is for the bundle alone.
  resolve::add_includes(old, {tree.path()}, std::make_shared<store::Tiers>(settings), &records);
  return old;
}

}  // namespace kernkeep::inline v1::command
