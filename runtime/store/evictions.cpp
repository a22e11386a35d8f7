#include "store/evictions.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>

#include "os/directory.hpp"
#include "os/quantity.hpp"
#include "store/directory.hpp"

namespace kernkeep::inline v1::store {
namespace {

/// A record of this size starts anew, with no more lines than one of two thirds the size holds.
constexpr std::uint64_t longest_record = 1 << 20;
constexpr std::size_t most_at_once = 10'000;

std::string record_path(const std::string& root) {
  return fmt::format("{}/{}", root, evictions_name);
}

/// Appends from two NFS clients may overwrite each other, so any line may be broken.
std::optional<Eviction> parse_eviction(const std::string& line) {
  std::istringstream words(line);
  words.imbue(std::locale::classic());
  std::uint32_t seconds = 0;
  std::string bound;
  Eviction eviction;
  std::string entry;
  words >> seconds >> bound >> eviction.limit >> eviction.in_use >> entry;
  const auto key = Key::from_hex(entry);
  if (!words || !key || (bound != "size" && bound != "files")) return std::nullopt;
  eviction.time = os::WallClock::from_time_t(seconds);
  eviction.bound = bound == "size" ? Eviction::Bound::size : Eviction::Bound::files;
  eviction.entry = *key;
  return eviction;
}

}  // namespace

Key Eviction::id_of(const Space& space, const Key& key) {
  return Key::of_pieces({space.directory(), "/", key.hex()});
}

std::string Eviction::setting() const {
  return bound == Bound::size ? fmt::format("KERNKEEP_MAX_SIZE ({})", os::format_size(limit))
                              : fmt::format("KERNKEEP_MAX_FILES ({})", limit);
}

void record_evictions(const Settings& settings, std::span<const Eviction> evictions) {
  std::string text;
  for (const Eviction& each : evictions.last(std::min(evictions.size(), most_at_once))) {
    text += fmt::format("{} {} {} {:d} {}\n", os::WallClock::to_time_t(each.time),
                        each.bound == Eviction::Bound::size ? "size" : "files", each.limit,
                        each.in_use, each.entry.hex());
  }
  const std::string path = record_path(settings.cache_dir);
  const auto info = os::link_info_of(path);
  if (info && info->size + text.size() > longest_record) os::remove_file(path);
  append_record(settings, path, text);
}

std::vector<Eviction> read_evictions(const std::string& root) {
  std::vector<Eviction> evictions;
  os::best_effort([&] {
    const auto file = os::File::open(record_path(root));
    if (!file) return;
    std::istringstream lines(file->read(0, std::min(file->info().size, 2 * longest_record)));
    for (std::string line; std::getline(lines, line);) {
      if (const auto eviction = parse_eviction(line)) evictions.push_back(*eviction);
    }
  });
  return evictions;
}

const Eviction* find_eviction(std::span<const Eviction> evictions, const Space& space,
                              const Key& key) {
  const Key wanted = Eviction::id_of(space, key);
  const auto latest =
      std::ranges::find(evictions.rbegin(), evictions.rend(), wanted, &Eviction::entry);
  return latest == evictions.rend() ? nullptr : &*latest;
}

os::WallClock::time_point last_pressure(const std::string& root) noexcept {
  os::WallClock::time_point time;
  os::best_effort([&] { time = os::info_of(record_path(root)).value_or(os::FileInfo{}).modified; });
  // A date in the future would have every hit write.
  return time > os::WallClock::now() + std::chrono::minutes(5) ? os::WallClock::time_point() : time;
}

}  // namespace kernkeep::inline v1::store
