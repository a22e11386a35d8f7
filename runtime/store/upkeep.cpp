#include "store/upkeep.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "os/directory.hpp"
#include "os/log.hpp"
#include "store/directory.hpp"
#include "store/evictions.hpp"
#include "store/ledger.hpp"
#include "store/prune.hpp"
#include "store/timing.hpp"

namespace kernkeep::inline v1::store {
namespace {

constexpr std::string_view tag_text =
    "Signature: 8a477f597d28d172789f06886806bc55\n"
    "# kernkeep can rebuild everything here, so backups may leave this directory out.\n"
    "# The meaning of this file: https://bford.info/cachedir/\n";

constexpr std::chrono::hours longest_interval{24};

// A survey costs a stat for each file, so this is also the mean number of stats for each new entry
// in a full cache. The cache overshoots a bound by 1/256 on average, and by 5% once in 360,000
// times.
constexpr double surveys_per_filling = 256;

/// Processes share no counter, so a new entry's key serves as a random number that decides whether
/// to survey. The chance is in proportion to the share of a bound that the entry takes up, and is
/// certain in a small cache.
bool is_picked_for_survey(const Bounds& bounds, const Key& key, std::uint64_t size) {
  const double share = std::max(1 / static_cast<double>(bounds.files),
                                static_cast<double>(size) / static_cast<double>(bounds.size));
  return static_cast<double>(key.low) * 0x1p-64 <= share * surveys_per_filling;
}

/// A tag in a directory that holds other things would keep those out of the user's backups.
bool holds_only_ours(const std::string& root) {
  return std::ranges::all_of(os::list_directory(root), [](const std::string& name) {
    return name == tag_name || name == evictions_name || name.starts_with(usage_prefix) ||
           name.starts_with(outage_prefix) || name == "lost+found" || Space::from_directory(name);
  });
}

void write_tag(const Settings& settings, const std::string& path) {
  auto tag = os::File::create(path, file_mode);
  if (tag) check_cache_directory(settings).share(*tag);
  if (!tag) tag = os::File::open_to_update(path);
  if (!tag) return;
  tag->write(tag_text);
  tag->close();
}

/// Writes the tag if it is missing or unfinished. Its time stamp is that of the last daily survey,
/// so that leftovers go even from a cache that is far from its bounds.
bool renew_tag(const Settings& settings) {
  const std::string path = fmt::format("{}/{}", settings.cache_dir, tag_name);
  const auto info = os::link_info_of(path);
  if (info && info->size >= tag_text.find('\n')) {
    if (info->age() <= longest_interval) return false;
    os::File::open(path).value().touch();
    return true;
  }
  if (!holds_only_ours(settings.cache_dir)) return false;
  write_tag(settings, path);
  return true;
}

/// With a tenth to spare, so that a full cache is not pruned for every new entry.
Bounds with_headroom(const Bounds& bounds, const Key& newest, std::uint64_t newest_size) {
  return {.size = std::max(bounds.size - bounds.size / 10, newest_size),
          .files = bounds.files - bounds.files / 10,
          .spared = newest};
}

std::vector<Eviction> evictions_of(const Survey& found, const Bounds& bounds,
                                   std::span<const StoredFile> removed) {
  const bool by_size = found.size() > bounds.size;
  std::vector<Eviction> evictions;
  evictions.reserve(removed.size());
  for (const StoredFile& entry : removed) {
    evictions.push_back({.time = os::WallClock::now(),
                         .bound = by_size ? Eviction::Bound::size : Eviction::Bound::files,
                         .limit = by_size ? bounds.size : bounds.files,
                         .in_use = entry.info.age() < use_mark_interval,
                         .entry = Eviction::id_of(entry.space, entry.key)});
  }
  return evictions;
}

/// A full cache that sheds what nobody wants is at work, and is no cause for a warning.
void warn_if_too_small(const std::string& root, std::span<const Eviction> evictions) {
  const auto wanted = std::ranges::find(evictions, true, &Eviction::in_use);
  if (wanted == evictions.end()) return;
  os::warn_once(
      "evictions " + root,
      fmt::format("{} is full, and entries that were used today have been evicted; raise {}", root,
                  wanted->setting()));
}

}  // namespace

std::vector<std::string> maintain(const Settings& settings, const Key& key, std::uint64_t size) {
  const Bounds bounds = Bounds::of(settings);
  bool renewed = false;
  os::best_effort([&] { renewed = renew_tag(settings); });
  if (!renewed && !is_picked_for_survey(bounds, key, size)) return {};

  const Survey found = survey(settings.cache_dir);
  const bool over = found.entries.size() > bounds.files || found.size() > bounds.size;
  Pruning done = carry_out(plan_pruning(found, over ? with_headroom(bounds, key, size) : bounds));
  for (const StoredFile& entry : done.entries)
    Ledger::of(settings).add(entry.space, Measure::evictions);
  if (found.entries.size() > bounds.files / 2 || found.size() > bounds.size / 2) {
    const std::vector<Eviction> evictions = evictions_of(found, bounds, done.entries);
    os::best_effort([&] { record_evictions(settings, evictions); });
    warn_if_too_small(settings.cache_dir, evictions);
  }
  return std::move(done.faults);
}

}  // namespace kernkeep::inline v1::store
