#include "cachekey/identity.hpp"
#include "fixture.hpp"
#include "os/directory.hpp"
#include "resolve/difference.hpp"
#include "resolve/resolver.hpp"
#include "store/bundle.hpp"
#include "support/interception.hpp"
#include "support/threads.hpp"

namespace kernkeep::test {
namespace {

using os::Call;
using testing::HasSubstr;

store::BundleItem item(const Recipe& recipe, Target target, const std::string& payload) {
  return {recipe.name, encode_identity(recipe, target), payload};
}

/// The bundle has kernel 7 for this machine, and claims to come from another toolchain.
class Bundles : public WithCache {
 protected:
  Bundles() {
    write_file(path, bundle_of({7}));
    settings = {.path = {path}, .no_compile = true, .log = settings.log};
  }

  static std::string bundle_of(const std::vector<int>& numbers) {
    const Runtime compiler({});
    std::vector<store::BundleItem> items;
    for (const int number : numbers) {
      const Recipe recipe = numbered_kernel(number);
      const resolve::Order order = compiler.resolver().order(recipe);
      auto deliveries = compiler.resolver().kernels().fetch({{&order}});
      items.push_back(item(recipe, host_target(), std::get<std::string>(deliveries.at(0))));
    }
    return store::encode_bundle(items, "llvm1.0.0-0");
  }

  /// What the tiers have for kernel 7, as MPI asks them.
  std::optional<std::string> find(Target target) const {
    const Recipe recipe = numbered_kernel(7);
    return Runtime(settings).resolver().kernels().find({recipe, target, false});
  }

