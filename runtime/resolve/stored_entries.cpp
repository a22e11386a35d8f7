#include "resolve/stored_entries.hpp"

#include <algorithm>
#include <utility>

#include "store/reader.hpp"

namespace kernkeep::inline v1::resolve {
namespace {

void add_bundled(std::vector<StoredEntry>& entries, const store::Bundle& bundle,
                 const store::Space& space, std::size_t most) {
  const std::uint64_t digest = store::name_digest(space.short_name());
  bundle.open([&](const store::OpenBundle& opened) {
    for (const store::BundleIndex::Row& row : opened.index().rows()) {
      if (row.name_digest != digest || most == 0) continue;
      --most;
      os::best_effort([&] {
        auto entry = store::NamespacedIdentity::decode(opened.read_identity(row));
        if (entry && entry->space == space) entries.push_back({std::move(*entry), bundle.name()});
      });
    }
  });
}

}  // namespace

std::optional<StoredEntry> read_stored_entry(const store::StoredFile& file) {
  std::optional<std::string> identity;
  os::best_effort([&] {
    store::read_with_retries(file.path, [&](const os::File& opened, const os::FileInfo& info) {
      identity = store::read_identity(opened, 0, info.size);
    });
  });
  if (!identity || Key::of(*identity) != file.key) return std::nullopt;
  return StoredEntry{{file.space, std::move(*identity)}, file.path, file.info.modified};
}

std::vector<StoredEntry> entries_of(const store::Space& space, const Settings& settings,
                                    std::span<const store::Bundle* const> bundles,
                                    std::size_t most) {
  std::vector<std::string> roots = settings.path;
  if (!settings.cache_dir.empty()) roots.push_back(settings.cache_dir);
  std::vector<store::StoredFile> files;
  for (const std::string& root : roots) {
    os::best_effort(
        [&] { std::ranges::move(list_entries(root, space), std::back_inserter(files)); });
  }
  std::vector<StoredEntry> entries;
  for (const store::StoredFile& file : newest(std::move(files), most)) {
    if (auto entry = read_stored_entry(file)) entries.push_back(std::move(*entry));
  }
  for (const store::Bundle* bundle : bundles) {
    os::best_effort([&] { add_bundled(entries, *bundle, space, most); });
  }
  return entries;
}

std::optional<Nearest> find_nearest_entry(std::string_view identity,
                                          std::span<const StoredEntry> stored) {
  std::optional<Nearest> nearest;
  std::pair<std::size_t, std::ptrdiff_t> least;
  for (const StoredEntry& entry : stored) {
    if (entry.identity == identity) continue;
    Difference difference = compare_identities(entry.identity, identity);
    const std::pair distance(difference.extent,
                             identity.end() - std::ranges::mismatch(identity, entry.identity).in1);
    if (nearest && least <= distance) continue;
    least = distance;
    nearest = Nearest{entry.key(), entry.place, {std::move(difference)}};
  }
  return nearest;
}

}  // namespace kernkeep::inline v1::resolve
