#include "store/trust.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include "os/account.hpp"
#include "os/directory.hpp"
#include "os/host.hpp"

namespace kernkeep::inline v1::store {
namespace {

bool has_trusted_owner(const os::FileInfo& info) {
  return info.owner == 0 || info.owner == ::geteuid();
}

/// Debian and Ubuntu give each user a group of their own, and a umask that lets it write. Where
/// there is an access control list, the group's bits of the mode stand for everyone on it.
bool lets_others_in_group_write(const std::string& path, const os::FileInfo& info) {
  if ((info.mode & S_IWGRP) == 0) return false;
  return !os::is_private_group(info.group) || os::may_have_access_list(path);
}

constexpr std::string_view move_the_cache = "set KERNKEEP_CACHE_DIR to a directory of your own";

/// What this user can do to end the distrust. `bits` are the permissions to take away, if any.
std::string advice(const os::FileInfo& info, std::string_view bits, bool shared) {
  const uid_t user = ::geteuid();
  // A sticky directory, such as /tmp, is open to all on purpose.
  const bool can_close =
      has_trusted_owner(info) && (user == 0 || user == info.owner) && (info.mode & S_ISVTX) == 0;
  std::string text(info.is_directory() ? move_the_cache : "`kernkeep verify --repair` removes it");
  if (can_close) text = fmt::format("chmod {}{}", info.is_directory() ? "-R " : "", bits);
  const bool can_share = !shared && info.is_directory() &&
                         (info.mode & (S_IRWXG | S_IWOTH)) == S_IRWXG &&
                         os::is_member_of(info.group);
  if (can_share) text += fmt::format("; or KERNKEEP_SHARED=1 admits group {}", info.group);
  return text;
}

}  // namespace

Trust Trust::within(const std::string& path, const os::FileInfo& info, bool shared) {
  Trust trust;
  // A stranger's directory does not get to name a group of strangers.
  if (shared && (has_trusted_owner(info) || os::is_member_of(info.group))) trust.group = info.group;
  if (shared && !trust.group) {
    throw Distrust(
        fmt::format("{} is not trusted: it belongs to user {} and to group {}, which "
                    "this user is not in ({})",
                    path, info.owner, info.group, move_the_cache));
  }
  trust.check(path, info);
  return trust;
}

void Trust::check(const std::string& path, const os::FileInfo& info) const {
  const bool admitted = group == info.group;
  const bool world_writes = (info.mode & S_IWOTH) != 0;
  const bool group_writes = !admitted && lets_others_in_group_write(path, info);
  const auto refuse = [&](std::string_view why) {
    const std::string bits =
        fmt::format("{}{}-w", group_writes ? "g" : "", world_writes ? "o" : "");
    throw Distrust(fmt::format("{} is not trusted: {} ({})", path, why,
                               advice(info, bits, group.has_value())));
  };
  if (world_writes) refuse("anyone may write to it");
  if (admitted) return;
  const std::string sharing =
      group ? fmt::format(", and the cache is shared with group {} only", *group) : "";
  if (!has_trusted_owner(info)) refuse(fmt::format("it belongs to user {}{}", info.owner, sharing));
  if (group_writes) refuse(fmt::format("group {} may write to it{}", info.group, sharing));
}

void Trust::share(const os::File& file) const {
  if (!group) return;
  const os::FileInfo info = file.info();
  if (info.group != *group) file.set_group(*group);
  // The group needs to write to an entry only to mark it as used.
  const mode_t wanted = info.is_directory() ? S_ISGID | 0770 : 0660;
  if ((info.mode & wanted) != wanted) file.set_mode(info.permissions() | wanted);
}

}  // namespace kernkeep::inline v1::store
