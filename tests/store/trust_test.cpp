// Owners, groups and permissions.

#include <sys/xattr.h>

#include "store/fixture.hpp"
#include "store/verify.hpp"

namespace kernkeep::test {
namespace {

using store::Miss;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

using Trust = StoreTest;

TEST_F(Trust, IsNotGivenToWhatAnyoneMayWrite) {
  get("a");
  for (const std::string& file : {settings.cache_dir, directory(), path_of("a")}) {
    fs::permissions(file, fs::perms::others_write, fs::perm_options::add);
    const store::Outcome outcome = get("a");
    EXPECT_EQ(outcome.miss, Miss::untrusted);
    EXPECT_THAT(outcome.faults, ElementsAre(testing::AllOf(HasSubstr(file), HasSubstr("o-w"))));
    fs::permissions(file, fs::perms::others_write, fs::perm_options::remove);
  }
}

TEST_F(Trust, InSharedModeStillExcludesTheWorld) {
  settings.shared = true;
  get("a");
  fs::permissions(settings.cache_dir, fs::perms::all);
  EXPECT_EQ(get("a").miss, Miss::untrusted);
}

TEST_F(Trust, IsGivenToAReadOnlyCacheAsItIs) {
  get("a");
  fs::permissions(path_of("a"), fs::perms::all);
  settings = {.path = {settings.cache_dir}};
  EXPECT_EQ(get("a").kind, Kind::hit);
}

TEST_F(Trust, IsKeptByOurOwnFilesUnderAnOpenUmask) {
  const mode_t previous = ::umask(0);
  get("a");
  ::umask(previous);
  EXPECT_EQ(get("a").kind, Kind::hit);
}

TEST_F(Trust, InSharedModeOpensNoDirectoryAboveTheCacheToWriting) {
  settings = {.cache_dir = path() + "/above/cache", .shared = true};
  const mode_t previous = ::umask(077);
  get("a");
  ::umask(previous);
  EXPECT_EQ(fs::status(path() + "/above").permissions() & fs::perms::all, fs::perms{0750});
  EXPECT_EQ(fs::status(settings.cache_dir).permissions(), fs::perms{02770});
}

constexpr uid_t alice = 61001;
constexpr uid_t bob = 61002;
constexpr gid_t team = 61100;

class Users : public StoreTest {
 protected:
  void SetUp() override {
    if (::geteuid() != 0 || ::chown(path().c_str(), 0, team) != 0) {
      GTEST_SKIP() << "only root can act as several users";
    }
    fs::permissions(path(), fs::perms{0755});
  }

  void make_team_directory(int mode) {
    settings.shared = true;
    fs::create_directory(settings.cache_dir);
    ASSERT_EQ(::chown(settings.cache_dir.c_str(), alice, team), 0);
    fs::permissions(settings.cache_dir, static_cast<fs::perms>(mode));
  }

