#include <fcntl.h>
#include <gmock/gmock.h>

#include "cachekey/identity.hpp"
#include "jit/compiler.hpp"
#include "support/child.hpp"
#include "support/files.hpp"
#include "support/kernels.hpp"
#include "support/scratch.hpp"

namespace kernkeep::test {
namespace {

constexpr const char* system_root = "/usr/aarch64-linux-gnu";
constexpr const char* libc = "/usr/aarch64-linux-gnu/lib/libc.so.6";
constexpr int not_installed = 77;

// libc is a program too, so it can be the host, and no cross-compiler is needed to build one.
TEST(Aarch64, ACrossCompiledKernelLoadsAndRunsOnThatSystemsLibraries) {
  const Recipe recipe = c_kernel(R"(
      #include <complex.h>
      #include <math.h>
      #include <stdatomic.h>
      #include <stdio.h>
      static void write(long file, const char* text, long size) {  // libc ends without flushing.
        register long a asm("x0") = file, b asm("x1") = (long)text, c asm("x2") = size, call asm("x8") = 64;
        asm volatile("svc 0" : "+r"(a) : "r"(b), "r"(c), "r"(call) : "memory");
      }
      volatile double x = 2;
      _Thread_local int calls;
      atomic_int count;
      __attribute__((constructor)) void f(void) {
        float squares[100];
        for (int i = 0; i < 100; ++i) squares[i] = (float)x * i * i;
        char line[100];
        write(1, line, snprintf(line, sizeof line, "%.6f %g %Lg %g %d\n", exp(x), cimag((x + I) / (1 - x * I)),
                                (long double)x / 8, squares[(int)x * 40], ++calls + ++count));
      })");
  const Settings settings;
  const Scratch scratch;
  write_file(scratch / "kernel.so",
             jit::Compiler(settings).compile("f", encode_identity(recipe, Target::aarch64)).bytes);

  Child qemu([&] {
    ::dup2(::creat((scratch / "output").c_str(), 0600), STDOUT_FILENO);
    const std::string preload = "LD_PRELOAD=" + scratch / "kernel.so";
    ::execlp("qemu-aarch64", "qemu-aarch64", "-L", system_root, "-E", preload.c_str(), libc,
             nullptr);
    return not_installed;
  });
  const int status = qemu.wait();
  if (status == not_installed || !std::filesystem::exists(libc)) {
    GTEST_SKIP() << "needs qemu-aarch64, libc6-arm64-cross and libgcc-s1-arm64-cross";
  }
  EXPECT_EQ(status, 0);
  EXPECT_THAT(read_file(scratch / "output"), testing::StartsWith("7.389056 1 0.25 12800 2\n"));
}

}  // namespace
}  // namespace kernkeep::test
