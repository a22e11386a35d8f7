#include "command/bundle/stored.hpp"

#include "command/bundle/bundle_report.hpp"
#include "command/cache/cache_report.hpp"
#include "command/cli/failure.hpp"
#include "command/reduce/reducer_probe.hpp"
#include "os/log.hpp"
#include "store/directory.hpp"

namespace kernkeep::inline v1::command {
namespace {

std::vector<Identity> without_probes(std::vector<Identity> kernels) {
  std::erase_if(kernels, [](const Identity& kernel) { return is_probe(kernel.recipe); });
  return kernels;
}

Error unreadable(const store::StoredFile& file) {
  return {ErrorCode::io, shown(file.path) + " cannot be read; see `kernkeep verify`"};
}

}  // namespace

std::vector<Identity> kernels_in_cache(const std::string& root) {
  const store::Survey found = store::survey(CacheArguments{root}.settings_with_cache().cache_dir);
  fail_on(found.faults);
  std::vector<Identity> kernels;
  for (const store::StoredFile& file : found.entries) {
    if (!file.space.holds_kernels() || !file.space.is_current_format()) continue;
    auto kernel = resolve::read_kernel(file);
    if (!kernel) throw unreadable(file);
    kernels.push_back(std::move(kernel->identity));
  }
  return without_probes(std::move(kernels));
}

std::vector<Identity> kernels_in_bundle(const std::string& path) {
  BundleContents contents = read_bundle(path);
  contents.require_sound();
  std::vector<Identity> kernels;
  kernels.reserve(contents.kernels.size());
  for (BundleContents::Kernel& kernel : contents.kernels)
    kernels.push_back(std::move(kernel.identity));
  return without_probes(std::move(kernels));
}

std::vector<CarriedEntry> entries_in_cache(const std::string& root) {
  const Settings settings = CacheArguments{root}.settings_with_cache();
  const store::Survey found = store::survey(settings.cache_dir);
  fail_on(found.faults);
  std::vector<CarriedEntry> entries;
  for (const store::StoredFile& file : found.entries) {
    if (file.space.holds_kernels() || !file.space.is_current_format()) continue;
    const store::Directory directory(settings.cache_dir, file.space,
                                     store::Directory::use_of(settings));
    store::Lookup lookup = directory.inspect(file.file, file.key);
    if (lookup.miss == store::Miss::untrusted) {
      os::warn_once(directory.path(), lookup.fault + "; such entries are left out");
    } else if (lookup.entry) {
      std::string identity(lookup.entry->identity());
      const auto build_time = lookup.entry->attributes().build_time;
      entries.push_back({{{file.space, std::move(identity)}, file.name, file.path},
                         std::move(*lookup.entry).take_payload(),
                         build_time});
    } else if (lookup.miss != store::Miss::absent) {
      throw unreadable(file);
    }
  }
  return entries;
}

std::vector<CarriedEntry> entries_in_bundle(const std::string& path) {
  std::vector<CarriedEntry> entries;
  store::Bundle(path).open([&](const store::OpenBundle& bundle) {
    entries.clear();
    for (const store::BundleIndex::Row& row : bundle.index().rows()) {
      if (auto identity = store::NamespacedIdentity::decode(bundle.read_identity(row))) {
        store::Entry entry = bundle.read(row);
        resolve::StoredEntry stored = resolve::bundled_entry(std::move(*identity), entry, path);
        const auto build_time = entry.attributes().build_time;
        entries.push_back({std::move(stored), std::move(entry).take_payload(), build_time});
      }
    }
  });
  return entries;
}

}  // namespace kernkeep::inline v1::command
