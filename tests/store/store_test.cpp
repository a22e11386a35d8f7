// The public Store.

#include "kernkeep/store.hpp"

#include "store/fixture.hpp"
#include "support/errors.hpp"

namespace kernkeep::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

using PublicStore = StoreTest;

auto giving(const char* bytes) {
  return [bytes] { return std::string(bytes); };
}

TEST_F(PublicStore, KeepsNamespacesAndIdentitiesApart) {
  const Store store(settings);
  EXPECT_EQ(store.find("jit", "a"), std::nullopt);
  EXPECT_EQ(store.get_or_create("jit", "a", giving("1")), "1");
  EXPECT_EQ(store.get_or_create("JIT", "a", giving("2")), "2");
  EXPECT_EQ(store.get_or_create("jit", "", giving("")), "");
  EXPECT_EQ(Store(settings).get_or_create("jit", "a", giving("again")), "1");
  EXPECT_EQ(store.find("jit", ""), "");
}

TEST_F(PublicStore, ProducesOnlyWhatABatchLacks) {
  const Store store(settings);
  store.get_or_create("jit", "b", giving("kept"));
  const std::string identities[] = {"a", "b", "c", "a"};
  EXPECT_THAT(
      store.get_or_create("jit", identities, [](std::size_t i) { return std::to_string(i); }),
      ElementsAre("0", "kept", "2", "0"));
}

TEST_F(PublicStore, PassesOnWhatTheProducerThrowsAndForgetsIt) {
  struct Custom : Error {
    using Error::Error;
  };
  const Store store(settings);
  const auto throwing = [](const auto& thrown) { return [=]() -> std::string { throw thrown; }; };
  EXPECT_THROW(store.get_or_create("jit", "a", throwing(42)), int);
  EXPECT_THROW(store.get_or_create("jit", "a", throwing(Custom(ErrorCode::io, "x"))), Custom);
  settings.interrupted = [] { return true; };  // A claim left behind would mean a wait.
  EXPECT_EQ(Store(settings).get_or_create("jit", "a", giving("1")), "1");
}

TEST_F(PublicStore, RefusesAProducerThatAsksForItsOwnEntry) {
  for (const Settings& chosen : {settings, Settings{}}) {
    const Store store(chosen);
    const std::function<std::string(char)> ask = [&](char own) {
      return store.get_or_create("jit", {&own, 1}, [&] { return ask(own == 'a' ? 'b' : 'a'); });
    };
    EXPECT_THAT([&] { ask('a'); },
                fails_with(ErrorCode::invalid_argument, "the entry that it is producing"));
  }
}

TEST_F(PublicStore, SaysWhereItLookedWhenItMayNotProduce) {
  Store(settings).get_or_create("jit", "a", giving("1"));
  settings.no_compile = true;
  const Store store(settings);
  EXPECT_EQ(store.get_or_create("jit", "a", giving("2")), "1");
  EXPECT_THAT([&] { store.get_or_create("jit", "b", giving("2")); },
              fails_with(ErrorCode::not_cached, settings.cache_dir));
}

TEST_F(PublicStore, LogsCompilesAndHits) {
  settings.log = path() + "/log";
  for (int i = 0; i < 2; ++i) Store(settings).get_or_create("jit", "a", giving("1"));
  const std::string entry = R"(","kernel":"jit","key":")" + Key::of("a").hex();
  EXPECT_THAT(read_file(settings.log), HasSubstr("compile" + entry + R"(","reason":"absent")"));
  EXPECT_THAT(read_file(settings.log), HasSubstr("hit" + entry + R"(","tier":"cache")"));
}

}  // namespace
}  // namespace kernkeep::test
