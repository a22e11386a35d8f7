// Running from a bundle, and building one.

#include <fmt/core.h>

#include <chrono>

#include "data.hpp"
#include "support/child.hpp"
#include "support/files.hpp"
#include "support/scratch.hpp"

namespace kernkeep::bench {
namespace {

constexpr std::size_t bundle_size = 2000;
constexpr double values[1000] = {};

double seconds_of(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// Runs the command, and gives the path of the bundle.
std::string precompile(const test::Scratch& scratch, const std::string& text, unsigned jobs,
                       const std::string& cache) {
  const std::string manifest = scratch / "kernels.toml";
  std::string bundle = scratch / "app.kkb";
  test::write_file(manifest, text);
  test::Child command([&] {
    const std::string variable = "KERNKEEP_CACHE_DIR=" + cache;
    const char* const environment[] = {variable.c_str(), nullptr};
    ::dup2(STDERR_FILENO, STDOUT_FILENO);
    return ::execle(KERNKEEP_BENCH_COMMAND, "kernkeep", "precompile", manifest.c_str(), "-o",
                    bundle.c_str(), "-j", std::to_string(jobs).c_str(), nullptr, environment);
  });
  if (command.wait() != 0) throw std::runtime_error("kernkeep precompile failed");
  return bundle;
}

/// One reduction among kernels that are quick to compile, and are kept for the next run.
const std::string& large_bundle() {
  static const test::Scratch scratch;
  static const std::string path = [] {
    std::string text = "[[reduction]]\nops = 'mean'\ndtypes = 'float64'\n";
    const auto means = reduction_of({Op::mean}).recipes(values, Cover::every_layout);
    for (std::size_t i = means.size(); i < bundle_size; ++i) {
      text += fmt::format("[[kernel]]\nname = 'k{}'\nentries = 'x'\nsource = 'int x;'\n", i);
    }
    return precompile(scratch, text, std::thread::hardware_concurrency(),
                      KERNKEEP_BENCH_KERNELS "-bundled");
  }();
  return path;
}

double seconds_to_open_and_load() {
  const Settings production{.path = {large_bundle()}, .no_compile = true};
  const Recipe recipe = reduction_of({Op::mean}).recipes(values).front();
  return seconds_of([&] { Runtime(production).compile(recipe); });
}

// NOLINTNEXTLINE(bugprone-throwing-static-initialization): the function runs later.
const Suite suite([] {
  measure_once("bundle/open", seconds_to_open_and_load);
  report("Opening a bundle of 2,000 kernels and loading one, ms", "bundle/open", 1e3, at_most(1));

  for (unsigned jobs = 1; jobs <= std::thread::hardware_concurrency(); jobs *= 2) {
    const std::string name = fmt::format("bundle/precompile/{}", jobs);
    measure_once(name, [jobs] {
      const char* const text = "[[reduction]]\nops = ['mean', 'max']\ndtypes = ['f32', 'f64']";
      return seconds_of([&] { precompile({}, text, jobs, "off"); });
    });
    report(fmt::format("Precompiling mean and max for two types with -j {}, s", jobs), name, 1);
    if (jobs > 1) compare("  speed over -j 1", "bundle/precompile/1", {name});
  }
});

}  // namespace
}  // namespace kernkeep::bench
