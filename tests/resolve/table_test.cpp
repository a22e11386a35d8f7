#include "resolve/table.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "support/effort.hpp"
#include "support/errors.hpp"
#include "support/host.hpp"
#include "support/threads.hpp"

namespace kernkeep::test {
namespace {

using resolve::Table;
using Results = std::vector<Table::Result>;

constexpr Key first{1, 1};
constexpr Key second{2, 2};
constexpr int answer = 42;

Table::Result get(Table& table, const Key& key, const std::function<Table::Result()>& build,
                  const std::function<bool()>& interrupted = {}) {
  const auto build_one = [&](auto) { return Results{build()}; };
  return table.get_or_build({&key, 1}, build_one, interrupted).front();
}

Table::Result the_answer() { return &answer; }

int value_of(const Table::Result& result) {
  return *static_cast<const int*>(std::get<const void*>(result));
}

/// A thread that is in the middle of building `first` until it is told how to end.
class Builder {
 public:
  explicit Builder(Table& table)
      : thread_([this, &table] {
          try {
            get(table, first, [this] { return hold(); });
          } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): it gave up.
          }
        }) {
    started_.await(1);
  }
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;
  ~Builder() {
    released_.add();
    thread_.join();
  }

  void end_with(std::function<Table::Result()> ending) {
    ending_ = std::move(ending);
    released_.add();
  }

 private:
  Table::Result hold() {
    started_.add();
    released_.await(1);
    return ending_();
  }

  Count started_;
  Count released_;
  std::function<Table::Result()> ending_ = the_answer;
  std::thread thread_;
};

/// Has `waiters` threads wait for `first`, then ends its build, and gives what each got.
Results after_waiting(Table& table, int waiters, const std::function<Table::Result()>& ending,
                      const std::function<Table::Result()>& own_build) {
  Builder builder(table);
  Results results(waiters);
  Count waiting;
  on_threads(waiters + 1, [&](int i) {
    if (i == waiters) {
      waiting.await(waiters);
      builder.end_with(ending);
      return;
    }
    bool counted = false;
    results[i] = get(table, first, own_build, [&] {
      if (!std::exchange(counted, true)) waiting.add();
      return false;
    });
  });
  return results;
}

TEST(KeyMap, KeepsTheFirstValueOfEachKeyAmongRacingThreads) {
  const int keys = effort(2000, 50'000);
  os::KeyMap map;
  std::vector values(4, std::vector<int>(keys));
  std::vector winners(4, std::vector<const void*>(keys));
  on_threads(4, [&](int thread) {
    for (int i = 0; i < keys; ++i) {
      const Key key{static_cast<std::uint64_t>(i % 7), static_cast<std::uint64_t>(i / 7)};
      values[thread][i] = i;
      const void* value = map.find(key);
      winners[thread][i] = value ? value : map.insert(key, &values[thread][i]);
      EXPECT_EQ(*static_cast<const int*>(winners[thread][i]), i);
    }
  });
  for (const auto& seen : winners) EXPECT_EQ(seen, winners.front());
  EXPECT_EQ(map.find({7, 0}), nullptr);
}

TEST(Table, BuildsEachKeyOnceForBatchesInAnyOrder) {
  constexpr int count = 106;
  Table table;
  std::vector<int> values(count);
  Count builds;
  on_threads(8, [&](int thread) {
    std::vector<Key> keys(2 * std::size_t{count});
    for (std::size_t i = 0; i < keys.size(); ++i) keys[i] = {0, i % count};
    std::ranges::shuffle(keys, std::mt19937(thread));
    for (std::span rest(keys); !rest.empty(); rest = rest.subspan(4)) {
      const Results results = table.get_or_build(rest.first(4), [&](auto positions) {
        Results built;
        for (const std::size_t position : positions) {
          builds.add();
          int& value = values[rest[position].low];
          value += static_cast<int>(rest[position].low);
          built.emplace_back(&value);
          std::this_thread::yield();
        }
        return built;
      });
      for (std::size_t i = 0; i < 4; ++i) EXPECT_EQ(value_of(results[i]), rest[i].low);
    }
  });
  EXPECT_EQ(builds.value(), count);
}

TEST(Table, ABuildHoldsUpNoOtherKey) {
  Table table;
  const Builder builder(table);
  EXPECT_EQ(value_of(get(table, second, the_answer)), answer);
  EXPECT_EQ(table.find(first), nullptr);
}

TEST(Table, AFailureReachesEveryWaiterAndIsNotRemembered) {
  Table table;
  const auto fail = [] { return Error(ErrorCode::compile_failed, "no"); };
  for (const Table::Result& result : after_waiting(table, 5, fail, the_answer)) {
    ASSERT_TRUE(std::holds_alternative<Error>(result));
    EXPECT_STREQ(std::get<Error>(result).what(), "no");
  }
  EXPECT_EQ(value_of(get(table, first, the_answer)), answer);
}

TEST(Table, OneWaiterTakesOverFromABuilderThatGivesUp) {
  Table table;
  Count builds;
  const auto give_up = []() -> Table::Result { throw std::bad_alloc(); };
  const auto build = [&] {
    builds.add();
    return the_answer();
  };
  for (const auto& result : after_waiting(table, 5, give_up, build)) {
    EXPECT_EQ(value_of(result), answer);
  }
  EXPECT_EQ(builds.value(), 1);
}

TEST(Table, AnInterruptEndsOnlyTheWait) {
  Table table;
  {
    const Builder builder(table);
    EXPECT_THAT([&] { get(table, first, the_answer, [] { return true; }); },
                fails_with(ErrorCode::interrupted, "another thread"));
  }
  EXPECT_EQ(table.find(first), &answer);
}

TEST(Table, ABuildMayAskForAnotherKeyButNotItsOwn) {
  Table table;
  EXPECT_THAT([&] { get(table, first, [&] { return get(table, first, the_answer); }); },
              fails_with(ErrorCode::invalid_argument, "that it is building"));
  EXPECT_EQ(value_of(get(table, first, [&] { return get(table, second, the_answer); })), answer);
}

TEST(Table, AForkedChildKeepsWhatWasBuiltAndDoesNotWaitForAbsentThreads) {
  Table table;
  get(table, second, the_answer);
  const Builder builder(table);
  in_own_process([&] {
    EXPECT_EQ(table.find(second), &answer);
    EXPECT_EQ(value_of(get(table, first, the_answer)), answer);
  });
}

}  // namespace
}  // namespace kernkeep::test
