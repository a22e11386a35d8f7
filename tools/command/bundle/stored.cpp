#include "command/bundle/stored.hpp"

#include <algorithm>

#include "cachekey/text.hpp"
#include "command/cache/cache_report.hpp"
#include "command/cli/failure.hpp"
#include "command/cli/file.hpp"
#include "command/cli/units.hpp"
#include "command/reduce/reducer_probe.hpp"
#include "jit/old_objects.hpp"
#include "os/directory.hpp"
#include "os/log.hpp"
#include "store/directory.hpp"

namespace kernkeep::inline v1::command {
namespace {

Item item_of(resolve::Stored stored, store::Entry entry, bool with_payload) {
  Item item{std::move(stored)};
  item.build_time = entry.attributes().build_time;
  item.is_old = item.kernel && jit::is_old_object(entry.payload());
  if (with_payload && !item.kernel) item.payload = std::move(entry).take_payload();
  return item;
}

bool holds_probe(const Item& item) { return item.kernel && is_probe(item.kernel->recipe); }

/// Nothing for an entry of the Store that is gone or not trusted.
std::optional<Item> read_item(const Settings& settings, const store::StoredFile& file) {
  const store::Directory directory(settings, file.space);
  store::Lookup lookup = directory.inspect(file.file, file.key);
  const bool is_trusted = lookup.miss != store::Miss::untrusted;
  if (!lookup.entry && !file.space.holds_kernels()) {
    if (!is_trusted) os::warn_once(directory.path(), lookup.fault + "; such entries are left out");
    if (!is_trusted || lookup.miss == store::Miss::absent) return std::nullopt;
  }
  std::optional<store::Entry> entry = is_trusted ? std::move(lookup.entry) : store::peek(file);
  auto stored = entry
                    ? resolve::Stored::in_space(file.space, file.name, entry->identity(), file.path)
                    : std::nullopt;
  if (!stored || stored->key != file.key) {
    throw io_error("{} cannot be read; see `kernkeep verify`", shown(file.path));
  }
  Item item = item_of(std::move(*stored), std::move(*entry), /*with_payload=*/true);
  if (!is_trusted) item.is_old = false;  // Converting it would make a record of includes.
  return item;
}

}  // namespace

void BundleContents::require_sound() const {
  if (damaged.empty()) return;
  throw io_error("{} has {}; copy or build it again", shown(path),
                 counted(damaged.size(), "damaged entry", "damaged entries"));
}

bool is_bundle_file(const std::string& path) {
  bool found = path.ends_with(".kkb");
  os::best_effort([&] {
    found = found || (os::info_of(path).value().is_file() &&
                      store::looks_like_bundle(InputFile(path).read(store::bundle_header_size)));
  });
  return found;
}

BundleContents read_bundle(const std::string& path, bool with_payloads) {
  BundleContents contents;
  store::Bundle(path).open([&](const store::OpenBundle& bundle) {
    contents = {path, bundle.index().toolchain(), bundle.index().bundle_size()};
    for (const store::BundleIndex::Row& row : bundle.index().rows()) {
      try {
        store::Entry entry = bundle.read(row);
        auto stored = resolve::Stored::in_bundle(entry.attributes().name, entry.identity(), path);
        if (!stored) throw store::Damage("it is not a kernel that this release knows");
        contents.items.push_back(item_of(std::move(*stored), std::move(entry), with_payloads));
        contents.items.back().size = row.size;
      } catch (const store::Damage& damage) {
        contents.damaged.push_back({row.key, damage.what()});
      }
    }
  });
  std::ranges::sort(contents.items, {}, [](const Item& item) {
    return std::tuple(item.space ? item.space->directory() : "", item.name, item.target(),
                      item.key);
  });
  return contents;
}

std::vector<Item> items_in_bundle(const std::string& path, bool with_entries) {
  BundleContents contents = read_bundle(path, with_entries);
  contents.require_sound();
  std::erase_if(contents.items, [&](const Item& item) {
    return holds_probe(item) || (!item.kernel && !with_entries);
  });
  return std::move(contents.items);
}

std::vector<Item> items_in_cache(const std::string& root, bool with_entries) {
  const Settings settings = CacheArguments{root}.settings_with_cache();
  const store::Survey found = store::survey(settings.cache_dir);
  fail_on(found.faults);
  std::vector<Item> items;
  for (const store::StoredFile& file : found.entries) {
    if (!file.space.is_current_format() || (!file.space.holds_kernels() && !with_entries)) continue;
    std::optional<Item> item = read_item(settings, file);
    if (item && !holds_probe(*item)) items.push_back(std::move(*item));
  }
  return items;
}

}  // namespace kernkeep::inline v1::command
