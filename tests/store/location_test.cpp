// Where a cache directory is, and what may be in its way.

#include "kernkeep/store.hpp"
#include "store/fixture.hpp"
#include "store/verify.hpp"

namespace kernkeep::test {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

using Location = StoreTest;

TEST_F(Location, OfRelativePathsIsFixedBeforeTheHostChangesDirectory) {
  Client(path() + "/shipped").get("shipped");
  fs::create_directory(path() + "/elsewhere");
  Child host(checked([&] {
    fs::current_path(path());
    settings = {.cache_dir = "cache", .path = {"shipped"}, .log = "log"};
    const store::Cache kernels = cache();
    const Store blobs(settings);
    blobs.get_or_create("blobs", "a", [] { return "first"; });
    fs::current_path("elsewhere");
    EXPECT_EQ(blobs.get_or_create("blobs", "a", [] { return "second"; }), "first");
    EXPECT_EQ(kernels.find({"kernel", "shipped"}).kind, Kind::hit);
    kernels.get_or_create({"kernel", "b"}, [](std::size_t) { return store::Product{"b"}; });
  }));
  EXPECT_EQ(host.wait(), 0);
  EXPECT_TRUE(fs::is_empty(path() + "/elsewhere"));
}

TEST_F(Location, OfAllTheUsersCachesIsMadePrivateAndNoOtherIs) {
  const auto mode_after_use = [&](const char* variable, const std::string& value,
                                  const std::string& made) {
    Child host(checked([&] {
      ::umask(022);
      ::clearenv();                                     // NOLINT(concurrency-mt-unsafe)
      ::setenv(variable, (path() + value).c_str(), 1);  // NOLINT(concurrency-mt-unsafe)
      settings = Settings::from_environment();
      get("a");
    }));
    EXPECT_EQ(host.wait(), 0);
    return fs::status(path() + made).permissions();
  };
  EXPECT_EQ(mode_after_use("HOME", "/home", "/home/.cache"), fs::perms{0700});
  EXPECT_EQ(mode_after_use("XDG_CACHE_HOME", "/xdg/", "/xdg"), fs::perms{0700});
  // An image may be filled by root and run by another user.
  EXPECT_EQ(mode_after_use("KERNKEEP_CACHE_DIR", "/opt/cache", "/opt"), fs::perms{0755});
}

TEST_F(Location, OfAnEntryOrClaimThatAFolderTakesIsReportedAndFreed) {
  get("other");
  for (const std::string& folder : {path_of("a"), store::claim_file(path_of("a"))}) {
    fs::create_directory(folder);
    const store::Verification found = store::verify(settings, false);
    ASSERT_THAT(found.findings, SizeIs(1));
    EXPECT_EQ(found.findings[0].miss, store::Miss::damaged);
    EXPECT_THAT(found.findings[0].message,
                HasSubstr(folder + " is damaged: it is not a regular file"));
    EXPECT_THAT(store::verify_read_only(settings.cache_dir).findings, SizeIs(1));
    EXPECT_TRUE(store::verify(settings, true).findings.at(0).removed);
    EXPECT_FALSE(fs::exists(folder));
  }
}

TEST_F(Location, OfAnEntryIsTakenBackFromAnEmptyFolderOnly) {
  get("other");
  fs::create_directory(path_of("a"));
  get("a");
  EXPECT_EQ(get("a").kind, Kind::hit);

  fs::create_directory(path_of("b"));
  write_file(path_of("b") + "/notes", "mine");
  EXPECT_THAT(get("b").faults, Not(IsEmpty()));
  const store::Verification repair = store::verify(settings, true);
  ASSERT_THAT(repair.findings, SizeIs(1));
  EXPECT_FALSE(repair.findings[0].removed);
  EXPECT_THAT(repair.faults, testing::ElementsAre(HasSubstr("not empty")));
  EXPECT_EQ(read_file(path_of("b") + "/notes"), "mine");
}

}  // namespace
}  // namespace kernkeep::test
