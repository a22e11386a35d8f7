#include "resolve/inventory.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "os/directory.hpp"
#include "resolve/difference.hpp"
#include "store/reader.hpp"

namespace kernkeep::inline v1::resolve {
namespace {

/// Asking about more files of one name would cost more than the compile that is being explained.
constexpr std::size_t most_files_dated = 1000;

/// About what one system call lists.
constexpr std::size_t names_in_sample = 256;
constexpr std::size_t files_read_in_sample = 16;

/// The entries among the first `most` names of one space, with no `info`. Throws os::Failure.
std::vector<store::StoredFile> list_entries(const std::string& root, const store::Space& space,
                                            std::size_t most = SIZE_MAX) {
  const std::string path = fmt::format("{}/{}", root, space.directory());
  std::vector<store::StoredFile> files;
  for (const std::string& file : os::list_directory(path, most)) {
    const auto parsed = store::parse_file_name(file);
    if (!parsed || parsed->kind != store::FileKind::entry) continue;
    files.push_back({space, file, fmt::format("{}/{}", path, file), parsed->name, parsed->key});
  }
  return files;
}

void add_bundled(std::vector<Stored>& found, const store::Bundle& bundle, std::string_view name,
                 std::size_t most) {
  const std::uint64_t digest = store::name_digest(name);
  bundle.open([&](const store::OpenBundle& opened) {
    for (const store::BundleIndex::Row& row : opened.index().rows()) {
      if ((!name.empty() && row.name_digest != digest) || most == 0) continue;
      --most;
      os::best_effort([&] {
        found.push_back(Stored::in_bundle("", opened.read_identity(row), bundle.name()).value());
      });
    }
  });
}

/// The `most` newest of the first thousand `files`, newest first. Then from each bundle as many of
/// this name, or of any if it is empty.
std::vector<Stored> read_newest(std::vector<store::StoredFile> files,
                                const std::vector<const store::Bundle*>& bundles,
                                std::string_view name, std::size_t most) {
  while (files.size() > most_files_dated) files.pop_back();
  for (store::StoredFile& file : files) {
    os::best_effort([&] { file.info = os::info_of(file.path).value_or(os::FileInfo{}); });
  }
  std::ranges::sort(files, std::greater{}, [](const store::StoredFile& file) {
    return std::tie(file.info.modified, file.path);
  });
  while (files.size() > most) files.pop_back();
  std::vector<Stored> found;
  for (const store::StoredFile& file : files) {
    if (auto stored = Stored::read(file)) found.push_back(std::move(*stored));
  }
  for (const store::Bundle* bundle : bundles) {
    os::best_effort([&] { add_bundled(found, *bundle, name, most); });
  }
  return found;
}

}  // namespace

std::optional<Stored> Stored::in_space(const store::Space& space, std::string_view name,
                                       std::string_view identity, std::string place) {
  auto kernel = space.holds_kernels() ? decode_identity(identity) : std::nullopt;
  if (space.holds_kernels() && !kernel) return std::nullopt;
  return Stored{kernel ? kernel->recipe.name : store::safe_name(name),
                Key::of(identity),
                std::move(place),
                space,
                std::string(identity),
                std::move(kernel)};
}

std::optional<Stored> Stored::in_bundle(std::string_view name, std::string_view identity,
                                        std::string place) {
  if (const auto entry = store::NamespacedIdentity::decode(identity)) {
    return in_space(entry->space, name.empty() ? entry->space.short_name() : name, entry->identity,
                    std::move(place));
  }
  auto kernel = in_space(store::Space::of_kernels("any"), name, identity, std::move(place));
  if (kernel) kernel->space.reset();
  return kernel;
}

std::optional<Stored> Stored::read(const store::StoredFile& file) {
  std::optional<Stored> stored;
  os::best_effort([&] {
    store::read_with_retries(file.path, [&](const os::File& opened, const os::FileInfo& info) {
      stored =
          in_space(file.space, file.name, store::read_identity(opened, 0, info.size), file.path);
    });
  });
  if (!stored || stored->key != file.key) return std::nullopt;
  stored->written = file.info.modified;
  return stored;
}

std::string Stored::identity_in_bundle() const {
  return kernel ? identity : store::NamespacedIdentity{*space, identity}.encode();
}

std::vector<std::string> directories_of(const Settings& settings) {
  std::vector<std::string> roots = settings.path;
  if (!settings.cache_dir.empty()) roots.push_back(settings.cache_dir);
  return roots;
}

Inventory::Inventory(const Settings& settings, std::vector<const store::Bundle*> bundles)
    : bundles_(std::move(bundles)) {
  for (const std::string& root : directories_of(settings)) os::best_effort([&] { list(root); });
}

Inventory Inventory::sample(const std::string& root, const store::Space& space) {
  Inventory inventory({}, {});
  if (!root.empty()) os::best_effort([&] { inventory.list(root, space, names_in_sample); });
  for (auto& [family, files] : inventory.families_) {
    while (files.size() > files_read_in_sample) files.pop_back();
  }
  return inventory;
}

// Not store::survey, which asks about every file: on NFS that would cost more than the compile.
void Inventory::list(const std::string& root) {
  for (const std::string& directory : os::list_directory(root)) {
    const auto space = store::Space::from_directory(directory);
    if (!space || !space->holds_kernels() || !space->is_current_format()) continue;
    list(root, *space, SIZE_MAX);
  }
}

void Inventory::list(const std::string& root, const store::Space& space, std::size_t most) {
  for (store::StoredFile& file : list_entries(root, space, most)) {
    families_[family_of(file.name)].push_back(std::move(file));
  }
}

std::vector<std::string> Inventory::crowded_names(std::size_t least) const {
  std::vector<std::string> names;
  for (const auto& [family, files] : families_) {
    if (files.size() >= least) names.push_back(files.front().name);
  }
  return names;
}

std::vector<Stored> Inventory::relatives(std::string_view name, std::size_t most) const {
  const auto family = families_.find(family_of(store::safe_name(name)));
  auto files = family == families_.end() ? std::vector<store::StoredFile>{} : family->second;
  std::vector<Stored> kernels = read_newest(std::move(files), bundles_, name, most);
  std::erase_if(kernels, [](const Stored& each) { return !each.kernel; });
  return kernels;
}

const std::vector<Stored>& Neighbours::named(const store::Space& space, const std::string& name) {
  const auto [known, is_new] = known_.try_emplace(space.directory() + '/' + name);
  std::vector<Stored>& entries = known->second;
  if (!is_new) return entries;
  std::vector<store::StoredFile> files;
  for (const std::string& root : roots_) {
    os::best_effort(
        [&] { std::ranges::move(list_entries(root, space), std::back_inserter(files)); });
  }
  std::erase_if(files, [&](const auto& file) { return !name.empty() && file.name != name; });
  entries = read_newest(std::move(files), bundles_, name, most_);
  std::erase_if(entries, [&](const Stored& each) { return each.space != space; });
  return entries;
}

}  // namespace kernkeep::inline v1::resolve
