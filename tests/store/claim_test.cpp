// Threads and processes that want the same entries at the same time.

#include <latch>
#include <random>

#include "store/claim_record.hpp"
#include "store/fixture.hpp"

namespace kernkeep::test {
namespace {

using store::Miss;
using store::Product;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class Claims : public StoreTest {
 protected:
  // A machine that stalls must not look like a holder that has.
  Claims() { timing.lease = timing.deadline = 10min; }

  void use_short_lease() {
    timing = {.heartbeat = 20ms, .lease = 1s, .deadline = 10min, .longest_pause = 20ms};
  }

  /// Asks for `count` entries in one batch, in an order that `seed` picks.
  void get_batch(int count, unsigned seed, const std::function<void()>& while_producing) const {
    std::vector<std::string> identities(count);
    std::ranges::generate(identities, [next = 0]() mutable { return std::to_string(next++); });
    std::ranges::shuffle(identities, std::mt19937(seed));
    std::vector<store::Wanted> requests(count, {"kernel", ""});
    for (int i = 0; i < count; ++i) requests[i].identity = identities[i];
    const auto outcomes = cache().get_or_create(requests, [&](std::size_t index) {
      while_producing();
      return Product{payload_for(identities[index])};
    });
    for (int i = 0; i < count; ++i) EXPECT_EQ(outcomes[i].payload, payload_for(identities[i]));
  }

  int builds_among(int processes, int threads, int entries, bool same_order) const {
    const Shared<> builds;
    const auto rank_body = [&](int rank) {
      std::vector<std::jthread> pool;
      pool.reserve(threads);
      for (int thread = 0; thread < threads; ++thread) {
        pool.emplace_back([&, thread] {
          get_batch(entries, same_order ? 0 : rank * threads + thread, [&] {
            ++*builds;
            std::this_thread::sleep_for(5ms);
          });
        });
      }
    };
    EXPECT_EQ(run_ranks(processes, checked(rank_body)), 0);
    EXPECT_EQ(files().size(), entries);
    return *builds;
  }

  /// Four processes wait for "a", and `strike` runs once they all do.
  int builds_among_waiters(const std::function<void()>& strike) const {
    const Shared<> waiting;
    const Shared<> builds;
    const auto rank_body = [&](int rank) {
      if (rank == 4) {
        waiting.await(4);
        strike();
        return;
      }
      Client waiter = *this;
      waiter.settings.interrupted = [&, counted = false]() mutable {
        if (!std::exchange(counted, true)) ++*waiting;
        return false;
      };
      EXPECT_NE(waiter.get("a", [&] { ++*builds; }).miss, Miss::timed_out);
    };
    EXPECT_EQ(run_ranks(5, checked(rank_body)), 0);
    return *builds;
  }

  /// The claim of a process that does not exist here, after `edit`.
  void plant_claim(const std::function<void(store::ClaimRecord&)>& edit) const {
    auto record = store::ClaimRecord::of_this_process(store::new_token());
    record.pid = std::numeric_limits<std::int32_t>::max();
    edit(record);
    get("other");
    write_file(store::claim_file(path_of("a")), record.text());
  }
};

TEST_F(Claims, Let64ProcessesOf4ThreadsBuildNineEntriesOnceEach) {
  EXPECT_EQ(builds_among(64, 4, 9, true), 9);
}

TEST_F(Claims, LetBatchesInDifferentOrdersShare106Builds) {
  EXPECT_EQ(builds_among(4, 2, 106, false), 106);
}

TEST_F(Claims, OfAKilledHolderAreTakenOverWithoutWaitingForTheLease) {
  const Holder holder(*this, "a");  // Never reaped, as under a busy launcher.
  EXPECT_EQ(builds_among_waiters([&] { holder.process.signal(SIGKILL); }), 1);
  EXPECT_THAT(files(), ElementsAre(path_of("a")));
}

TEST_F(Claims, OfAStoppedHolderAreTakenOverAndItStillFinishes) {
  use_short_lease();
  Holder holder(*this, "a");
  EXPECT_EQ(builds_among_waiters([&] { holder.process.signal(SIGSTOP); }), 1);
  holder.process.signal(SIGCONT);
  EXPECT_EQ(holder.finish(), 0);
  EXPECT_THAT(files(), ElementsAre(path_of("a")));
}

TEST_F(Claims, OfAVanishedHostAreTakenOver) {
  use_short_lease();
  plant_claim([](store::ClaimRecord& record) { record.host = "gone"; });
  EXPECT_EQ(builds_among_waiters([] {}), 1);
}

TEST_F(Claims, WhoseRemovalTheServerHoldsUpAreStillTakenOverByOneWaiter) {
  use_short_lease();
  plant_claim([](store::ClaimRecord& record) { record.host = "gone"; });
  const std::string claim = store::claim_file(path_of("a"));
  const std::string planted = read_file(claim);
  const Shared<> removers;
  const Interception slow([&](os::Call call, std::string_view file) {
    if (call == os::Call::unlink && file == claim && read_file(claim) == planted) {
      ++*removers;
      std::this_thread::sleep_for(2 * timing.lease);
    }
    return os::Injection{};
  });
  EXPECT_EQ(builds_among_waiters([] {}), 1);
  EXPECT_EQ(*removers, 1);
}

TEST_F(Claims, FromAnotherHostBootOrContainerAreNotJudgedByProcessIdOrDate) {
  timing.deadline = 30ms;
  for (const auto field : {&store::ClaimRecord::host, &store::ClaimRecord::boot_id,
                           &store::ClaimRecord::pid_namespace}) {
    plant_claim([&](store::ClaimRecord& record) { record.*field = "elsewhere"; });
    set_age(store::claim_file(path_of("a")), 1000h);
    EXPECT_EQ(get("a").miss, Miss::timed_out);
    fs::remove(path_of("a"));
  }
}

TEST_F(Claims, WithAHeartbeatOutlastTheLease) {
  use_short_lease();
  timing.deadline = 2 * timing.lease;
  const Holder holder(*this, "a");
  EXPECT_EQ(get("a").miss, Miss::timed_out);
}

TEST_F(Claims, ThatWereTakenOverAreNotReleasedByTheirFirstHolder) {
  get("a", [&] { plant_claim([](store::ClaimRecord&) {}); });
  EXPECT_TRUE(fs::exists(store::claim_file(path_of("a"))));
}

TEST_F(Claims, AreNotReleasedByAForkedChild) {
  pid_t child = -1;
  get("a", [&] {
    child = ::fork();
    if (child == 0) return;
    ::waitpid(child, nullptr, 0);
    EXPECT_TRUE(fs::exists(store::claim_file(path_of("a"))));
  });
  if (child == 0) ::_exit(0);
  EXPECT_THAT(files(), ElementsAre(path_of("a")));
}

TEST_F(Claims, OfASlowHolderAreWaitedForThroughManyLeases) {
  use_short_lease();
  Holder holder(*this, "a");
  EXPECT_EQ(builds_among_waiters([&] {
              std::this_thread::sleep_for(3 * timing.lease);
              holder.release();
            }),
            0);
  EXPECT_EQ(holder.finish(), 0);
}

TEST_F(Claims, AreWaitedForAnHourUnlessTheSettingsSayOtherwise) {
  EXPECT_EQ(store::Timing::of({}).deadline, 1h);
  EXPECT_GT(store::Timing::of({.max_wait_seconds = 0}).deadline, 100'000h);
  EXPECT_GT(store::Timing::of({.max_wait_seconds = UINT64_MAX}).deadline, 100'000h);
  const Holder holder(*this, "a");
  settings.max_wait_seconds = 1;
  const auto build = [](std::size_t) { return Product{"ours"}; };
  EXPECT_EQ(store::Cache(settings, space).get_or_create({"kernel", "a"}, build).miss,
            Miss::timed_out);
}

TEST_F(Claims, ThatLastAreExplainedNowAndThen) {
  timing = {.deadline = 1s, .notice = 10ms, .longest_pause = 10ms};
  const Holder holder(*this, "a");
  settings.log = path() + "/log";
  const std::string messages = messages_of([&] { EXPECT_TRUE(get("a").waited); });
  const std::string who = "process " + std::to_string(holder.process.pid()) + " on ";
  EXPECT_THAT(messages, testing::StartsWith("kernkeep: waiting for " + who));
  // After 10, 40, 160 and 640 ms at the earliest, and at the deadline.
  EXPECT_THAT(std::ranges::count(messages, '\n'), testing::AllOf(testing::Ge(2), testing::Le(5)));
  EXPECT_THAT(read_file(settings.log), testing::ContainsRegex(R"("event":"wait".*)" + who));
}

TEST_F(Claims, ByTheThousandShareOneThreadThatKeepsThemAllAlive) {
  const auto threads = [] { return std::distance(fs::directory_iterator("/proc/self/task"), {}); };
  timing.heartbeat = 200ms;
  const store::Cache claimer = cache();
  std::deque<std::string> identities;
  std::deque<store::Cache::Reservation> held;
  const auto take = [&] {
    held.emplace_back(
        claimer, store::Wanted{"kernel", identities.emplace_back(std::to_string(held.size()))});
  };
  take();
  const auto with_one = threads();
  for (int i = 1; i < effort(300, 2600); ++i) take();
  EXPECT_EQ(threads(), with_one);
  for (const std::string& identity : identities) {
    const std::string claim = store::claim_file(path_of(identity));
    while (store::ClaimRecord::parse(read_file(claim)).value_or(store::ClaimRecord{}).beat == 0)
      std::this_thread::sleep_for(5ms);
  }
  held.clear();
  while (threads() == with_one) std::this_thread::yield();  // It is listed a moment after its join.
  EXPECT_THAT(files(), IsEmpty());
}

TEST_F(Claims, AreWatchedLessAndLessOften) {
  timing.deadline = 1500ms;
  const Holder holder(*this, "a");
  std::atomic<int> looks = 0;
  const Interception count([&](os::Call call, std::string_view file) {
    looks += call == os::Call::opendir && file == directory() ? 1 : 0;
    return os::Injection{};
  });
  get("a");
  EXPECT_LE(looks, 56);  // From 8 ms on, each pause is an eighth of the wait at the least.
}

TEST_F(Claims, AreNoLongerWaitedForOnceTheHostInterrupts) {
  const Holder holder(*this, "a");
  settings.interrupted = [] { return true; };
  EXPECT_THAT([&] { get("a"); }, testing::ThrowsMessage<Error>(HasSubstr("interrupted while")));
}

TEST_F(Claims, DoNotQueueUpRanksThatWillAllFail) {
  timing = {.heartbeat = 2ms, .lease = 10min, .longest_pause = 5ms};
  const Shared<> inside;
  const Shared<> overlaps;
  const auto fail = [&](std::size_t) -> Product {
    if (++*inside > 1) ++*overlaps;
    std::this_thread::sleep_for(100ms);
    --*inside;
    throw Error(ErrorCode::compile_failed, "no");
  };
  const auto rank_body = [&](int) {
    EXPECT_EQ(cache().get_or_create({"kernel", "a"}, fail).kind, Kind::failed);
  };
  EXPECT_EQ(run_ranks(16, checked(rank_body)), 0);
  EXPECT_GT(*overlaps, 0);
  EXPECT_THAT(files(), IsEmpty());
}

TEST_F(Claims, LetAProducerAskForALaterEntryOfItsOwnBatch) {
  int builds = 0;
  const store::Wanted requests[] = {{"kernel", "a"}, {"kernel", "b"}};
  const auto outcomes = cache().get_or_create(requests, [&](std::size_t) {
    ++builds;
    EXPECT_FALSE(get("b").waited);
    return Product{"first"};
  });
  EXPECT_EQ(builds, 1);
  EXPECT_EQ(outcomes[1].payload, payload_for("b"));
}

/// Nothing but the files passes between the ranks, so this holds across hosts.
TEST_F(Claims, InACycleAreGivenUpLongBeforeTheLeaseOrTheDeadline) {
  timing.heartbeat = timing.longest_pause = 20ms;
  for (const int ranks : {2, 5}) {
    const Shared<> holding;
    const Shared<> broken;
    const auto rank_body = [&](int rank) {
      get(std::to_string(10 * ranks + rank), [&] {
        ++*holding;
        holding.await(ranks);
        *broken += get(std::to_string(10 * ranks + (rank + 1) % ranks)).miss == Miss::cycle ? 1 : 0;
      });
    };
    EXPECT_EQ(run_ranks(ranks, checked(rank_body)), 0);
    EXPECT_GE(*broken, 1);
  }
}

TEST_F(Claims, InAChainThatEndsAtASlowHolderAreNotTakenForACycle) {
  timing.heartbeat = timing.longest_pause = 10ms;
  Holder holder(*this, "0");
  const Shared<> holding;
  const auto rank_body = [&](int rank) {
    if (rank == 0) {
      holding.await(3);
      std::this_thread::sleep_for(500ms);
      holder.release();
      return;
    }
    get(std::to_string(rank), [&] {
      ++*holding;
      holding.await(3);
      EXPECT_EQ(get(std::to_string(rank - 1)).kind, Kind::hit);
    });
  };
  EXPECT_EQ(run_ranks(4, checked(rank_body)), 0);
}

TEST_F(Claims, ThatFailToExcludeStillGiveEveryoneTheSameBytes) {
  timing.deadline = 0ms;
  constexpr int writers = 4;
  for (int round = 0; round < effort(10, 200); ++round) {
    const std::string identity = std::to_string(round);
    std::latch all_produce(writers);
    std::vector<std::string> seen(writers);
    std::vector<std::jthread> pool(writers);
    for (int i = 0; i < writers; ++i) {
      pool[i] = std::jthread([&, i] {
        const auto produce = [&](std::size_t) {
          all_produce.arrive_and_wait();
          return Product{"from " + std::to_string(i)};
        };
        seen[i] = cache().get_or_create({"kernel", identity}, produce).payload;
      });
    }
    pool.clear();
    EXPECT_THAT(seen, testing::Each(cache().find({"kernel", identity}).payload));
  }
}

}  // namespace
}  // namespace kernkeep::test
