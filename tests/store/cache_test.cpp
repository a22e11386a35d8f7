// Finding and publishing, with one process at a time.

#include <sys/resource.h>

#include "store/fixture.hpp"
#include "store/reader.hpp"

namespace kernkeep::test {
namespace {

using os::Call;
using store::Miss;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

using Lookups = StoreTest;
using Publishing = StoreTest;

std::vector<Call> calls_of(const std::function<void()>& steps) {
  std::vector<Call> calls;
  const Interception watch([&](Call call, std::string_view) {
    calls.push_back(call);
    return os::Injection{};
  });
  steps();
  return calls;
}

TEST_F(Lookups, ProduceOnceAndThenHit) {
  EXPECT_EQ(get("a").kind, Kind::produced);
  EXPECT_EQ(get("a").kind, Kind::hit);
  EXPECT_THAT(files(), ElementsAre(path_of("a")));
}

TEST_F(Lookups, ThatMissCreateNothing) {
  EXPECT_EQ(cache().find({"kernel", "a"}).kind, Kind::missed);
  EXPECT_FALSE(fs::exists(settings.cache_dir));
}

TEST_F(Lookups, ThatHitMakeTheSameFourCallsAmongTenThousandEntriesAsAmongTen) {
  get("a");
  for (const int count : {10, 10'000}) {
    for (auto i = static_cast<int>(files().size()); i < count; ++i) {
      fs::create_hard_link(path_of("a"), path_of(std::to_string(i)));
    }
    const store::Cache warm = cache();
    warm.find({"kernel", "a"});
    EXPECT_THAT(calls_of([&] { warm.get_or_create({"kernel", "a"}, nullptr); }),
                ElementsAre(Call::open, Call::stat, Call::read, Call::stat));
  }
}

TEST_F(Lookups, MapALargeEntryOnlyOnAFileSystemKnownToBeLocal) {
  payload_size = store::mapping_threshold;
  get("a");
  const bool local = os::File::open(path_of("a"))->file_system().local;
  EXPECT_EQ(std::ranges::count(calls_of([&] { get("a"); }), Call::map), local ? 1 : 0);
  const Interception unknown([](Call call, std::string_view) {
    EXPECT_NE(call, Call::map);
    return os::Injection{call == Call::statfs ? ENOSYS : 0};
  });
  EXPECT_EQ(get("a").kind, Kind::hit);
}

TEST_F(Lookups, ReplaceADamagedEntryOnce) {
  get("other");
  get("a");
  const std::string whole = read_file(path_of("a"));
  std::vector<std::string> damaged = {"", whole.substr(0, whole.size() / 2), whole + '\0',
                                      std::string(whole.size(), '\0'), read_file(path_of("other"))};
  for (std::size_t i = 0; i < whole.size(); i += effort(13, 1)) {
    damaged.emplace_back(whole)[i] ^= 0x10;
  }
  for (const std::string& bytes : damaged) {
    write_file(path_of("a"), bytes);
    const store::Outcome outcome = get("a");
    EXPECT_EQ(outcome.kind, Kind::produced);
    EXPECT_EQ(outcome.miss, Miss::damaged);
    EXPECT_EQ(get("a").kind, Kind::hit);
  }
}

TEST_F(Lookups, ReplaceWhatIsNoEntryAtAll) {
  const std::string entry = path_of("a");
  const std::function<void()> intruders[] = {
      [&] { ::mkfifo(entry.c_str(), 0600); },
      [&] { fs::create_symlink("nowhere", entry); },
      [&] { fs::create_symlink(entry, entry); },
      [&] {
        write_file(entry, "");
        fs::resize_file(entry, std::uint64_t{1} << 40);
      },
  };
  get("a");
  for (const auto& intrude : intruders) {
    fs::remove(entry);
    intrude();
    EXPECT_EQ(get("a").miss, Miss::damaged);
    EXPECT_EQ(get("a").kind, Kind::hit);
  }
}

TEST_F(Lookups, FollowLinksInReadOnlyCaches) {
  get("a");
  const Client farm(path() + "/farm");
  fs::create_directories(farm.directory());
  fs::create_symlink(path_of("a"), farm.path_of("a"));
  settings = {.path = {farm.settings.cache_dir}};
  EXPECT_EQ(get("a").kind, Kind::hit);
}

TEST_F(Lookups, ReopenAfterAPartialReadZerosOrAStaleHandle) {
  get("a");
  for (const os::Injection fault :
       {os::Injection{.most_bytes = 0}, os::Injection{.most_bytes = 100, .zero_fill = true},
        os::Injection{.error = ESTALE}}) {
    int opens = 0;
    const Interception twice([&](Call call, std::string_view) {
      opens += call == Call::open ? 1 : 0;
      return call == Call::read && opens <= 2 ? fault : os::Injection{};
    });
    const store::Outcome outcome = get("a");
    EXPECT_EQ(outcome.kind, Kind::hit);
    EXPECT_THAT(outcome.faults, IsEmpty());
    EXPECT_EQ(opens, 3);
  }
}

TEST_F(Lookups, NeverRemoveAnEntryForAnInputError) {
  get("a");
  const Interception failing([&](Call call, std::string_view file) {
    EXPECT_FALSE(file == path_of("a") && (call == Call::unlink || call == Call::rename));
    return os::Injection{call == Call::read && file == path_of("a") ? EIO : 0};
  });
  EXPECT_EQ(get("a").miss, Miss::unreadable);
}

TEST_F(Lookups, DoNotSitOutOneTimeOutAfterAnother) {
  // The server goes before the first look, or after one that the client answers from memory.
  for (const bool remembers : {false, true}) {
    int time_outs = 0;
    const Interception outage([&](Call call, std::string_view file) {
      if (file == "stderr" || (remembers && call == Call::stat)) return os::Injection{};
      ++time_outs;
      return os::Injection{EIO};
    });
    EXPECT_THAT(get("a").faults, ElementsAre(HasSubstr("Input/output error")));
    EXPECT_EQ(time_outs, remembers ? 2 : 1);
  }
}

TEST_F(Lookups, OfABatchGiveUpADirectoryThatIsDownButNotForOneBadFile) {
  std::vector<std::string> identities(20);
  std::vector<store::Wanted> requests(20);
  for (int i = 0; i < 20; ++i) requests[i] = {"kernel", identities[i] = std::to_string(i)};
  const auto hits = [&] {
    const auto outcomes = cache().get_or_create(
        requests, [&](std::size_t i) { return store::Product{payload_for(identities[i])}; });
    for (int i = 0; i < 20; ++i) EXPECT_EQ(outcomes[i].payload, payload_for(identities[i]));
    return std::ranges::count(outcomes, Kind::hit, &store::Outcome::kind);
  };
  const auto time_outs_under = [&](const std::string& down, bool remembers) {
    int time_outs = 0;
    const Interception outage([&](Call call, std::string_view file) {
      if (!file.starts_with(down) || (remembers && call == Call::stat)) return os::Injection{};
      ++time_outs;
      return os::Injection{EIO};
    });
    hits();
    return time_outs;
  };
  EXPECT_EQ(time_outs_under(settings.cache_dir, false), 2);
  EXPECT_EQ(time_outs_under(settings.cache_dir, true), 4);
  settings.path = {path() + "/site"};
  EXPECT_EQ(time_outs_under(settings.path[0], true), 2);

  const Interception bad_block([&](Call call, std::string_view file) {
    return os::Injection{call == Call::read && file == path_of("0") ? EIO : 0};
  });
  EXPECT_EQ(hits(), 19);
}

TEST_F(Lookups, CompareTheIdentitySoThatACollisionIsAMiss) {
  get("a");
  const store::Directory found(settings.cache_dir, space, store::Directory::Use::personal);
  const Key key = Key::of("a");
  EXPECT_EQ(found.find(store::entry_file("kernel", key), key, "b").miss, Miss::collision);
}

TEST_F(Lookups, SearchReadOnlyCachesFirstAndNeverWriteToThem) {
  const Client site(path() + "/site");
  site.get("a");
  site.get("broken");
  get("a");
  write_file(site.path_of("broken"), "");
  set_age(site.path_of("a"), 100h);
  const auto stamp = fs::last_write_time(site.path_of("a"));
  settings.path = {path() + "/missing", site.settings.cache_dir};
  EXPECT_EQ(get("a").tier, store::Tier::path);
  EXPECT_EQ(get("broken").kind, Kind::produced);
  EXPECT_EQ(get("broken").tier, store::Tier::cache);
  EXPECT_EQ(fs::last_write_time(site.path_of("a")), stamp);
  EXPECT_EQ(read_file(site.path_of("broken")), "");
}

TEST_F(Lookups, MarkAnEntryAsUsedOnlyOnceADay) {
  get("a");
  for (const auto& [age, touches] : {std::pair{23h, 0}, {25h, 1}, {-1000h, 1}}) {
    set_age(path_of("a"), age);
    EXPECT_EQ(std::ranges::count(calls_of([&] { get("a"), get("a"); }), Call::touch), touches);
  }
}

TEST_F(Publishing, OnAFullDiskGivesTheAnswerAndLeavesNothing) {
  for (const Call failing : {Call::create, Call::write, Call::sync, Call::close, Call::link}) {
    for (const int error : {ENOSPC, EDQUOT}) {
      // From the start, and from when the claim is held.
      for (bool full : {true, false}) {
        const Interception disk([&](Call call, std::string_view) {
          return os::Injection{full && call == failing ? error : 0};
        });
        EXPECT_THAT(get("a", [&] { full = true; }).faults,
                    testing::Contains(HasSubstr(os::error_text(error))));
        EXPECT_THAT(files(), IsEmpty());
      }
    }
  }
}

TEST_F(Publishing, BeyondTheFileSizeLimitRaisesNoSignal) {
  payload_size = 10'000;
  Child limited(checked([&] {
    const rlimit limit{4096, 4096};
    ::setrlimit(RLIMIT_FSIZE, &limit);
    EXPECT_THAT(get("a").faults, ElementsAre(HasSubstr(os::error_text(EFBIG))));
  }));
  EXPECT_EQ(limited.wait(), 0);
  EXPECT_THAT(files(), IsEmpty());
}

TEST_F(Publishing, RenamesWhereThereAreNoHardLinks) {
  for (const int error : {ENOSYS, EPERM, ENOLCK, EOPNOTSUPP}) {
    const Interception no_links(Call::link, error);
    const store::Outcome outcome = get("a");
    EXPECT_THAT(outcome.faults, IsEmpty());
    EXPECT_FALSE(outcome.waited);
    EXPECT_THAT(files(), ElementsAre(path_of("a")));
    EXPECT_EQ(get("a").kind, Kind::hit);
    fs::remove(path_of("a"));
  }
}

TEST_F(Publishing, MakesADirectoryAgainThatWasRemovedMeanwhile) {
  EXPECT_THAT(get("a", [&] { fs::remove_all(settings.cache_dir); }).faults, IsEmpty());
  EXPECT_EQ(get("a").kind, Kind::hit);
}

TEST_F(Publishing, IsLeftOutForAPrivateProduct) {
  const auto produce = [](std::size_t) { return store::Product{"mine", false}; };
  EXPECT_EQ(cache().get_or_create({"kernel", "a"}, produce).payload, "mine");
  EXPECT_THAT(files(), IsEmpty());
}

TEST_F(Publishing, IntoAnUnusableDirectoryWarnsOnceAndLogsEachFault) {
  write_file(settings.cache_dir, "a file, not a directory");
  settings.log = path() + "/log";
  const std::string messages = messages_of([&] { get("a"), get("b"); });
  EXPECT_EQ(std::ranges::count(messages, '\n'), 1);
  EXPECT_THAT(messages, HasSubstr(settings.cache_dir + ": Not a directory"));
  EXPECT_THAT(read_file(settings.log),
              HasSubstr(R"({"event":"fault","kernel":"kernel","key":")" + Key::of("b").hex()));
}

TEST_F(Publishing, WithNoDirectoryTouchesNoFile) {
  settings.cache_dir.clear();
  EXPECT_THAT(calls_of([&] { EXPECT_EQ(get("a").miss, Miss::no_cache); }), IsEmpty());
}

}  // namespace
}  // namespace kernkeep::test
