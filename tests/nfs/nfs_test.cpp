// The store on real NFS clients. `run` starts this program in the lab; docs/clusters.md shows how
// to point it at a site's own mounts.

#include <fcntl.h>
#include <sys/resource.h>

#include <iostream>
#include <random>

#include "kernkeep/runtime.hpp"
#include "nfs/mounts.hpp"
#include "store/fixture.hpp"
#include "store/prune.hpp"
#include "store/reader.hpp"
#include "store/verify.hpp"

namespace kernkeep::test {
namespace {

using testing::IsEmpty;

class Nfs : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_GE(mounts.count(), 2) << "KERNKEEP_NFS_MOUNTS must name mounts of one directory";
  }

  Client client(int number) const {
    Client view(mounts.directory(number) + "/cache");
    view.payload_size = 20'000;  // Several pages, so that a read can be torn.
    return view;
  }

  static std::string any_entry(std::mt19937& random) { return std::to_string(random() % 4); }

  /// Deletes, replaces, truncates, prunes and restores entries, until the process is killed.
  static int vandalise(const Client& vandal) {
    ::umask(022);
    std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
    for (std::error_code lost_a_race;; std::this_thread::sleep_for(10ms)) {
      const std::string identity = any_entry(random);
      const std::string entry = vandal.path_of(identity);
      const std::string spare = vandal.settings.cache_dir + "/spare";
      switch (random() % 8) {
        case 0:
          fs::remove(entry, lost_a_race);
          break;
        case 1:
          fs::resize_file(entry, random() % 2 * 5000, lost_a_race);
          break;
        case 2:
          store::prune(vandal.settings.cache_dir, {.files = random() % 4});
          break;
        default:
          write_file(spare,
                     store::encode_entry(identity, payload_for(identity, vandal.payload_size)));
          fs::create_directory(vandal.directory(), lost_a_race);
          fs::rename(spare, entry, lost_a_race);
      }
    }
  }

  /// Loads entries, each of which must be right, for as long as `more` says.
  static void load_while(const Client& reader, unsigned seed,
                         const std::function<bool(Kind)>& more) {
    std::mt19937 random(seed);
    while (more(reader.get(any_entry(random)).kind)) {
    }
  }

  /// What a cache must do once a fault is over, with no help.
  void expect_recovery(int writer, int reader) const {
    client(writer).get("afterwards");
    EXPECT_EQ(client(reader).get("afterwards").kind, Kind::hit);
  }

  Mounts mounts;
};

TEST_F(Nfs, EntriesSmallAndLargeAreReadAndNeverMapped) {
  for (const std::size_t size : {std::size_t{100}, 2 * store::mapping_threshold}) {
    Client writer = client(0);
    Client reader = client(1);
    writer.payload_size = reader.payload_size = size;
    writer.get(std::to_string(size));
    const std::uint64_t before = mounts.traffic(1).bytes_read;
    const Interception watch([](os::Call call, std::string_view) {
      EXPECT_NE(call, os::Call::map);
      return os::Injection{};
    });
    EXPECT_EQ(reader.get(std::to_string(size)).kind, Kind::hit);
    EXPECT_GE(mounts.traffic(1).bytes_read - before, size);
  }
}

TEST_F(Nfs, EightProcessesCompileNineKernelsOnceEach) {
  std::vector<Recipe> recipes(9);
  for (int i = 0; i < 9; ++i) {
    recipes[i] = {.language = Language::c,
                  .source = "int scale(int x) { return FACTOR * x; }",
                  .defines = {{"FACTOR", std::to_string(i)}},
                  .entries = {"scale"}};
  }
  const Shared<std::uint64_t> compiles;
  const auto rank_body = [&](int rank) {
    const Runtime runtime(client(rank).settings);
    const std::vector<Kernel> kernels = runtime.compile(recipes);
    for (int i = 0; i < 9; ++i) EXPECT_EQ(kernels[i].function<int(int)>("scale")(7), 7 * i);
    EXPECT_EQ(runtime.statistics().faults, 0);
    *compiles += runtime.statistics().compiles;
  };
  EXPECT_EQ(run_ranks(8, checked(rank_body)), 0);
  EXPECT_EQ(*compiles, 9);
  EXPECT_EQ(store::verify(client(0).settings, false).sound, 9);
}

