#include <gtest/gtest.h>
#include <sys/resource.h>

#include "cachekey/identity.hpp"
#include "jit/compiler.hpp"
#include "jit/module.hpp"
#include "support/effort.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"
#include "support/host.hpp"
#include "support/interception.hpp"
#include "support/kernels.hpp"

// The test program exports its symbols, as an interpreter does.
extern "C" [[gnu::visibility("default")]] int shared_name() { return -1; }

namespace kernkeep::test {
namespace {

using os::Call;
using testing::HasSubstr;

std::string loadable_object(const Recipe& recipe) {
  const Settings settings;
  return jit::Compiler(settings).compile("f", encode_identity(recipe, host_target())).bytes;
}

/// Loads different kernels one after another, so that each gets the descriptor of the last.
void expect_each_kernel_is_its_own(int count) {
  const Recipe recipe = c_kernel("volatile char n[] = \"here\"; int f(void) { return *(int*)n; }");
  std::string object = loadable_object(recipe);
  const std::size_t place = object.find("here");
  const auto descriptors = open_descriptors();
  std::vector<const jit::Module*> modules;
  for (int i = 0; i < count; ++i) {
    object.replace(place, sizeof i, reinterpret_cast<const char*>(&i), sizeof i);
    modules.push_back(&jit::Module::load(recipe, object));
  }
  for (int i = 0; i < count; ++i) ASSERT_EQ(run(*modules[i]), i);
  EXPECT_EQ(open_descriptors(), descriptors);
}

TEST(Loader, LoadsThousandsOfKernelsUnderASmallLimitOnDescriptors) {
  in_own_process([] {
    const rlimit few{32, 32};
    ::setrlimit(RLIMIT_NOFILE, &few);
    expect_each_kernel_is_its_own(effort(2000, 10'000));
    EXPECT_THAT(read_file("/proc/self/maps"), HasSubstr("/memfd:kernkeep-kernel"));
  });
}

TEST(Loader, NeedsNowhereToWrite) {
  const Interception read_only([](Call call, std::string_view path) {
    const bool writes = call == Call::link || (call == Call::create && path != "memfd");
    return os::Injection{writes ? EROFS : 0};
  });
  expect_each_kernel_is_its_own(20);
}

TEST(Loader, UsesATemporaryFileWhereMemfdOrProcIsRefusedAndLeavesNoName) {
  for (const std::string_view refused : {"memfd", "/proc/self", "nothing"}) {
    std::vector<std::string> names;
    const Interception watch([&](Call call, std::string_view path) {
      if (path == refused) return os::Injection{EPERM};
      if (call == Call::link || call == Call::create) names.emplace_back(path);
      return os::Injection{};
    });
    expect_each_kernel_is_its_own(5);
    EXPECT_GE(names.size(), 5);
    for (const std::string& name : names)
      EXPECT_FALSE(exists(std::filesystem::symlink_status(name)));
  }
}

TEST(Loader, AFailureSaysWhatEachWaySaid) {
  EXPECT_THAT([] { jit::Module::load(numbered_kernel(1), std::string(100, 'x')); },
              fails_with(ErrorCode::load_failed, "invalid ELF header"));
  const std::string object = loadable_object(numbered_kernel(1));
  const Interception full(Call::write, ENOSPC);
  const auto load = [&] { jit::Module::load(numbered_kernel(1), object); };
  EXPECT_THAT(load, fails_with(ErrorCode::load_failed, "memfd: No space left"));
  EXPECT_THAT(load, fails_with(ErrorCode::load_failed, "/tmp/kernkeep-kernel-"));
}

TEST(Loader, TheHostsSymbolNeverReplacesTheKernels) {
  Recipe recipe = c_kernel(R"(__attribute__((weak, noinline)) int shared_name(void) { return 1; }
                              int f(void) { return shared_name(); })");
  EXPECT_EQ(run(jit::Module::load(recipe, loadable_object(recipe))), 1);
  recipe.entries.insert("shared_name");
  EXPECT_EQ(run(jit::Module::load(recipe, loadable_object(recipe))), 1);
}

TEST(Loader, AKernelCannotCountOnTheHostsSymbols) {
  EXPECT_THAT(
      [] { loadable_object(c_kernel("int shared_name(); int f() { return shared_name(); }")); },
      fails_with(ErrorCode::compile_failed, "undefined symbol 'shared_name'"));
}

}  // namespace
}  // namespace kernkeep::test
