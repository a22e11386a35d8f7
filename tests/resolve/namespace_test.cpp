// Entries of the Store in bundles, statistics and explanations, and claims held between calls.

#include <future>

#include "kernkeep/store.hpp"
#include "resolve/fixture.hpp"
#include "store/bundles.hpp"
#include "support/child.hpp"

namespace kernkeep::test {
namespace {

using Claim = Store::Claim;

class StoredEntries : public WithCache {
 protected:
  static std::string never() { throw std::logic_error("the producer ran"); }

  static std::string bundle_of(std::string_view name_space, const std::string& identity) {
    const store::Space space = store::Space::of_namespace(name_space);
    const store::NamespacedIdentity entry{space, identity};
    return store::encode_bundle({{space.short_name(), entry.encode(), "bundled"}}, "");
  }

  Claim claim() const { return std::get<Claim>(Store(settings).get_or_claim("jit", "a")); }

  /// Asks for the claimed entry on another thread, and returns once that waits.
  std::future<std::string> waiter() const {
    const int earlier = logged(R"("event":"wait")");
    auto result = std::async(std::launch::async, [this] {
      return Store(settings).get_or_create("jit", "a", [] { return "the waiter's"; });
    });
    while (logged(R"("event":"wait")") == earlier &&
           result.wait_for(std::chrono::milliseconds(5)) != std::future_status::ready) {
    }
    return result;
  }

