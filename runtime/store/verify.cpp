#include "store/verify.hpp"

#include <fmt/core.h>

#include "os/directory.hpp"
#include "store/claim_watcher.hpp"
#include "store/prune.hpp"

namespace kernkeep::inline v1::store {
namespace {

bool should_remove(Miss miss) { return miss == Miss::damaged || miss == Miss::untrusted; }

/// Returns whether the entry is gone.
bool remove_under_claim(const Directory& directory, const StoredFile& entry, Verification& result) {
  const auto give_up = [&](std::string_view why) {
    result.faults.push_back(fmt::format("{} was not removed: {}", entry.path, why));
    return false;
  };
  try {
    const Timing timing;
    ClaimWatcher watcher(directory, entry.file, timing);
    const auto claim = watcher.try_acquire();
    if (!claim) return give_up(watcher.holder() + " is rebuilding it");
    return should_remove(directory.inspect(entry.file, entry.key).miss) &&
           directory.remove(entry.file);
  } catch (const os::Failure& failure) {
    return give_up(failure.what());
  } catch (const Distrust& distrust) {
    return give_up(distrust.what());
  }
}

Verification verify_all(const std::string& root, Directory::Use use, bool repair) {
  const Survey found = survey(root);
  Pruning tidying = plan_pruning(found, {});
  if (repair) tidying = carry_out(tidying);
  Verification result{0, 0, {}, std::move(tidying.leftovers), std::move(tidying.faults)};

  std::vector<StoredFile> files = found.entries;
  files.insert(files.end(), found.obstacles.begin(), found.obstacles.end());
  for (const Space& space : found.spaces) {
    const Directory directory(root, space, use);
    for (const StoredFile& entry : files) {
      if (entry.space != space) continue;
      if (!space.is_current_format()) {
        ++result.skipped;
        continue;
      }
      const Lookup lookup = directory.inspect(entry.file, entry.key);
      if (lookup.entry) ++result.sound;
      if (lookup.fault.empty()) continue;
      const bool sound =
          lookup.miss == Miss::untrusted &&
          Directory(root, space, Directory::Use::read_only).inspect(entry.file, entry.key).entry;
      const bool removed =
          repair && should_remove(lookup.miss) && remove_under_claim(directory, entry, result);
      result.findings.push_back({entry, lookup.miss, lookup.fault, removed, sound});
    }
  }
  return result;
}

}  // namespace

Verification verify(const Settings& settings, bool repair) {
  return verify_all(settings.cache_dir,
                    settings.shared ? Directory::Use::shared : Directory::Use::personal, repair);
}

Verification verify_read_only(const std::string& root) {
  return verify_all(root, Directory::Use::read_only, false);
}

}  // namespace kernkeep::inline v1::store