TEST_F(Nfs, AWaiterHasTheEntryWithinASecondOfItsPublication) {
  // A stalled machine can spoil a round. Waiting for NFS to forget would spoil them all.
  auto best = os::Clock::duration::max();
  for (int round = 0; round < 5 && best >= 1s; ++round) {
    const std::string identity = std::to_string(round);
    const Shared<> claimed;
    const Shared<os::Clock::time_point> published;
    const Shared<os::Clock::time_point> last_arrival;
    const auto rank_body = [&](int rank) {
      if (rank == 0) {
        client(0).get(identity, [&] {
          ++*claimed;
          std::this_thread::sleep_for(2s);  // The waiters' pauses reach their longest.
          *published = os::Clock::now();
        });
        return;
      }
      claimed.await(1);
      EXPECT_EQ(client(rank).get(identity).kind, Kind::hit);
      *last_arrival = os::Clock::now();
    };
    ASSERT_EQ(run_ranks(mounts.count(), checked(rank_body)), 0);
    best = std::min(best, last_arrival->load() - published->load());
  }
  std::cout << "the last waiter had it after " << best / 1ms << " ms\n";
  EXPECT_LT(best, 1s);
}

TEST_F(Nfs, ALookupIsNotMisledByARememberedMiss) {
  for (const char* identity : {"with no directory yet", "in a known directory"}) {
    EXPECT_EQ(client(1).cache().find({"kernel", identity}).kind, Kind::missed);
    client(0).get(identity);
    EXPECT_EQ(client(1).cache().find({"kernel", identity}).kind, Kind::hit) << identity;
  }
}

TEST_F(Nfs, ARunningProcessCarriesOnWhenAnotherClientRemovesTheWholeCache) {
  const store::Cache running = client(1).cache();
  const auto get = [&](std::string_view identity) {
    return running.get_or_create({"kernel", identity}, [](auto) { return store::Product{"x"}; });
  };
  for (const bool made_again : {false, true}) {
    get("a");
    os::list_directory(mounts.directory(0));
    fs::remove_all(client(0).settings.cache_dir);
    if (made_again) client(0).get("other");
    EXPECT_THAT(get("b").faults, IsEmpty());
    EXPECT_EQ(client(0).cache().find({"kernel", "b"}).payload, "x");
  }
}

TEST_F(Nfs, WritersOfDifferentBytesAllGetTheFirst) {
  for (int round = 0; round < effort(3, 20); ++round) {
    const Shared<> producing;
    const Shared<> agreed;
    const auto rank_body = [&](int rank) {
      Client writer = client(rank);
      writer.timing.deadline = 0ms;
      const auto produce = [&](std::size_t) {
        ++*producing;
        producing.await(4);
        return store::Product{std::to_string(rank + 1)};
      };
      const int mine = std::stoi(
          writer.cache().get_or_create({"kernel", std::to_string(round)}, produce).payload);
      EXPECT_THAT(agreed->exchange(mine), testing::AnyOf(0, mine));
    };
    EXPECT_EQ(run_ranks(4, checked(rank_body)), 0);
  }
}

TEST_F(Nfs, LoadsAreRightWhileAnotherClientDeletesReplacesTruncatesAndPrunes) {
  const int wanted = effort(400, 5000);
  const Shared<> loads;
  const Shared<> hits;
  client(0).get("0");
  {
    const Child vandal([&] { return vandalise(client(0)); });
    const auto rank_body = [&](int rank) {
      load_while(client(1 + rank % (mounts.count() - 1)), rank, [&](Kind kind) {
        *hits += kind == Kind::hit ? 1 : 0;
        const auto done = ++*loads;
        // On a fast machine, a short run can be over before the vandal has done much.
        return done < wanted || (done - *hits <= 8 && done / 50 < wanted);
      });
    };
    EXPECT_EQ(run_ranks(2, checked(rank_body)), 0);
  }
  std::cout << *hits << " of " << *loads << " loads were hits\n";
  EXPECT_GT(*hits, wanted / 10);
  EXPECT_GT(*loads - *hits, 4);  // More than it takes to fill the cache.
  expect_recovery(0, 1);
}

