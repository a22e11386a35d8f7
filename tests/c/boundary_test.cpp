// Errors, runtimes, own kernels and the store.

#include <pthread.h>

#include <cstring>
#include <fstream>
#include <stdexcept>

#include "c/fixture.hpp"

namespace kernkeep::test {
namespace {

constexpr const char* entry_f[] = {"f"};

kk_recipe recipe_of(const char* source) {
  return {.size = sizeof(kk_recipe), .source = source, .entries = entry_f, .entry_count = 1};
}

int call(kk_function function) { return reinterpret_cast<int (*)()>(function)(); }

TEST_F(CApi, CompilesAKernelOnceAndItOutlivesItsRuntime) {
  const kk_recipe recipe = recipe_of("int f(void) { return 7; }");
  kk_function first = nullptr;
  kk_function second = nullptr;
  ASSERT_TRUE(ok(kk_compile(runtime, &recipe, &first, &error)));
  EXPECT_EQ(statistics_of(runtime).compiles, 1);

  const kk_settings settings{
      .size = sizeof settings, .cache_dir = scratch.path().c_str(), .no_compile = 1};
  kk_runtime* warm = nullptr;
  ASSERT_TRUE(ok(kk_runtime_create(&settings, &warm, &error)));
  ASSERT_TRUE(ok(kk_compile(warm, &recipe, &second, &error)));
  EXPECT_EQ(statistics_of(warm).hits, 1);
  kk_runtime_free(warm);
  EXPECT_EQ(call(second), 7);
}

TEST_F(CApi, PassesEveryPartOfARecipeAndGivesEntriesInTheOrderAsked) {
  std::ofstream(scratch / "disk.h") << "constexpr int on_disk = 100;\n";
  const char* entries[] = {"z", "a"};
  const kk_named_text headers[] = {{"given.h", "constexpr int given = 20;"}};
  const kk_named_text defines[] = {{"DEFINED", "3"}};
  const char* options[] = {"-O0"};
  const char* directories[] = {scratch.path().c_str()};
  const kk_recipe recipe{sizeof recipe, "parts", KK_LANGUAGE_CXX, R"(
    #include "disk.h"
    #include "given.h"
    #ifndef __OPTIMIZE__
    extern "C" int z() { return on_disk + given + DEFINED; }
    #endif
    extern "C" int a() { return 1; })", entries,     2, headers, 1,
                         defines,       1,       options,         1,   directories, 1};
  kk_function functions[2];
  ASSERT_TRUE(ok(kk_compile(runtime, &recipe, functions, &error)));
  EXPECT_EQ(call(functions[0]), 123);
  EXPECT_EQ(call(functions[1]), 1);
}

TEST_F(CApi, AKernelTakesItsImportsFromItsLibraries) {
  const char* libraries[] = {"blas"};
  const char* imports[] = {"idamax_"};
  kk_recipe recipe = recipe_of(R"(int idamax_(int*, double*, int*);
      int f(void) { return idamax_(&(int){3}, (double[]){1, -7, 2}, &(int){1}); })");
  recipe.imports = imports;
  recipe.import_count = 1;
  kk_function function = nullptr;
  EXPECT_TRUE(fails(kk_compile(runtime, &recipe, &function, &error), KK_LOAD_FAILED, "idamax_"));
  recipe.libraries = libraries;
  recipe.library_count = 1;
  ASSERT_TRUE(ok(kk_compile(runtime, &recipe, &function, &error)));
  EXPECT_EQ(call(function), 2);
}

TEST_F(CApi, AFailureHasTheStatusAndTheMessageOfItsCause) {
  const kk_recipe broken = recipe_of("int f(void) { return missing; }");
  kk_function function = nullptr;
  EXPECT_TRUE(fails(kk_compile(runtime, &broken, &function, &error), KK_COMPILE_FAILED, "missing"));
  EXPECT_EQ(kk_compile(make_runtime({.no_compile = 1}), &broken, &function, nullptr),
            KK_NOT_CACHED);
  EXPECT_TRUE(fails(kk_compile(make_runtime({.worker = "/no/worker"}), &broken, &function, &error),
                    KK_COMPILE_FAILED, "/no/worker"));

  const kk_settings settings{.size = sizeof settings, .target = "x86-65"};
  kk_runtime* made = runtime;
  EXPECT_TRUE(fails(kk_runtime_create(&settings, &made, &error), KK_INVALID_ARGUMENT, "x86-65"));
  EXPECT_EQ(made, nullptr);
}

TEST_F(CApi, ACallbackInterruptsACompile) {
  int polls = 0;
  const auto stop = [](void* count) { return ++*static_cast<int*>(count); };
  kk_recipe endless = recipe_of(R"(
    template <int N, int M> constexpr long tree = tree<N - 1, 2 * M> + tree<N - 1, 2 * M + 1>;
    template <int M> constexpr long tree<0, M> = 1;
    extern "C" long f() { return tree<28, 1>; })");
  endless.language = KK_LANGUAGE_CXX;
  kk_function function = nullptr;
  const kk_runtime* impatient = make_runtime({.interrupted = stop, .interrupted_context = &polls});
  EXPECT_EQ(kk_compile(impatient, &endless, &function, nullptr), KK_INTERRUPTED);
  EXPECT_GT(polls, 0);
}

TEST_F(CApi, NullIsAnErrorThatNamesTheArgumentOrElseDoesNothing) {
  kk_recipe recipe = recipe_of(nullptr);
  kk_function function = nullptr;
  const auto refused = [&](const kk_recipe* given, kk_function* place, const char* words) {
    return fails(kk_compile(runtime, given, place, &error), KK_INVALID_ARGUMENT, words);
  };
  EXPECT_TRUE(refused(nullptr, &function, "recipe is NULL"));
  EXPECT_TRUE(refused(&recipe, nullptr, "functions is NULL"));
  EXPECT_TRUE(refused(&recipe, &function, "recipe.source is NULL"));
  recipe.source = "";
  recipe.define_count = 1;
  EXPECT_TRUE(refused(&recipe, &function, "recipe.defines is NULL"));
  EXPECT_EQ(kk_runtime_create(nullptr, nullptr, nullptr), KK_INVALID_ARGUMENT);

  EXPECT_STREQ(kk_error_message(nullptr), "");
  kk_runtime_free(nullptr);
  kk_bytes_free(nullptr);
  kk_groups_free(nullptr);
  kk_reduction_free(nullptr);
}

TEST_F(CApi, AStructOfAnotherSizeIsRefused) {
  kk_recipe recipe = recipe_of("int f(void) { return 2; }");
  kk_function function = nullptr;
  for (const std::size_t size : {0UL, sizeof recipe - 8, sizeof recipe + 8}) {
    recipe.size = size;
    EXPECT_TRUE(
        fails(kk_compile(runtime, &recipe, &function, &error), KK_INVALID_ARGUMENT, "sizeof"));
  }
  kk_statistics statistics{.size = offsetof(kk_statistics, hits), .hits = 99};
  EXPECT_TRUE(
      fails(kk_runtime_statistics(runtime, &statistics, &error), KK_INVALID_ARGUMENT, "sizeof"));
  EXPECT_EQ(statistics.hits, 99);
}

class CStore : public CApi {
 protected:
  kk_status get(kk_producer produce) {
    kk_bytes* bytes = nullptr;
    const kk_status status =
        kk_get_or_create(runtime, "tool-1", "i\0d", 3, produce, &calls, &bytes, &error);
    content.assign(static_cast<const char*>(kk_bytes_data(bytes)), kk_bytes_size(bytes));
    kk_bytes_free(bytes);
    return status;
  }

