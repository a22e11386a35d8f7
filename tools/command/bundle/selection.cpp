#include "command/bundle/selection.hpp"

#include <fmt/core.h>

#include "command/bundle/bundle_report.hpp"
#include "command/bundle/manifest.hpp"
#include "command/bundle/old_includes.hpp"
#include "command/bundle/stored.hpp"
#include "command/cli/file.hpp"
#include "command/cli/notation.hpp"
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
      const std::vector<Identity> kernels = kernels_in_bundle(path);
      add_stored(kernels, entries_in_bundle(path), shown(path));
      add_with_includes_followed(old_kernels_in_bundle(path), shown(path));
      return;
    }
    const std::string name = InputFile::name(path);
    const std::string bytes =
        concerning(name, [&] { return InputFile(path).read_rest(largest_manifest); });
    const Manifest manifest =
        parse_manifest(bytes, name, std::filesystem::path(path).parent_path(), *bundles_);
    if (manifest.kernels.empty()) throw Error(ErrorCode::invalid_argument, name + " has no kernel");
    for (const Manifest::Kernel& kernel : manifest.kernels) {
      add({kernel.recipe, usual_}, kernel.place);
    }
    selection.files.insert(manifest.files.begin(), manifest.files.end());
    add_records(manifest.include_records, name);
  }

  /// A run stores only the loop shapes that it took, and another release wrote other recipes. So a
  /// reduction is made anew from the manifest entry that it carries.
  void add_stored(const std::vector<Identity>& kernels, std::vector<CarriedEntry> entries,
                  const std::string& place) {
    if (kernels.empty() && entries.empty()) {
      throw Error(ErrorCode::invalid_argument, place + " has no kernel");
    }
    for (CarriedEntry& entry : entries) {
      if (seen_.insert(Key::of(entry.encode())).second)
        selection.entries.push_back(std::move(entry));
    }
    std::set<std::pair<std::string_view, Target>> expanded;
    for (const Identity& stored : kernels) {
      const std::optional<std::string_view> entry = resolve::carried_entry(stored.recipe);
      if (!entry) {
        add(stored, place);
      } else if (expanded.emplace(*entry, stored.target).second) {
        for (const Manifest::Kernel& kernel : parse_manifest(*entry, place, {}).kernels) {
          add({kernel.recipe, stored.target}, place);
        }
      }
    }
  }

  /// The same call of `add_includes` now writes another recipe than it did for these kernels.
  void add_with_includes_followed(const std::vector<Identity>& kernels, const std::string& place) {
    resolve::IncludeRecords records;
    for (const Identity& old : kernels) {
      add({with_includes_followed(old.recipe, records), old.target}, place);
    }
    add_records(records, place);
  }

  Selection selection;

 private:
  void add_records(const resolve::IncludeRecords& records, const std::string& place) {
    for (const auto& [identity, record] : records) {
      CarriedEntry entry{
          {{resolve::include_record_space(), identity}, resolve::include_record_name, place},
          record};
      if (seen_.insert(Key::of(entry.encode())).second)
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
    const std::vector<Identity> kernels = kernels_in_cache(root);
    selector.add_stored(kernels, entries_in_cache(root), shown(root));
    selector.add_with_includes_followed(old_kernels_in_cache(root), shown(root));
  }
  return std::move(selector.selection);
}

}  // namespace kernkeep::inline v1::command
