#include "store/directory.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <utility>

#include "os/directory.hpp"
#include "os/settings.hpp"
#include "store/evictions.hpp"
#include "store/reader.hpp"
#include "store/timing.hpp"

namespace kernkeep::inline v1::store {
namespace {

bool means_no_hard_links(int error) {
  return error == EPERM || error == ENOSYS || error == EOPNOTSUPP || error == ENOLCK ||
         error == EMLINK || error == EXDEV || error == EACCES || error == EINVAL;
}

/// A rename would replace a live entry, which gives its readers on other NFS clients ESTALE.
/// Without hard links and RENAME_NOREPLACE, two writers may each keep their own bytes.
bool link_or_rename(const std::string& from, const std::string& to) {
  try {
    return os::link_file(from, to);
  } catch (const os::Failure& failure) {
    if (!means_no_hard_links(failure.error())) throw;
  }
  return !os::link_info_of(to) && os::rename_file(from, to);
}

bool is_symbolic_link(const std::string& path) {
  bool is_link = false;
  os::best_effort([&] { is_link = S_ISLNK(os::link_info_of(path).value_or(os::FileInfo{}).mode); });
  return is_link;
}

/// Makes a directory and any that are missing above it. False if it was there already.
bool make_with_parents(const std::string& path, bool shared) {
  // Other programs keep private things there, so the XDG specification asks for this mode.
  const mode_t mode = path == os::cache_home() ? S_IRWXU : directory_mode;
  try {
    return os::make_directory(path, mode);
  } catch (const os::Failure& failure) {
    if ((failure.error() != ENOENT && failure.error() != ESTALE) || os::parent_of(path) == path) {
      throw;
    }
  }
  const std::string parent = os::parent_of(path);
  os::refresh_directory(os::parent_of(parent));
  if (make_with_parents(parent, shared) && shared) {
    // The group needs only to pass through.
    if (const auto above = os::File::open(parent)) {
      above->set_mode(above->info().permissions() | S_IRGRP | S_IXGRP);
    }
  }
  return os::make_directory(path, mode);
}

}  // namespace

void make_directories(const std::string& path, bool shared) {
  if (!make_with_parents(path, shared) || !shared) return;
  if (const auto directory = os::File::open(path)) Trust{directory->info().group}.share(*directory);
}

Trust check_cache_directory(const Settings& settings) {
  const auto root = os::info_of(settings.cache_dir);
  if (!root) throw os::Failure(os::Call::opendir, settings.cache_dir, ENOENT);
  return Trust::within(settings.cache_dir, *root, settings.shared);
}

void append_record(const Settings& settings, const std::string& path, std::string_view text) {
  const Trust trust = check_cache_directory(settings);
  if (is_symbolic_link(path)) throw os::Failure(os::Call::open, path, ELOOP);
  os::File file = os::File::open_to_append(path, file_mode);
  trust.share(file);
  text.empty() ? file.touch() : file.write(text);
  file.close();
}

Directory::Directory(std::string root, const Space& space, Use use)
    : root_(std::move(root)), path_(root_ + '/' + space.directory()), use_(use) {}

std::string Directory::path_of(std::string_view file) const {
  return fmt::format("{}/{}", path_, file);
}

/// Throws Distrust for untrusted directories, and gives nothing if they do not exist yet.
std::optional<Trust> Directory::check_trust() const {
  if (const std::int64_t group = admitted_group_.load(); group != unchecked) {
    return group == no_group ? Trust{} : Trust{static_cast<gid_t>(group)};
  }
  const auto root = os::info_of(root_);
  if (!root) return std::nullopt;
  if (!root->is_directory()) throw os::Failure(os::Call::opendir, root_, ENOTDIR);
  const Trust trust = Trust::within(root_, *root, use_ == Use::shared);
  const auto space = os::info_of(path_);
  if (!space) return std::nullopt;
  // A new space is not yet open to the group, and stays so if its maker is killed at that moment.
  if (trust.group && (space->mode & S_IRWXG) != S_IRWXG) {
    bool removed = false;
    os::best_effort([&] {
      if (space->owner != ::geteuid()) {
        removed = os::remove_directory(path_);  // Only if it is empty.
      } else {
        trust.share(os::File::open(path_).value());
      }
    });
    if (removed) return std::nullopt;
  }
  trust.check(path_, *space);
  admitted_group_.store(trust.group ? std::int64_t{*trust.group} : no_group);
  return trust;
}

Trust Directory::make() const {
  admitted_group_.store(unchecked);
  make_directories(root_, use_ == Use::shared);
  if (const auto trust = check_trust())
    return *trust;  // Nothing is made in an untrusted directory.
  os::make_directory(path_, directory_mode);
  if (const auto trust = check_trust()) return *trust;
  throw os::Failure(os::Call::opendir, path_, ENOENT);
}

/// Most hits write nothing, so that ten thousand ranks do not all write. The first after a day
/// does, and the first after each sign that the cache is filling up.
bool Directory::needs_use_mark(const os::FileInfo& entry) const {
  return entry.age() > use_mark_interval || entry.modified < last_pressure(root_);
}

Lookup Directory::look(const std::string& file, const Key& key, bool mark_used) const {
  const std::string path = path_of(file);
  try {
    const bool as_given = use_ == Use::read_only;
    const std::optional<Trust> trust = as_given ? std::nullopt : check_trust();
    if (!trust && !as_given) return {};
    Lookup found;
    read_with_retries(path, [&](const os::File& opened, const os::FileInfo& info) {
      if (trust) trust->check(path, info);
      Entry entry = read_entry(opened, 0, info.size);
      if (Key::of(entry.identity()) != key) throw Damage("it is a copy of another entry");
      if (mark_used && needs_use_mark(info)) os::best_effort([&] { opened.touch(); });
      found.entry = std::move(entry);
    });
    if (!found.entry && !as_given && is_symbolic_link(path)) throw Damage("it is a dangling link");
    return found;
  } catch (const Damage& damage) {
    return {{}, Miss::damaged, fmt::format("{} is damaged: {}", path, damage.what())};
  } catch (const Distrust& distrust) {
    return {{}, Miss::untrusted, distrust.what()};
  } catch (const os::Failure& failure) {
    return {{}, Miss::unreadable, failure.what(), failure.is_outage()};
  }
}

Lookup Directory::inspect(const std::string& file, const Key& key) const {
  return look(file, key, false);
}

Lookup Directory::find(const std::string& file, const Key& key, std::string_view identity) const {
  Lookup found = look(file, key, use_ != Use::read_only);
  if (!found.entry || found.entry->identity() == identity) return found;
  return {{}, Miss::collision, path_of(file) + " holds another identity with the same key"};
}

void Directory::refresh() const {
  // A directory that is remembered as missing is found by opening the one above it.
  if (!os::refresh_directory(path_) && !os::refresh_directory(root_)) {
    os::refresh_directory(os::parent_of(root_));
  }
}

void Directory::refresh_by_listing() const {
  os::best_effort([&] { os::list_directory(path_); });
}

std::optional<os::File> Directory::create(std::string_view file) const {
  const std::string path = path_of(file);
  std::optional<Trust> trust;
  std::optional<os::File> created;
  try {
    trust = check_trust();
    if (trust) created = os::File::create(path, file_mode);
  } catch (const os::Failure& failure) {
    if (failure.error() != ENOENT && failure.error() != ESTALE) throw;
    // Someone has removed the directory, and perhaps made another in its place.
    os::refresh_directory(os::parent_of(root_));
    os::refresh_directory(root_);
    trust.reset();
  }
  if (!trust) {
    trust = make();
    created = os::File::create(path, file_mode);
  }
  if (!created) return std::nullopt;
  os::ScopedRemoval unfinished(path);
  trust->share(*created);
  unfinished.keep();
  return created;
}

bool Directory::remove(std::string_view file) const {
  const std::string path = path_of(file);
  if (!os::link_info_of(path).value_or(os::FileInfo{}).is_directory()) return os::remove_file(path);
  if (os::remove_directory(path)) return true;
  if (os::link_info_of(path)) throw os::Failure(os::Call::rmdir, path, ENOTEMPTY);
  return false;
}

bool Directory::publish(const std::string& file, const Key& token, const EntryFrame& entry,
                        bool is_copy) const {
  const std::string name = temporary_file(file, token);
  const std::string temporary = path_of(name);
  const os::ScopedRemoval removal(temporary);
  std::optional<os::File> written = create(name);
  if (!written) throw os::Failure(os::Call::create, temporary, EEXIST);
  for (const std::string_view piece : entry.pieces()) written->write(piece);
  if (!is_copy) written->sync();  // NFS reports a full disk only from here on.
  written->close();
  return link_or_rename(temporary, path_of(file));
}

}  // namespace kernkeep::inline v1::store
