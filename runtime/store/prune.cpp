#include "store/prune.hpp"

#include <algorithm>
#include <set>
#include <tuple>

#include "os/directory.hpp"
#include "store/timing.hpp"

namespace kernkeep::inline v1::store {
namespace {

/// An entry dated far in the future counts as the oldest, or it would never be pruned. If it were
/// in use, a hit would have corrected the date.
os::WallClock::time_point last_use(const StoredFile& entry, os::WallClock::time_point now) {
  const bool impossible = entry.info.modified > now + use_mark_interval;
  return impossible ? os::WallClock::time_point() : entry.info.modified;
}

}  // namespace

Bounds Bounds::of(const Settings& settings) noexcept {
  Bounds bounds;
  if (settings.max_size != 0) bounds.size = settings.max_size;
  if (settings.max_files != 0) bounds.files = settings.max_files;
  return bounds;
}

Pruning plan_pruning(const Survey& found, const Bounds& bounds) {
  Pruning plan{{}, {}, found.entries.size(), found.size(), found.faults};
  // Temporaries first: it is the claim that shows them to be abandoned.
  for (const StoredTemporary& temporary : found.temporaries) {
    if (temporary.abandoned) plan.leftovers.push_back(static_cast<const StoredFile&>(temporary));
  }
  for (const StoredClaim& claim : found.claims) {
    if (claim.abandoned) plan.leftovers.push_back(static_cast<const StoredFile&>(claim));
  }

  std::vector<const StoredFile*> by_use;
  by_use.reserve(found.entries.size());
  for (const StoredFile& entry : found.entries) by_use.push_back(&entry);
  const auto now = os::WallClock::now();
  std::ranges::sort(by_use, {}, [&](const StoredFile* file) {
    return std::tuple(file->key == bounds.spared, last_use(*file, now), file->key);
  });
  for (const StoredFile* entry : by_use) {
    const auto idle = std::chrono::ceil<std::chrono::seconds>(now - last_use(*entry, now));
    const bool too_old = bounds.age && idle > *bounds.age;
    if (!too_old && plan.kept_files <= bounds.files && plan.kept_size <= bounds.size) break;
    plan.entries.push_back(*entry);
    --plan.kept_files;
    plan.kept_size -= entry->info.size;
  }
  return plan;
}

Pruning carry_out(const Pruning& plan) {
  Pruning done{{}, {}, plan.kept_files, plan.kept_size, plan.faults};
  std::set<std::string> directories;
  const auto remove = [&](const StoredFile& file, std::vector<StoredFile>& removed) {
    try {
      if (os::remove_file(file.path)) removed.push_back(file);
      directories.insert(os::parent_of(file.path));
      return true;
    } catch (const os::Failure& failure) {
      done.faults.emplace_back(failure.what());
      return false;
    }
  };
  for (const StoredFile& leftover : plan.leftovers) remove(leftover, done.leftovers);
  for (const StoredFile& entry : plan.entries) {
    if (remove(entry, done.entries)) continue;
    ++done.kept_files;
    done.kept_size += entry.info.size;
  }
  // A writer that loses its directory makes it again.
  for (const std::string& directory : directories) {
    os::best_effort([&] { os::remove_directory(directory); });
  }
  return done;
}

}  // namespace kernkeep::inline v1::store