  std::string path = scratch / "app.kkb";
};

TEST_F(Bundles, ComeBeforeTheCacheUnderAnyNameAndToolchain) {
  std::filesystem::rename(path, scratch / "moved");
  settings = {.cache_dir = cache, .path = {scratch / "moved"}, .log = settings.log};
  EXPECT_EQ(use().hits, 1);
  EXPECT_EQ(logged(R"("tier":"bundle")"), 1);
  EXPECT_FALSE(std::filesystem::exists(cache));
  const Statistics unlisted = use(8);
  EXPECT_EQ(unlisted.compiles, 1);
  EXPECT_EQ(unlisted.faults, 0);
}

TEST_F(Bundles, GiveTheBestLevelThatCanRunAndNeverAHigherOne) {
  using enum Target;
  const Recipe recipe = numbered_kernel(7);
  std::string bytes =
      store::encode_bundle({item(recipe, x86_64_v2, "two"), item(recipe, x86_64_v4, "four")}, "");
  write_file(path, bytes);
  EXPECT_EQ(find(x86_64), std::nullopt);
  EXPECT_EQ(find(x86_64_v2), "two");
  EXPECT_EQ(find(x86_64_v3), "two");
  EXPECT_EQ(find(x86_64_v4), "four");
  EXPECT_EQ(find(aarch64), std::nullopt);

  bytes[bytes.find("four")] = 'p';
  write_file(path, bytes);
  EXPECT_EQ(find(x86_64_v4), "two");
  EXPECT_EQ(logged("is damaged"), 1);
}

TEST_F(Bundles, ALookupReadsOnlyTheIndexAndItsOwnEntryAndMapsNothing) {
  std::vector<store::BundleItem> items;
  items.reserve(100);
  for (int i = 0; i < 100; ++i) items.push_back(item(numbered_kernel(i), host_target(), "x"));
  write_file(path, store::encode_bundle(items, ""));
  int reads = 0;
  const Interception counting([&](Call call, std::string_view) {
    EXPECT_NE(call, Call::map);
    if (call == Call::read) ++reads;
    return os::Injection{};
  });
  EXPECT_EQ(find(host_target()), "x");
  EXPECT_EQ(reads, 3);  // The header, the index and the entry.
}

TEST_F(Bundles, NoChangedByteOrLengthGoesUnnoticed) {
  const Recipe recipe = numbered_kernel(7);
  const std::string whole = store::encode_bundle({item(recipe, host_target(), "object")}, "some");
  const std::string identity = encode_identity(recipe, host_target());
  std::vector<std::string> damaged{whole + '\0'};
  for (std::size_t i = 0; i < whole.size(); ++i) {
    damaged.push_back(whole.substr(0, i));
    damaged.emplace_back(whole)[i] ^= 1;
  }
  EXPECT_EQ(store::Bundle("whole", whole).find({&identity, 1}).entry.value().payload(), "object");
  for (const std::string& bytes : damaged) {
    const auto search = store::Bundle("damaged", bytes).find({&identity, 1});
    EXPECT_FALSE(search.entry);
    EXPECT_THAT(search.faults, testing::SizeIs(1));
  }
}

TEST_F(Bundles, OneThatCannotBeUsedIsReportedAndPassedOver) {
  const std::string whole = read_file(path);
  const std::string bad = scratch / "bad.kkb";
  const std::pair<std::string, std::string> cases[] = {
      {"", "it is empty"},
      {whole.substr(0, whole.size() - 1), "bytes, not"},
      {std::string(whole).replace(8, 1, "\2"), "it has format version 2"},
      {std::string(whole).replace(whole.size() - 99, 4, "junk"), "its checksum is wrong"},
      {"version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"}};
  for (const auto& [bytes, complaint] : cases) {
    write_file(bad, bytes);
    settings.path = {bad, path};
    EXPECT_EQ(use().faults, 1);
    EXPECT_EQ(logged(complaint), 1);
    settings.path = {bad};
    EXPECT_THAT([&] { use(); }, fails_with(ErrorCode::not_cached, complaint));
  }
  settings.no_compile = false;
  EXPECT_EQ(use().compiles, 1);
  EXPECT_EQ(logged(R"("reason":"damaged","target")"), 1);
  settings.path = {scratch / "missing.kkb", path};
  EXPECT_EQ(use().faults, 1);
}

TEST_F(Bundles, AStaleHandleOrAReadOfZerosIsTriedAgain) {
  for (const os::Injection fault : {os::Injection{ESTALE}, {.most_bytes = 9, .zero_fill = true}}) {
    for (int failing = 0; failing < 3; ++failing) {
      int reads = 0;
      const Interception once([&](Call call, std::string_view name) {
        return call == Call::read && name == path && reads++ == failing ? fault : os::Injection{};
      });
      EXPECT_EQ(use().faults, 0);
      EXPECT_GT(reads, 3);
    }
  }
}

TEST_F(Bundles, OneThatIsReplacedWhileInUseIsReportedAndNeverMixedWithTheOld) {
  const Runtime runtime(settings);
  const Kernel seven = runtime.compile(numbered_kernel(7));
  write_file(path, bundle_of({8}));
  EXPECT_EQ(run(runtime.compile(numbered_kernel(8))), 8);
  EXPECT_EQ(logged("was replaced"), 1);
  std::filesystem::resize_file(path, 0);
  EXPECT_EQ(run(seven), 7);
}

TEST_F(Bundles, AreAddedToOneRuntimeFromAnyThread) {
  settings.path.clear();
  const Runtime runtime(settings);
  EXPECT_THAT([&] { runtime.add_bundle(scratch / "none"); }, fails_with(ErrorCode::io, "none"));
  EXPECT_THAT([&] { runtime.add_bundle(scratch.path()); }, fails_with(ErrorCode::io, "regular"));
  on_threads(4, [&](int) {
    runtime.add_bundle(path);
    EXPECT_EQ(run(runtime.compile(numbered_kernel(7))), 7);
  });
  EXPECT_THAT([&] { use(); }, fails_with(ErrorCode::not_cached, "[[kernel]]"));
}

TEST_F(Bundles, ServeADebugRunOnlyWhereItCannotCompile) {
  settings.debug = true;
  const Recipe recipe = numbered_kernel(7);
  const resolve::Order order(recipe, host_target(), true);
  EXPECT_TRUE(Runtime(settings).resolver().kernels().find(order));
  settings.no_compile = false;
  EXPECT_FALSE(Runtime(settings).resolver().kernels().find(order));
}

TEST_F(Bundles, AMissShowsHowTheNearestKernelInOneDiffers) {
  EXPECT_THAT(
      [&] { use(8); },
      fails_with(ErrorCode::not_cached,
                 "source, line 1: 'int f(void) { return 7; }' -> 'int f(void) { return 8; }'"));
  EXPECT_EQ(logged(R"("reason":"source")"), 1);
}

using Reasons = WithCache;

TEST_F(Reasons, NameWhatDiffersFromTheNearestStoredKernel) {
  Recipe recipe = c_kernel("#include \"a.h\"\nint f(void) { return A + N; }");
  recipe.headers = {{"a.h", "#define A 1"}};
  recipe.defines = {{"N", "1"}};
  const auto reason = [&](Target target = Target::x86_64) {
    std::filesystem::remove(settings.log);
    const resolve::Order order(recipe, target, false);
    Runtime(settings).resolver().kernels().fetch({{&order}});
    return read_file(settings.log);
  };
  EXPECT_THAT(reason(), HasSubstr(R"("reason":"absent")"));
  recipe.headers["a.h"] = "#define A 2";
  EXPECT_THAT(reason(), HasSubstr(R"("reason":"header 'a.h'")"));
  recipe.defines["N"] = "2";
  recipe.options = {"-O1"};
  EXPECT_THAT(reason(), HasSubstr(R"("reason":"define 'N', options")"));
  EXPECT_THAT(reason(Target::aarch64), HasSubstr(R"("reason":"target")"));
  std::filesystem::rename(os::parent_of(stored_files().at(0)), cache + "/v1-kernels-llvm1.0.0-0");
  EXPECT_THAT(reason(), HasSubstr(R"("reason":"toolchain")"));
}

TEST(Churn, IsNotOneKernelForSeveralTargets) {
  const Recipe recipe = c_kernel("int f;");
  EXPECT_FALSE(resolve::looks_generated(
      resolve::compare({recipe, Target::x86_64_v3}, {recipe, Target::x86_64_v4})));
}

TEST(Churn, IsAStampOrACommentThatChangesAndNotASizeOrACoefficient) {
  const auto generated = [](const std::string& before, const std::string& after) {
    return resolve::looks_generated(resolve::compare({c_kernel(before)}, {c_kernel(after)}));
  };
  EXPECT_TRUE(generated("// at 12:01\nint f;", "// at 12:02\nint f;"));
  EXPECT_TRUE(generated("int k_3f2504e04f8911d3;", "int k_9a0c0305e82c3301;"));
  EXPECT_TRUE(generated("p = (int*)0x7f3a12004560;", "p = (int*)0x7f3a98104560;"));
  EXPECT_TRUE(generated("seed = 1700000000;", "seed = 1700000009;"));
  EXPECT_FALSE(generated("int n = 16384;", "int n = 1048576;"));
  EXPECT_FALSE(generated("x *= 0.3333333333333;", "x *= 0.1666666666667;"));
  EXPECT_FALSE(generated("float32_t x;", "float64_t x;"));
}

}  // namespace
}  // namespace kernkeep::test
