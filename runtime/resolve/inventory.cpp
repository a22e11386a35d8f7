#include "resolve/inventory.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "os/directory.hpp"
#include "resolve/difference.hpp"

namespace kernkeep::inline v1::resolve {
namespace {

/// Asking about more files of one name would cost more than the compile that is being explained.
constexpr std::size_t most_files_dated = 1000;

/// About what one system call lists.
constexpr std::size_t names_in_sample = 256;
constexpr std::size_t files_read_in_sample = 16;

void add_named(std::vector<StoredKernel>& kernels, const store::Bundle& bundle,
               std::string_view name, std::size_t most) {
  const std::uint64_t digest = store::name_digest(name);
  bundle.open([&](const store::OpenBundle& opened) {
    for (const store::BundleIndex::Row& row : opened.index().rows()) {
      if (row.name_digest != digest || most == 0) continue;
      --most;
      os::best_effort([&] {
        kernels.push_back(
            {decode_identity(opened.read(row).identity()).value(), row.key, bundle.name()});
      });
    }
  });
}

}  // namespace

std::optional<StoredKernel> read_kernel(const store::StoredFile& file) {
  const auto entry = store::peek(file);
  if (!entry || Key::of(entry->identity()) != file.key) return std::nullopt;
  auto identity = decode_identity(entry->identity());
  if (!identity) return std::nullopt;
  return StoredKernel{std::move(*identity), file.key, file.path, file.space.directory(),
                      file.info.modified};
}

std::vector<store::StoredFile> list_entries(const std::string& root, const store::Space& space,
                                            std::size_t most) {
  const std::string path = fmt::format("{}/{}", root, space.directory());
  std::vector<store::StoredFile> files;
  for (const std::string& file : os::list_directory(path, most)) {
    const auto parsed = store::parse_file_name(file);
    if (!parsed || parsed->kind != store::FileKind::entry) continue;
    files.push_back({space, file, fmt::format("{}/{}", path, file), parsed->name, parsed->key});
  }
  return files;
}

std::vector<store::StoredFile> newest(std::vector<store::StoredFile> files, std::size_t most) {
  while (files.size() > most_files_dated) files.pop_back();
  for (store::StoredFile& file : files) {
    os::best_effort([&] { file.info = os::info_of(file.path).value_or(os::FileInfo{}); });
  }
  std::ranges::sort(files, std::greater{}, [](const store::StoredFile& file) {
    return std::tie(file.info.modified, file.path);
  });
  while (files.size() > most) files.pop_back();
  return files;
}

Inventory::Inventory(const Settings& settings, std::vector<const store::Bundle*> bundles)
    : bundles_(std::move(bundles)) {
  for (const std::string& root : settings.path) os::best_effort([&] { list(root); });
  if (!settings.cache_dir.empty()) os::best_effort([&] { list(settings.cache_dir); });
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

std::vector<StoredKernel> Inventory::relatives(std::string_view name, std::size_t most) const {
  const auto family = families_.find(family_of(store::safe_name(name)));
  auto files = family == families_.end() ? std::vector<store::StoredFile>{} : family->second;
  std::vector<StoredKernel> kernels;
  for (const store::StoredFile& file : newest(std::move(files), most)) {
    if (auto kernel = read_kernel(file)) kernels.push_back(std::move(*kernel));
  }
  for (const store::Bundle* bundle : bundles_) {
    os::best_effort([&] { add_named(kernels, *bundle, name, most); });
  }
  return kernels;
}

}  // namespace kernkeep::inline v1::resolve