  static int produce_two_pieces(void* count, kk_bytes* bytes) {
    ++*static_cast<int*>(count);
    kk_bytes_append(bytes, "a\0", 2);
    return kk_bytes_append(bytes, "b", 1);
  }

  int calls = 0;
  std::string content;
};

TEST_F(CStore, ProducesBytesOnce) {
  for (int round = 0; round < 2; ++round) {
    ASSERT_TRUE(ok(get(produce_two_pieces)));
    EXPECT_EQ(content, std::string("a\0b", 3));
  }
  EXPECT_EQ(calls, 1);
}

TEST_F(CStore, StoresNothingFromAProducerThatFailsInAnyWay) {
  EXPECT_TRUE(
      fails(get([](void*, kk_bytes* bytes) { return kk_bytes_append(bytes, "half", 4) + 42; }),
            KK_PRODUCER_FAILED, "42"));
  const auto ignores_its_failure = [](void*, kk_bytes* bytes) {
    kk_bytes_append(bytes, "x", SIZE_MAX / 2);
    return 0;
  };
  EXPECT_TRUE(fails(get(ignores_its_failure), KK_OUT_OF_MEMORY, "out of memory"));
  EXPECT_TRUE(fails(get([](void*, kk_bytes*) -> int { throw std::logic_error("thrown"); }),
                    KK_INTERNAL, "thrown"));
  EXPECT_TRUE(fails(get([](void*, kk_bytes*) -> int { throw 1; }), KK_INTERNAL, "unknown type"));
  ASSERT_TRUE(ok(get(produce_two_pieces)));
  EXPECT_EQ(calls, 1);
}

TEST_F(CStore, AThreadThatExitsInAProducerLeavesTheProcessAndTheEntryUsable) {
  const auto body = [](void* shared) -> void* {
    kk_bytes* bytes = nullptr;
    kk_get_or_create(
        static_cast<kk_runtime*>(shared), "tool-1", "i\0d", 3,
        [](void*, kk_bytes*) -> int { ::pthread_exit(nullptr); }, nullptr, &bytes, nullptr);
    return shared;
  };
  pthread_t thread{};
  void* returned = this;
  ASSERT_EQ(::pthread_create(&thread, nullptr, body, runtime), 0);
  ::pthread_join(thread, &returned);
  EXPECT_EQ(returned, nullptr);
  EXPECT_TRUE(ok(get(produce_two_pieces)));
}

}  // namespace
}  // namespace kernkeep::test