  /// As a member of the team whose own group is another, and whose umask is 077.
  static void as(uid_t user, const std::function<void()>& steps) {
    Child process(checked([&] {
      become(user, user, {team});
      ::umask(077);
      steps();
    }));
    EXPECT_EQ(process.wait(), 0);
  }
};

TEST_F(Users, OfASharedCacheAllWriteToItsLog) {
  make_team_directory(02770);
  const std::string sticky = path() + "/sticky";
  fs::create_directory(sticky);
  fs::permissions(sticky, fs::perms{01777});
  for (const std::string& folder : {settings.cache_dir, sticky}) {
    settings.log = folder + "/log";
    for (const uid_t user : {alice, bob}) {
      as(user, [&] { cache().report(std::to_string(user), get("a")); });
      EXPECT_THAT(read_file(settings.log), HasSubstr(R"("kernel":")" + std::to_string(user)));
    }
    EXPECT_EQ(fs::status(settings.log).permissions(), fs::perms{0660});
  }
}

TEST_F(Users, OfASharedCacheHitPublishRepairAndPruneForEachOther) {
  for (const int mode : {02770, 0770}) {
    make_team_directory(mode);
    settings.max_files = 2;
    as(alice, [&] { get("old"), get("a"); });
    set_age(path_of("old"), 48h);
    as(bob, [&] {
      EXPECT_EQ(get("a").kind, Kind::hit);
      EXPECT_THAT(get("b").faults, IsEmpty());
      EXPECT_FALSE(fs::exists(path_of("old")));
      write_file(path_of("a"), "");
      EXPECT_EQ(get("a").miss, Miss::damaged);
    });
    as(alice, [&] { EXPECT_EQ(store::verify(settings, false).sound, 2); });
    fs::remove_all(settings.cache_dir);
  }
}

TEST_F(Users, OfASharedCacheAreNotShutOutByOneWhoWasKilled) {
  timing = {.heartbeat = 1ms, .lease = 3ms};
  bool killed = true;
  for (int target = 0; killed; ++target) {
    SCOPED_TRACE("killed at step " + std::to_string(target));
    make_team_directory(02770);
    Child first([&] {
      become(alice, alice, {team});
      ::umask(077);
      std::atomic<int> step = 0;
      const Interception seam([&](os::Call, std::string_view) {
        if (step++ == target) ::kill(::getpid(), SIGKILL);
        return os::Injection{};
      });
      get("a");
      return 0;
    });
    killed = first.wait() == -SIGKILL;
    as(bob, [&] {
      get("a");
      EXPECT_EQ(get("a").kind, Kind::hit);
    });
    fs::remove_all(settings.cache_dir);
  }
}

TEST_F(Users, DoNotRunEachOthersEntriesUnlessTheyAskTo) {
  make_team_directory(02770);
  as(alice, [&] { get("a"); });
  settings.shared = false;
  as(bob, [&] { EXPECT_THAT(get("a").faults, ElementsAre(HasSubstr("KERNKEEP_SHARED=1"))); });
}

TEST_F(Users, DoNotTrustWhatTheirTeamMayWrite) {
  get("a");
  for (const std::string& file : {settings.cache_dir, directory(), path_of("a")}) {
    ASSERT_EQ(::chown(file.c_str(), 0, team), 0);
    fs::permissions(file, fs::perms::group_write, fs::perm_options::add);
    EXPECT_THAT(get("a").faults, ElementsAre(testing::AllOf(HasSubstr(file), HasSubstr("g-w"))));
    fs::permissions(file, fs::perms::group_write, fs::perm_options::remove);
  }
}

/// Alice's cache, all of it writable by her own group, in a root directory with its own accounts.
class OwnGroup : public Users {
 protected:
  void SetUp() override {
    Users::SetUp();
    if (IsSkipped()) return;
    get("a");
    for (const std::string& file : {settings.cache_dir, directory(), path_of("a")}) {
      ASSERT_EQ(::chown(file.c_str(), alice, alice), 0);
      fs::permissions(file, fs::perms{0775});
    }
    fs::create_directory(path() + "/etc");
    fs::permissions(path() + "/etc", fs::perms{0755});
  }

  bool hits(const std::string& group, const std::string& more_users = "") {
    write_file(path() + "/etc/passwd", "alice:x:61001:61001::/:/bin/sh\n" + more_users);
    write_file(path() + "/etc/group", group + '\n');
    for (const char* file : {"/etc/passwd", "/etc/group"}) {
      fs::permissions(path() + file, fs::perms{0644});
    }
    Child process([&] {
      if (::chroot(path().c_str()) != 0 || ::chdir("/") != 0) return 2;
      become(alice, alice);
      return Client("/cache").get("a").kind == Kind::hit ? 1 : 0;
    });
    const int status = process.wait();
    EXPECT_THAT(status, testing::AnyOf(0, 1));
    return status == 1;
  }
};

TEST_F(OwnGroup, IsTrustedWhileItHasNoOtherMember) {
  EXPECT_TRUE(hits("alice:x:61001:"));
  EXPECT_TRUE(hits("alice:x:61001:alice"));
  EXPECT_FALSE(hits("alice:x:61001:alice,bob"));
  EXPECT_FALSE(hits("alice:x:61001:", "bob:x:61002:61001::/:/bin/sh\n"));
  // A directory service does not list those whose primary group this is.
  EXPECT_FALSE(hits("users:x:61001:"));
  EXPECT_FALSE(hits(""));
}

TEST_F(OwnGroup, IsNotTrustedWhereItsBitsStandForAnAccessControlList) {
  // As `setfacl -m u:bob:rwx` stores it: a version, then a tag, permissions and id for each rule.
  const std::uint32_t list[] = {2,   0x70001, ~0U, 0x70002, bob, 0x50004,
                                ~0U, 0x70010, ~0U, 0x50020, ~0U};
  if (::setxattr(settings.cache_dir.c_str(), "system.posix_acl_access", list, sizeof list, 0) < 0) {
    GTEST_SKIP() << "this file system has no access control lists";
  }
  EXPECT_FALSE(hits("alice:x:61001:"));
}

TEST_F(Users, AreAdvisedToCloseAnOpenCacheInOneStep) {
  make_team_directory(0755);
  settings.shared = false;
  as(alice, [&] { get("a"); });
  const std::vector all{settings.cache_dir, directory(), path_of("a")};
  for (const std::string& file : all) fs::permissions(file, fs::perms::all);
  as(alice, [&] { EXPECT_THAT(get("a").faults, ElementsAre(HasSubstr("chmod -R go-w"))); });
  for (const std::string& file : all) fs::permissions(file, fs::perms{0755});
  as(alice, [&] { EXPECT_EQ(get("a").kind, Kind::hit); });
}

TEST_F(Users, AreNotAdvisedToDoWhatTheyCannotOrShouldNot) {
  const auto only_to_move = ElementsAre(testing::AllOf(
      HasSubstr("KERNKEEP_CACHE_DIR"), Not(HasSubstr("chmod")), Not(HasSubstr("KERNKEEP_SHARED"))));
  make_team_directory(0755);
  settings.shared = false;
  EXPECT_THAT(get("a").faults, only_to_move);  // Root is not in the team.
  as(bob, [&] { EXPECT_THAT(get("a").faults, only_to_move); });
  fs::permissions(settings.cache_dir, fs::perms::all);
  as(bob, [&] { EXPECT_THAT(get("a").faults, only_to_move); });
  fs::permissions(settings.cache_dir, fs::perms{01777});  // Like /tmp.
  as(alice, [&] { EXPECT_THAT(get("a").faults, only_to_move); });
}

TEST_F(Users, DoNotTrustAStrangersGroup) {
  make_team_directory(02775);
  as(alice, [&] { get("a"); });
  ASSERT_EQ(::chown(settings.cache_dir.c_str(), alice, alice), 0);
  as(bob, [&] { EXPECT_EQ(get("a").miss, Miss::untrusted); });
}

TEST_F(Users, HitInACacheThatIsReadOnlyAndBuildTheRestInMemory) {
  const mode_t previous = ::umask(022);
  get("a");
  ::umask(previous);
  set_age(path_of("a"), 48h);
  as(bob, [&] {
    const store::Outcome found = get("a");
    EXPECT_EQ(found.kind, Kind::hit);
    EXPECT_THAT(found.faults, IsEmpty());
    EXPECT_FALSE(get("b").waited);
    EXPECT_THAT(Client(path() + "/home/.cache/kernkeep").get("b").faults,
                ElementsAre(HasSubstr("Permission denied")));
  });
}

}  // namespace
}  // namespace kernkeep::test
