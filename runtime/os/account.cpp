#include "os/account.hpp"

#include <grp.h>
#include <pwd.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <memory>
#include <string>
#include <vector>

namespace kernkeep::inline v1::os {
namespace {

/// A group whose record is longer has many members.
constexpr std::size_t longest_record = 16384;

struct CloseFile {
  void operator()(std::FILE* file) const noexcept { static_cast<void>(std::fclose(file)); }
};

/// A group's record leaves out those whose primary group it is. Only the local file is searched,
/// since listing a directory service can take minutes.
bool may_be_primary_for_another(gid_t group, uid_t user, std::vector<char>& buffer) {
  const std::unique_ptr<std::FILE, CloseFile> file(std::fopen("/etc/passwd", "re"));
  if (!file) return true;
  passwd record{};
  passwd* other = nullptr;
  for (;;) {
    const int error = ::fgetpwent_r(file.get(), &record, buffer.data(), buffer.size(), &other);
    if (error != 0) return error != ENOENT;
    if (other->pw_gid == group && other->pw_uid != user) return true;
  }
}

}  // namespace

bool is_private_group(gid_t group) {
  std::vector<char> buffer(longest_record);
  const uid_t user = ::geteuid();
  passwd user_record{};
  passwd* account = nullptr;
  ::getpwuid_r(user, &user_record, buffer.data(), buffer.size(), &account);
  if (!account || account->pw_gid != group) return false;
  const std::string name = account->pw_name;

  struct group group_record{};
  struct group* found = nullptr;
  ::getgrgid_r(group, &group_record, buffer.data(), buffer.size(), &found);
  if (!found || found->gr_name != name) return false;
  for (char* const* member = found->gr_mem; *member != nullptr; ++member) {
    if (*member != name) return false;
  }
  return !may_be_primary_for_another(group, user, buffer);
}

}  // namespace kernkeep::inline v1::os