  std::string bundle = scratch / "app.kkb";
};

TEST_F(StoredEntries, OthersWaitForAClaimAndGetWhatIsPut) {
  Claim turn = claim();
  auto other = waiter();
  EXPECT_EQ(turn.put("the holder's"), std::nullopt);
  EXPECT_EQ(other.get(), "the holder's");
  EXPECT_EQ(std::get<std::string>(Store(settings).get_or_claim("jit", "a")), "the holder's");
  EXPECT_THAT([&] { turn.put("again"); }, fails_with(ErrorCode::invalid_argument, "used"));
  EXPECT_EQ(compiles(), 1);
  EXPECT_EQ(stored_files().size(), 1);
}

TEST_F(StoredEntries, DroppingAClaimOnAnyThreadPassesTheTurnOn) {
  std::optional<Claim> turn = claim();
  auto other = waiter();
  std::async(std::launch::async, [&] { turn.reset(); }).get();
  EXPECT_EQ(other.get(), "the waiter's");
  EXPECT_EQ(logged(R"("event":"failure")"), 1);
}

TEST_F(StoredEntries, TheDeathOfAHolderPassesTheTurnOn) {
  const Shared<> held;
  Child holder([&] {
    const Claim turn = claim();
    *held = 1;
    held.await(2);
    return 0;
  });
  held.await(1);
  auto other = waiter();
  holder.signal(SIGKILL);
  holder.wait();
  EXPECT_EQ(other.get(), "the waiter's");
  EXPECT_EQ(logged("timed_out"), 0);
}

TEST_F(StoredEntries, AThreadDoesNotWaitForItsOwnClaim) {
  settings.interrupted = [] { return true; };
  Claim turn = claim();
  EXPECT_EQ(Store(settings).get_or_create("jit", "a", [] { return "first"; }), "first");
  EXPECT_EQ(turn.put("second"), "first");
}

TEST_F(StoredEntries, AStoreThatMustNotWaitBuildsBesideTheHolder) {
  Claim turn = claim();
  const Runtime runtime(settings);
  std::async(std::launch::async, [&] {
    std::get<Claim>(Store(runtime).without_waiting().get_or_claim("jit", "a"))
        .put("first", std::chrono::seconds(7));
  }).get();
  EXPECT_EQ(turn.put("second"), "first");
  EXPECT_EQ(runtime.statistics().waits, 0);
  EXPECT_EQ(runtime.statistics().compile_seconds, 7);
}

TEST_F(StoredEntries, AClaimNeedsNoCacheAndIsRefusedWhereCompilingIsOff) {
  settings.cache_dir.clear();
  EXPECT_EQ(claim().put("unkept"), std::nullopt);
  settings.no_compile = true;
  EXPECT_THAT([&] { claim(); }, fails_with(ErrorCode::not_cached, "no cache directory"));
  EXPECT_EQ(logged(R"("event":"miss")"), 1);
}

TEST_F(StoredEntries, CountInTheStatisticsOfTheirRuntime) {
  const Runtime runtime(settings);
  const Store store(runtime);
  store.get_or_create("jit", "a", [] { return "1"; });
  std::get<Claim>(store.get_or_claim("jit", "b")).put("2");
  EXPECT_EQ(Store(store).get_or_create("jit", "b", never), "2");
  EXPECT_EQ(store.find("jit", "c"), std::nullopt);
  for (const std::string& file : stored_files()) write_file(file, "damaged");
  EXPECT_EQ(store.find("jit", "a"), std::nullopt);

  const Statistics counts = runtime.statistics();
  EXPECT_EQ(counts.compiles, 2);
  EXPECT_EQ(counts.hits, 1);
  EXPECT_EQ(counts.faults, 1);
  EXPECT_GT(counts.compile_seconds, 0);
  EXPECT_GT(counts.load_seconds, 0);
}

TEST_F(StoredEntries, AreFoundInBundlesOfThePathAddedOrLinked) {
  settings.no_compile = true;
  write_file(bundle, bundle_of("my jit", "a"));
  const Runtime runtime(settings);
  runtime.add_bundle(bundle);
  EXPECT_EQ(Store(runtime).get_or_create("my jit", "a", never), "bundled");

  settings.path = {bundle};
  EXPECT_EQ(std::get<std::string>(Store(settings).get_or_claim("my jit", "a")), "bundled");
  EXPECT_EQ(Store(settings).find("my_jit", "a"), std::nullopt);
  EXPECT_EQ(logged(R"("tier":"bundle")"), 2);
  EXPECT_FALSE(std::filesystem::exists(cache));

  // In a child, since a linked bundle is searched for the rest of the process.
  Child linked([] {
    const std::string bytes = bundle_of("linked", "a");
    store::Bundles::link("linked", bytes);
    return Store(Settings{}).find("linked", "a") == "bundled" ? 0 : 1;
  });
  EXPECT_EQ(linked.wait(), 0);
}

TEST_F(StoredEntries, ADamagedBundleCostsOnlyABuild) {
  std::string bytes = bundle_of("jit", "a");
  bytes[bytes.find("bundled")] = 'B';
  write_file(bundle, bytes);
  settings.path = {bundle};
  EXPECT_EQ(Store(settings).get_or_create("jit", "a", [] { return "built"; }), "built");
  EXPECT_EQ(logged(R"("reason":"damaged")"), 1);
}

TEST_F(StoredEntries, AMissShowsTheLineThatDiffersFromTheNearestEntry) {
  write_file(bundle, bundle_of("jit", "gcc 12\n-O2\nint f;\n"));
  Store(settings).get_or_create("jit", "clang\n-O0\nint g;\n", [] { return "other"; });
  settings.path = {bundle};
  settings.no_compile = true;
  const Store store(settings);
  EXPECT_THAT([&] { store.get_or_create("jit", "gcc 12\n-O3\nint f;\n", never); },
              fails_with(ErrorCode::not_cached, "identity, line 2: '-O2' -> '-O3'"));
  EXPECT_THAT([&] { store.get_or_create("jit", "clang\n-O0\nint h;\n", never); },
              fails_with(ErrorCode::not_cached, "identity, line 3: 'int g;' -> 'int h;'"));
}

TEST_F(StoredEntries, AMissShowsEachLineThatDiffersFromAnEntryOfItsName) {
  std::string source;
  for (int i = 0; i < 20'000; ++i) source += "int v" + std::to_string(i) + ";\n}\n";
  const auto build = [] { return "built"; };
  Store(settings).get_or_create("cc", "-O2\ngone\n" + source + "end\n", build, "a.c");
  Store(settings).get_or_create("cc", "-O3\n" + source + "end\n", build, "b.c");
  settings.no_compile = true;
  const auto miss = [&] {
    Store(settings).get_or_create("cc", "-O3\n" + source + "new\nend\n", never, "a.c");
  };
  for (const char* line :
       {"line 1: '-O2' -> '-O3'", "line 2: 'gone' -> (none)", "line 40002: (none) -> 'new'"}) {
    EXPECT_THAT(miss, fails_with(ErrorCode::not_cached, line));
  }
  EXPECT_THAT([&] { Store(settings).get_or_create("cc", "-O3\n" + source, never, "new.c"); },
              fails_with(ErrorCode::not_cached, "/b.c-"));
  EXPECT_EQ(logged(R"("event":"compile","kernel":"a.c")"), 1);
  EXPECT_EQ(logged(R"("namespace":"cc")"), 6);
}

TEST_F(StoredEntries, ThatAreDiscardedAreBuiltAgainWhereverTheyLie) {
  write_file(bundle, bundle_of("jit", "a"));
  Store(settings).get_or_create("jit", "a", [] { return "cached"; });
  settings.path = {bundle};
  const Runtime runtime(settings);
  for (const char* bad : {"bundled", "cached"}) {
    EXPECT_EQ(Store(runtime).find("jit", "a"), bad);
    Store(runtime).discard("jit", "a", bad);
  }
  EXPECT_THAT(stored_files(), testing::IsEmpty());
  EXPECT_EQ(Store(runtime).get_or_create("jit", "a", [] { return "sound"; }), "sound");
  EXPECT_EQ(logged(R"("reason":"discarded")"), 1);

  Store(settings).discard("jit", "a", "cached");  // A process that was slow to say so.
  EXPECT_EQ(Store(runtime).find("jit", "a"), "sound");
}

TEST_F(StoredEntries, ThatCannotBeKeptAreCountedAndIndexesAreNot) {
  const Runtime runtime(settings);
  const Store store(runtime);
  store.note_uncached("jit", "f", "reads a pointer", "the global p");
  std::get<Claim>(store.get_or_claim("jit", "g")).give_up("cannot be pickled");
  std::get<Claim>(store.uncounted().get_or_claim("jit", "index")).put("1");
  EXPECT_EQ(store.uncounted().find("jit", "index"), "1");

  const Statistics counts = runtime.statistics();
  EXPECT_EQ(counts.uncached, 2);
  EXPECT_EQ(counts.compiles + counts.hits, 0);
  EXPECT_EQ(logged(R"("event":)"), 2);
  EXPECT_EQ(logged(R"("reason":"reads a pointer","detail":"the global p")"), 1);
  EXPECT_EQ(stored_files().size(), 1);
}

TEST(NamespacedIdentity, HasTheBytesThatTheManualGives) {
  const store::NamespacedIdentity entry{store::Space::of_namespace("a b"), "id"};
  const std::string bytes = std::string("kernkeep-stored-1\n\x2d\0\0\0\0\0\0\0", 26) +
                            "v1-store-a_b-" + Key::of("a b").hex() + "id";
  EXPECT_EQ(entry.encode(), bytes);
  EXPECT_EQ(store::NamespacedIdentity::decode(bytes).value().identity, "id");
  EXPECT_FALSE(store::NamespacedIdentity::decode(bytes.substr(0, 40)));
}

}  // namespace
}  // namespace kernkeep::test
