#include <fmt/core.h>

#include <atomic>

#include "cachekey/identity.hpp"
#include "fixture.hpp"
#include "jit/compiler.hpp"
#include "jit/module.hpp"
#include "support/threads.hpp"

namespace kernkeep::test {
namespace {

using Fork = WithCache;

TEST_F(Fork, AChildMadeDuringACompileGetsTheKernel) {
  Count compiling;
  Count forked;
  write_file(scratch / "worker",
             fmt::format("#!/bin/sh\nsleep 0.3; exec '{}' \"$@\"", jit::find_worker({})));
  std::filesystem::permissions(scratch / "worker", std::filesystem::perms::owner_all);
  settings.worker = scratch / "worker";
  settings.interrupted = [&, parent = ::getpid()] {
    if (::getpid() != parent) return false;
    compiling.add();
    forked.await(1);
    return false;
  };
  const Runtime runtime(settings);
  std::thread thread([&] { EXPECT_EQ(run(runtime.compile(numbered_kernel(7))), 7); });
  compiling.await(1);
  Child child([&] {
    const int own = run(runtime.compile(numbered_kernel(1)));
    return own + run(runtime.compile(numbered_kernel(7)));
  });
  forked.add();
  thread.join();
  EXPECT_EQ(child.wait(), 8);
  EXPECT_EQ(compiles(), 2);
}

TEST_F(Fork, AChildMadeDuringALoadCanLoad) {
  const Recipe recipe = numbered_kernel(7);
  const auto object = jit::Compiler(settings).compile("f", encode_identity(recipe, host_target()));
  std::atomic<bool> loading = true;
  std::thread loader([&] {
    for (int i = 0; i < 1000; ++i) jit::Module::load(recipe, object.bytes);
    loading = false;
  });
  do {
    EXPECT_EQ(Child([&] { return run(jit::Module::load(recipe, object.bytes)); }).wait(), 7);
  } while (loading);
  loader.join();
}

}  // namespace
}  // namespace kernkeep::test
