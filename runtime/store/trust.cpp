#include "store/trust.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include "os/host.hpp"

namespace kernkeep::inline v1::store {
namespace {

bool has_trusted_owner(const os::FileInfo& info) {
  return info.owner == 0 || info.owner == ::geteuid();
}

}  // namespace

Trust Trust::within(const std::string& path, const os::FileInfo& info, bool shared) {
  Trust trust;
  // A stranger's directory does not get to name a group of strangers.
  if (shared && (has_trusted_owner(info) || os::is_member_of(info.group))) trust.group = info.group;
  if (shared && !trust.group) {
    throw Distrust(
        fmt::format("{} is not trusted: it belongs to user {} and to group {}, which "
                    "this user is not in",
                    path, info.owner, info.group));
  }
  trust.check(path, info);
  return trust;
}

void Trust::check(const std::string& path, const os::FileInfo& info) const {
  const auto refuse = [&](std::string_view why, std::string_view cure) {
    throw Distrust(fmt::format("{} is not trusted: {} ({})", path, why, cure));
  };
  if ((info.mode & S_IWOTH) != 0) refuse("anyone may write to it", "chmod o-w");
  if (group == info.group) return;
  const std::string cure = group ? fmt::format("the cache is shared with group {} only", *group)
                                 : "KERNKEEP_SHARED=1 admits the directory's group";
  if (!has_trusted_owner(info)) refuse(fmt::format("it belongs to user {}", info.owner), cure);
  if ((info.mode & S_IWGRP) != 0) {
    refuse(fmt::format("group {} may write to it", info.group), "chmod g-w; " + cure);
  }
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
