#include "store/survey.hpp"

#include <algorithm>
#include <utility>

#include "os/directory.hpp"
#include "store/reader.hpp"

namespace kernkeep::inline v1::store {
namespace {

// This compares our clock with the file server's, so it is far longer than a lease.
constexpr std::chrono::hours abandoned_after{1};

std::vector<std::string> sorted_names(const std::string& directory) {
  std::vector<std::string> names = os::list_directory(directory);
  std::ranges::sort(names);
  return names;
}

/// Runs one step of the survey. A file that another NFS client has just removed is no fault.
template <class Step>
void noting_faults(Survey& found, const Step& step) {
  try {
    step();
  } catch (const os::Failure& failure) {
    if (failure.error() != ESTALE) found.faults.emplace_back(failure.what());
  }
}

StoredClaim examine_claim(StoredFile file) {
  StoredClaim claim{std::move(file)};
  os::best_effort([&] { claim.record = ClaimRecord::parse(read_claim(claim.path).value_or("")); });
  claim.abandoned =
      claim.info.age() > abandoned_after || (claim.record && claim.record->holder_is_dead());
  return claim;
}

void add_file(Survey& found, const Space& space, const std::string& directory,
              const std::string& file) {
  auto parsed = parse_file_name(file);
  if (!parsed) return;
  std::string path = directory + '/' + file;
  const auto info = os::link_info_of(path);
  if (!info) return;
  StoredFile stored{space, file, std::move(path), std::move(parsed->name), parsed->key, *info};
  if (info->is_directory()) {
    if (parsed->kind != FileKind::temporary) found.obstacles.push_back(std::move(stored));
    return;
  }
  switch (parsed->kind) {
    case FileKind::entry:
      found.entries.push_back(std::move(stored));
      break;
    case FileKind::claim:
      found.claims.push_back(examine_claim(std::move(stored)));
      break;
    case FileKind::temporary:
      found.temporaries.push_back(
          {std::move(stored), parsed->token, info->age() > abandoned_after});
      break;
  }
}

void add_space(Survey& found, const Space& space, const std::string& root) {
  const std::string directory = root + '/' + space.directory();
  // A symbolic link is not followed, so that pruning stays inside the cache.
  const auto info = os::link_info_of(directory);
  if (!info || !info->is_directory()) return;
  found.spaces.push_back(space);
  for (const std::string& file : sorted_names(directory)) {
    noting_faults(found, [&] { add_file(found, space, directory, file); });
  }
}

}  // namespace

std::uint64_t Survey::size(const std::optional<Space>& space) const {
  std::uint64_t total = 0;
  for (const StoredFile& entry : entries) {
    if (!space || entry.space == *space) total += entry.info.size;
  }
  return total;
}

Survey survey(const std::string& root) {
  Survey found;
  noting_faults(found, [&] {
    for (const std::string& name : sorted_names(root)) {
      if (const auto space = Space::from_directory(name)) {
        noting_faults(found, [&] { add_space(found, *space, root); });
      }
    }
  });
  for (const StoredClaim& claim : found.claims) {
    if (!claim.abandoned || !claim.record) continue;
    for (StoredTemporary& temporary : found.temporaries) {
      if (temporary.token == claim.record->token) temporary.abandoned = true;
    }
  }
  return found;
}

std::optional<Entry> peek(const StoredFile& entry) {
  std::optional<Entry> contents;
  os::best_effort([&] {
    read_with_retries(entry.path, [&](const os::File& file, const os::FileInfo& info) {
      contents = read_entry(file, 0, info.size);
    });
  });
  return contents;
}

}  // namespace kernkeep::inline v1::store
