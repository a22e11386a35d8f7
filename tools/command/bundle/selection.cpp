#include "command/bundle/selection.hpp"

#include <fmt/core.h>

#include "cachekey/text.hpp"
#include "command/bundle/manifest.hpp"
#include "command/cli/file.hpp"
#include "command/cli/notation.hpp"
#include "command/wrap/precompiling.hpp"
#include "resolve/manifest_entry.hpp"

namespace kernkeep::inline v1::command {
namespace {

class Selector {
 public:
  Selector(const std::set<Target>& targets, Target usual, const std::vector<std::string>& bundles)
      : targets_(&targets), usual_(usual), bundles_(&bundles) {}

  void add_file(const std::string& path) {
    if (path != "-") selection.files.insert(path);
    if (is_bundle_file(path)) {
      add_stored(items_in_bundle(path, /*with_entries=*/true), shown(path));
      return;
    }
    const std::string name = InputFile::name(path);
    const std::string bytes = read_whole(path, largest_manifest);
    const Manifest manifest =
        parse_manifest(bytes, name, std::filesystem::path(path).parent_path(), *bundles_);
    if (manifest.kernels.empty()) throw bad_input("{} has no kernel", name);
    for (const Manifest::Kernel& kernel : manifest.kernels) {
      add({kernel.recipe, usual_}, kernel.place);
    }
    selection.files.insert(manifest.files.begin(), manifest.files.end());
    add_records(manifest.include_records, name);
  }

  /// A run stores only the loop shapes that it took, and another release wrote other recipes. So a
  /// reduction is made anew from the manifest entry that it carries.
  void add_stored(std::vector<Item> items, const std::string& place) {
    if (items.empty()) throw bad_input("{} has no kernel", place);
    std::set<std::pair<std::string_view, Target>> expanded;
    resolve::IncludeRecords records;
    for (Item& item : items) {
      if (!item.kernel) {
        add_entry(std::move(item));
        continue;
      }
      const auto& [recipe, target] = *item.kernel;
      const std::optional<std::string_view> entry = resolve::carried_entry(recipe);
      if (!entry) {
        add(*item.kernel, place);
      } else if (expanded.emplace(*entry, target).second) {
        for (const Manifest::Kernel& kernel : parse_manifest(*entry, place, {}).kernels) {
          add({kernel.recipe, target}, place);
        }
      }
      if (item.is_old && wrap::may_have_old_includes(recipe)) {
        add({wrap::with_includes_followed(recipe, records), target}, place);
      }
    }
    add_records(records, place);
  }

  Selection selection;

 private:
  void add_records(const resolve::IncludeRecords& records, const std::string& place) {
    for (const auto& [identity, record] : records) {
      Item entry{*resolve::Stored::in_space(resolve::include_record_space(),
                                            resolve::include_record_name, identity, place)};
      entry.payload = record;
      add_entry(std::move(entry));
    }
  }

  void add_entry(Item entry) {
    if (seen_.insert(Key::of(entry.identity_in_bundle())).second) {
      selection.entries.push_back(std::move(entry));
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
  for (const std::string& root : caches) {
    selector.add_stored(items_in_cache(root, /*with_entries=*/true), shown(root));
  }
  return std::move(selector.selection);
}

}  // namespace kernkeep::inline v1::command
