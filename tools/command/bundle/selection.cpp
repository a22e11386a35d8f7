#include "command/bundle/selection.hpp"

#include <fmt/core.h>

#include "command/bundle/bundle_report.hpp"
#include "command/bundle/manifest.hpp"
#include "command/cache/cache_report.hpp"
#include "command/cli/file.hpp"
#include "command/cli/notation.hpp"
#include "reduce/codegen/kernel_entry.hpp"

namespace kernkeep::inline v1::command {
namespace {

class Selector {
 public:
  Selector(const std::set<Target>& targets, Target usual, const std::vector<std::string>& bundles)
      : targets_(&targets), usual_(usual), bundles_(&bundles) {}

  void add_file(const std::string& path) {
    if (path != "-") selection.files.insert(path);
    if (is_bundle_file(path)) {
      add_bundle(path);
      return;
    }
    const std::string name = InputFile::name(path);
    const std::string bytes =
        concerning(name, [&] { return InputFile(path).read_rest(largest_manifest); });
    const Manifest manifest =
        parse_manifest(bytes, name, std::filesystem::path(path).parent_path(), *bundles_);
    require_some(manifest.kernels.size(), name);
    for (const Manifest::Kernel& kernel : manifest.kernels) {
      add({kernel.recipe, usual_}, kernel.place);
    }
    selection.files.insert(manifest.files.begin(), manifest.files.end());
  }

  void add_cache(const std::string& root) {
    const store::Survey found = store::survey(CacheArguments{root}.settings_with_cache().cache_dir);
    fail_on(found.faults);
    std::size_t count = 0;
    for (const store::StoredFile& file : found.entries) {
      if (!file.space.holds_kernels() || !file.space.is_current_format()) continue;
      const auto kernel = resolve::read_kernel(file);
      if (!kernel) {
        throw Error(ErrorCode::io, shown(file.path) + " cannot be read; see `kernkeep verify`");
      }
      add_stored(kernel->identity, shown(root));
      ++count;
    }
    require_some(count, shown(root));
  }

  Selection selection;

 private:
  static void require_some(std::size_t kernels, const std::string& name) {
    if (kernels == 0) throw Error(ErrorCode::invalid_argument, name + " has no kernel");
  }

  void add_bundle(const std::string& path) {
    const BundleContents contents = read_bundle(path);
    contents.require_sound();
    require_some(contents.kernels.size(), shown(path));
    for (const BundleContents::Kernel& kernel : contents.kernels) {
      add_stored(kernel.identity, shown(path));
    }
  }

  /// Under another kernel ABI the same call may take other loop shapes, so all are made.
  void add_stored(const Identity& stored, const std::string& place) {
    const auto entry = engine::manifest_entry_of(stored.recipe);
    if (!entry) {
      add(stored, place);
      return;
    }
    for (const Manifest::Kernel& kernel : parse_manifest(std::string(*entry), place, {}).kernels) {
      add({kernel.recipe, stored.target}, place);
    }
  }

  void add(const Identity& identity, const std::string& place) {
    for (const Target target : targets_->empty() ? std::set{identity.target} : *targets_) {
      const Key key = Key::of(encode_identity(identity.recipe, target));
      if (seen_.insert(key).second) {
        selection.kernels.push_back({{identity.recipe, target}, key, place});
      }
    }
  }

  const std::set<Target>* targets_;
  Target usual_;
  const std::vector<std::string>* bundles_;
  std::set<Key> seen_;
};

}  // namespace

std::string WantedKernel::label() const {
  return fmt::format("{}: {} for {}", place, shown(recipe.name), name_of(target));
}

void declare_targets(Subcommand& command, std::vector<std::string>& texts) {
  command.values("--target", "LEVELS", texts, "Such as x86-64-v2,x86-64-v3,aarch64");
}

std::set<Target> parse_targets(const std::vector<std::string>& texts) {
  std::set<Target> targets;
  for (const std::string& name : parse_list(texts, "--target").items) {
    targets.insert(as_usage([&] { return parse_target(name); }));
  }
  return targets;
}

Selection select_kernels(const std::vector<std::string>& inputs,
                         const std::vector<std::string>& caches, const std::set<Target>& targets,
                         Target usual, const std::vector<std::string>& bundles) {
  Selector selector(targets, usual, bundles);
  for (const std::string& path : inputs) selector.add_file(path);
  for (const std::string& root : caches) selector.add_cache(root);
  return std::move(selector.selection);
}

}  // namespace kernkeep::inline v1::command
