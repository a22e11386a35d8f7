#include "resolve/stored_entries.hpp"

#include <algorithm>
#include <utility>

#include "store/reader.hpp"

namespace kernkeep::inline v1::resolve {
namespace {

void add_bundled(std::vector<StoredEntry>& entries, const store::Bundle& bundle,
                 const store::Space& space, const std::string& name, std::size_t most) {
  const std::uint64_t digest = store::name_digest(name);
  bundle.open([&](const store::OpenBundle& opened) {
    for (const store::BundleIndex::Row& row : opened.index().rows()) {
      if ((!name.empty() && row.name_digest != digest) || most == 0) continue;
      --most;
      os::best_effort([&] {
        auto entry = store::NamespacedIdentity::decode(opened.read_identity(row));
        if (entry && entry->space == space)
          entries.push_back({std::move(*entry), name, bundle.name()});
      });
    }
  });
}

std::optional<Nearest> find_nearest_entry(std::string_view identity,
                                          std::span<const StoredEntry> stored,
                                          os::WallClock::time_point until) {
  std::optional<Nearest> nearest;
  std::pair<std::size_t, std::ptrdiff_t> least;
  for (const StoredEntry& entry : stored) {
    if (entry.identity == identity || entry.written > until) continue;
    std::vector<Difference> differences = compare_identities(entry.identity, identity);
    std::pair distance(std::size_t{0},
                       identity.end() - std::ranges::mismatch(identity, entry.identity).in1);
    for (const Difference& difference : differences) distance.first += difference.extent;
    if (nearest && least <= distance) continue;
    least = distance;
    nearest = Nearest{entry.key(), entry.place, std::move(differences)};
  }
  return nearest;
}

}  // namespace

StoredEntry bundled_entry(store::NamespacedIdentity identity, const store::Entry& entry,
                          std::string place) {
  const std::string& given = entry.attributes().name;
  std::string name = given.empty() ? identity.space.short_name() : store::safe_name(given);
  return {std::move(identity), std::move(name), std::move(place)};
}

std::optional<StoredEntry> read_stored_entry(const store::StoredFile& file) {
  std::optional<std::string> identity;
  os::best_effort([&] {
    store::read_with_retries(file.path, [&](const os::File& opened, const os::FileInfo& info) {
      identity = store::read_identity(opened, 0, info.size);
    });
  });
  if (!identity || Key::of(*identity) != file.key) return std::nullopt;
  return StoredEntry{{file.space, std::move(*identity)}, file.name, file.path, file.info.modified};
}

Neighbours::Neighbours(const Settings& settings, std::vector<const store::Bundle*> bundles,
                       std::size_t most)
    : roots_(settings.path), bundles_(std::move(bundles)), most_(most) {
  if (!settings.cache_dir.empty()) roots_.push_back(settings.cache_dir);
}

std::optional<Nearest> Neighbours::nearest(const store::Space& space, std::string_view name,
                                           std::string_view identity,
                                           os::WallClock::time_point until) {
  const auto namesake =
      find_nearest_entry(identity, entries_of(space, store::safe_name(name)), until);
  return namesake ? namesake : find_nearest_entry(identity, entries_of(space, ""), until);
}

const std::vector<StoredEntry>& Neighbours::entries_of(const store::Space& space,
                                                       const std::string& name) {
  const auto [known, is_new] = known_.try_emplace(space.directory() + '/' + name);
  std::vector<StoredEntry>& entries = known->second;
  if (!is_new) return entries;
  std::vector<store::StoredFile> files;
  for (const std::string& root : roots_) {
    os::best_effort(
        [&] { std::ranges::move(list_entries(root, space), std::back_inserter(files)); });
  }
  std::erase_if(files, [&](const auto& file) { return !name.empty() && file.name != name; });
  for (const store::StoredFile& file : newest(std::move(files), most_)) {
    if (auto entry = read_stored_entry(file)) entries.push_back(std::move(*entry));
  }
  for (const store::Bundle* bundle : bundles_) {
    os::best_effort([&] { add_bundled(entries, *bundle, space, name, most_); });
  }
  return entries;
}

}  // namespace kernkeep::inline v1::resolve