TEST_F(Nfs, AControlThatMapsTheSameFilesDiesOfSigbus) {
  client(0).get("0");
  const Child vandal([&] { return vandalise(client(0)); });
  Child control([&] {
    ::prctl(PR_SET_DUMPABLE, 0);
    std::signal(SIGBUS, SIG_DFL);  // A sanitizer would catch it.
    ::alarm(120);
    // It keeps what it has mapped, as a loader would. On version 4 a truncated file reads as zeros
    // until the client next opens it.
    std::vector<const volatile char*> last_bytes;
    for (int turn = 0;; ++turn) {
      os::refresh_directory(client(1).settings.cache_dir);
      os::refresh_directory(client(1).directory());
      const std::string entry = client(1).path_of(std::to_string(turn % 4));
      const os::Descriptor file(::open(entry.c_str(), O_RDONLY));
      const auto size = static_cast<std::size_t>(::lseek(file.get(), 0, SEEK_END));
      void* mapping = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.get(), 0);
      if (mapping != MAP_FAILED) last_bytes.push_back(static_cast<const char*>(mapping) + size - 1);
      for (const volatile char* byte : last_bytes) std::ignore = char{*byte};
    }
    return 0;
  });
  EXPECT_EQ(control.wait(), -SIGBUS);
}

/// Faults of the server, which only the lab may cause.
class NfsOutage : public Nfs {
 protected:
  void SetUp() override {
    Nfs::SetUp();
    if (lab_export().empty()) GTEST_SKIP() << "needs the lab's own server";
  }
};

TEST_F(NfsOutage, AFullExportGivesRightAnswersAndNoPartialEntry) {
  client(0).get("before");
  const std::string filler = lab_export() + "/filler";
  {
    const os::Descriptor file(::open(filler.c_str(), O_WRONLY | O_CREAT, 0600));
    off_t end = 0;
    for (off_t step = 1 << 26; step >= 4096; step /= 2) {
      while (::fallocate(file.get(), 0, end, step) == 0) end += step;
    }
  }
  const auto rank_body = [&](int rank) {
    EXPECT_EQ(client(rank).get("before").kind, Kind::hit);
    EXPECT_THAT(client(rank).get("during").faults,
                testing::Contains(testing::HasSubstr("No space left")));
  };
  EXPECT_EQ(run_ranks(4, checked(rank_body)), 0);
  fs::remove(filler);
  ::sync();  // ext4 gives the blocks back only with its next commit.
  EXPECT_THAT(store::verify(client(0).settings, false).findings, IsEmpty());
  expect_recovery(1, 2);
}

TEST_F(NfsOutage, AHolderWhoseHostVanishesIsReplacedByOneWaiter) {
  const auto hasty = [&](int number) {
    Client view = client(number);
    view.timing = {.heartbeat = 200ms, .lease = 3s};
    return view;
  };
  Holder holder(hasty(3), "a");
  lab("nfs-server pause 3");
  const Shared<> builds;
  const auto rank_body = [&](int rank) {
    EXPECT_NE(hasty(rank % 3).get("a", [&] { ++*builds; }).miss, store::Miss::timed_out);
  };
  const auto start = os::Clock::now();
  EXPECT_EQ(run_ranks(4, checked(rank_body)), 0);
  std::cout << "the waiters had it after " << os::seconds_since(start) << " s\n";
  EXPECT_EQ(*builds, 1);
  lab("nfs-server resume 3");
  EXPECT_EQ(holder.finish(), 0);
}

TEST_F(NfsOutage, LoadsAreRightThroughASoftMountOutageAndAServerRestart) {
  remount(2, "soft,timeo=2,retrans=1");
  client(0).get("0");
  const Shared<> loads;
  const Shared<> done;
  {
    const Child vandal([&] { return vandalise(client(0)); });
    const auto read_on = [&](int number) {
      return checked([&, number] {
        load_while(client(number), number, [&](Kind) { return ++*loads, *done == 0; });
      });
    };
    Child hard(read_on(1));
    Child soft(read_on(2));
    loads.await(20);
    lab("nfs-server stop");
    const auto start = os::Clock::now();
    EXPECT_THAT(client(2).get("during").faults, testing::Not(IsEmpty()));
    std::cout << "the soft mount answered after " << os::seconds_since(start) << " s\n";
    lab("nfs-server start");
    client(3).get("once the grace period is over");
    loads.await(*loads + 40);
    ++*done;
    EXPECT_EQ(hard.wait(), 0);
    EXPECT_EQ(soft.wait(), 0);
  }
  expect_recovery(1, 2);
  remount(2);
}

}  // namespace
}  // namespace kernkeep::test
