#include "store/bundle.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "os/directory.hpp"
#include "store/reader.hpp"

namespace kernkeep::inline v1::store {
namespace {

BundleIndex read_index(const os::File& file, std::uint64_t size) {
  const std::uint64_t index_size = BundleIndex::size_from(file.read(0, bundle_header_size));
  return {file.read(0, std::min(index_size, size)), size};
}

std::string describe(std::string_view bundle, const std::exception& problem) {
  return fmt::format("the bundle {} cannot be used: {}", bundle, problem.what());
}

}  // namespace

bool names_bundle(const std::string& path) noexcept {
  std::optional<os::FileInfo> info;
  os::best_effort([&] { info = os::info_of(path); });
  return info ? !info->is_directory() : path.ends_with(".kkb");
}

OpenBundle::OpenBundle(const os::File& file, std::uint64_t size)
    : file_(&file), index_(read_index(file, size)) {}

OpenBundle::OpenBundle(std::string_view bytes)
    : bytes_(bytes), index_(bytes.substr(0, BundleIndex::size_from(bytes)), bytes.size()) {}

Entry OpenBundle::read(const BundleIndex::Row& row) const {
  Entry entry = file_ ? read_entry(*file_, row.offset, row.size)
                      : Entry(std::string(bytes_.substr(row.offset, row.size)));
  if (Key::of(entry.identity()) != row.key) throw Damage("it is a copy of another entry");
  return entry;
}

std::string OpenBundle::read_identity(const BundleIndex::Row& row) const {
  std::string identity;
  if (file_) {
    identity = store::read_identity(*file_, row.offset, row.size);
  } else {
    const std::string_view entry = bytes_.substr(row.offset, row.size);
    identity = entry.substr(entry_header_size, check_entry_header(entry, row.size));
  }
  if (Key::of(identity) != row.key) throw Damage("its identity is not that of its key");
  return identity;
}

void Bundle::open_or_fail(const std::function<void(const OpenBundle&)>& use) const {
  if (bytes_) {
    use(OpenBundle(*bytes_));
    return;
  }
  const auto use_file = [&](const os::File& file, const os::FileInfo& info) {
    use(OpenBundle(file, info.size));
  };
  if (read_with_retries(name_, use_file)) return;
  os::refresh_directory(os::parent_of(name_));  // An NFS client remembers that a name was missing.
  if (!read_with_retries(name_, use_file)) throw os::Failure(os::Call::open, name_, ENOENT);
}

void Bundle::open(const std::function<void(const OpenBundle&)>& use) const {
  try {
    open_or_fail(use);
  } catch (const Damage& damage) {
    throw Error(ErrorCode::io, describe(name_, damage));
  } catch (const os::Failure& failure) {
    throw Error(ErrorCode::io, describe(name_, failure));
  }
}

Bundle::Search Bundle::find(std::span<const std::string> identities) const {
  Search search;
  bool in_entry = false;
  const auto look = [&](const OpenBundle& bundle) {
    const std::uint64_t checksum = bundle.index().checksum().low;
    if (const std::uint64_t last = last_checksum_.exchange(checksum); last && last != checksum) {
      search.faults.push_back(fmt::format(
          "the bundle {} was replaced while in use; kernels now come from the new one", name_));
    }
    for (; search.position < identities.size(); ++search.position) {
      const std::string& identity = identities[search.position];
      const BundleIndex::Row* const row = bundle.index().find(Key::of(identity));
      if (!row) continue;
      in_entry = true;
      Entry entry = bundle.read(*row);
      in_entry = false;
      if (entry.identity() != identity) continue;
      search.entry = std::move(entry);
      return;
    }
  };
  for (;;) {
    try {
      in_entry = false;
      open_or_fail(look);
      return search;
    } catch (const os::Failure& failure) {
      search.miss = Miss::unreadable;
      search.faults.push_back(describe(name_, failure));
      return search;
    } catch (const Damage& damage) {
      search.miss = Miss::damaged;
      if (!in_entry) {
        search.faults.push_back(describe(name_, damage));
        return search;
      }
      // The entries are checked apart, so the next identity may still be sound.
      const Key key = Key::of(identities[search.position++]);
      search.faults.push_back(fmt::format("the entry {} of the bundle {} is damaged: {}", key.hex(),
                                          name_, damage.what()));
    }
  }
}

}  // namespace kernkeep::inline v1::store
