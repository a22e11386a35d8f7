#include <gmock/gmock.h>

#include <cmath>
#include <sstream>

#include "os/directory.hpp"
#include "os/fork.hpp"
#include "os/host.hpp"
#include "os/log.hpp"
#include "support/child.hpp"
#include "support/files.hpp"
#include "support/interception.hpp"
#include "support/scratch.hpp"

namespace kernkeep::test {
namespace {

TEST(File, CarriesOnAfterInterruptionsAndShortCounts) {
  const Scratch scratch;
  int calls = 0;
  const Interception choppy([&](os::Call, std::string_view) {
    return os::Injection{.error = ++calls % 2 == 0 ? EINTR : 0, .most_bytes = 3};
  });
  os::File::create(scratch / "f", 0600)->write("0123456789");
  EXPECT_EQ(os::File::open(scratch / "f")->read(1, 100), "123456789");
}

TEST(File, TellsAnOrdinaryAnswerFromAFailure) {
  const Scratch scratch;
  EXPECT_FALSE(os::File::open(scratch / "f"));
  EXPECT_TRUE(os::File::create(scratch / "f", 0600));
  EXPECT_FALSE(os::File::create(scratch / "f", 0600));
  EXPECT_THAT([&] { os::File::create(scratch / "no/f", 0600); },
              testing::ThrowsMessage<os::Failure>("create " + scratch / "no/f" +
                                                  ": No such file or directory"));
}

TEST(File, MapsARangeThatStartsWithinAPage) {
  const Scratch scratch;
  write_file(scratch / "f", std::string(70'000, ' ') + "here");
  EXPECT_EQ(os::File::open(scratch / "f")->copy_mapped(70'000, 4), "here");
}

TEST(File, NeverTakesThePlaceOfAClosedStandardStream) {
  const Scratch scratch;
  Child host([&] {
    ::close(STDERR_FILENO);
    const auto file = os::File::create(scratch / "f", 0600);
    os::notify("meant for the terminal");
    return static_cast<int>(file->info().size);
  });
  EXPECT_EQ(host.wait(), 0);
}

TEST(FileSystem, IsLocalOnlyWhenKnownToBe) {
  EXPECT_TRUE(os::FileSystem::of_type(0xef53).local);
  // NFS, Lustre, GPFS, FUSE, an overlay and an unknown one.
  for (const std::uint32_t type : {0x6969, 0x0bd00bd0, 0x47504653, 0x65735546, 0x794c7630, 0x1}) {
    EXPECT_FALSE(os::FileSystem::of_type(type).local) << type;
  }
}

TEST(Directory, FindsTheParentOfAnyPath) {
  EXPECT_EQ(os::parent_of("/a/b/"), "/a");
  EXPECT_EQ(os::parent_of("/a"), "/");
  EXPECT_EQ(os::parent_of("/"), "/");
  EXPECT_EQ(os::parent_of("a"), ".");
}

TEST(Log, KeepsAnyTextWithinItsStringAndItsFieldsInOrder) {
  const auto line_for = [](std::string_view text) {
    const Scratch scratch;
    os::EventLog({.log = scratch / "log"})
        .record("hit", "k", {}, {{"text", text}, {"n", std::nan("")}});
    return read_file(scratch / "log");
  };
  EXPECT_THAT(line_for("\"\\\n é"), testing::HasSubstr(R"("text":"\"\\\n é",)"));
  // A stray byte, an overlong form, a surrogate, and a sequence that is cut short.
  for (const std::string_view bad : {"\xff", "\xc0\xaf", "\xed\xa0\x80", "\xe2\x82"}) {
    EXPECT_THAT(line_for(bad),
                testing::MatchesRegex(R"(\{"event":"hit","kernel":"k","key":"0{32}","text":)"
                                      "\"(\ufffd)+\","
                                      R"("n":null,"time":[0-9.]+,"host":"[^"]*","pid":[0-9]+\}.)"));
  }
}

TEST(Log, KeepsTheLinesOfManyProcessesWhole) {
  const Scratch scratch;
  const os::EventLog log({.log = scratch / "log"});
  run_ranks(4, [&](int) {
    for (int i = 0; i < 25; ++i) log.record("hit", "k", {}, {{"seconds", 0.5}});
    return 0;
  });
  std::istringstream lines(read_file(scratch / "log"));
  int count = 0;
  for (std::string line; std::getline(lines, line); ++count) {
    EXPECT_THAT(line, testing::MatchesRegex(R"(\{"event":"hit",[^{]*"seconds":0\.5,[^{]*\})"));
  }
  EXPECT_EQ(count, 100);
}

TEST(Log, ToAClosedPipeRaisesNoSignal) {
  Child host([] {
    std::signal(SIGPIPE, SIG_DFL);
    int ends[2];
    if (::pipe(ends) != 0 || ::dup2(ends[1], STDERR_FILENO) < 0) return 1;
    ::close(ends[0]);
    os::EventLog({.log = "stderr"}).record("hit", "k", {});
    return 0;
  });
  EXPECT_EQ(host.wait(), 0);
}

TEST(Host, CountsForks) {
  const auto generation = [] { return static_cast<int>(os::fork_generation()); };
  EXPECT_EQ(Child([&] { return Child(generation).wait(); }).wait(), 2);
  EXPECT_EQ(generation(), 0);
}

TEST(Host, KnowsWhenAProcessHasEnded) {
  Child child([] { return ::pause(); });
  const pid_t pid = child.pid();
  EXPECT_FALSE(os::has_ended(pid));
  child.signal(SIGKILL);
  child.wait();
  EXPECT_TRUE(os::has_ended(pid));
}

}  // namespace
}  // namespace kernkeep::test
