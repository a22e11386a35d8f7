// The cost of getting a kernel: from nothing, from the disk and from memory.

#include <chrono>

#include "data.hpp"
#include "support/child.hpp"
#include "support/scratch.hpp"

namespace kernkeep::bench {
namespace {

constexpr double few[] = {3, 1, 4, 1, 5, 9, 2, 6};
constexpr std::size_t many_kernels = 100;

/// Loaded code stays, so each measurement needs a process of its own.
double seconds_in_new_process(const std::function<void()>& work) {
  const test::Shared<double> seconds;
  test::Child child([&] {
    const auto start = std::chrono::steady_clock::now();
    work();
    *seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    return 0;
  });
  if (child.wait() != 0) throw std::runtime_error("a measuring process failed");
  return *seconds;
}

void define_first_result(const std::string& what, Op op, const Options& options) {
  const auto first_result = [=](const test::Scratch& cache) {
    const std::vector<double> values(1000, 1);
    Settings in_scratch = settings();
    in_scratch.cache_dir = cache.path();
    return seconds_in_new_process([&] { reduce(op, values, options, Runtime(in_scratch)); });
  };
  measure_once("cold/" + what, [=] { return first_result(test::Scratch()); });
  measure_once("warm/" + what, [=] {
    const test::Scratch cache;
    first_result(cache);
    return first_result(cache);
  });
  report("First " + what + " from an empty cache, ms", "cold/" + what, 1e3, at_most(150));
  report("First " + what + " from a warm cache, ms", "warm/" + what, 1e3);
}

double seconds_to_load_many() {
  std::vector<Recipe> recipes;
  for (const DType type : {DType::int8, DType::int16, DType::int32, DType::int64}) {
    for (const Op op : {Op::sum, Op::mean, Op::min, Op::max}) {
      const auto shapes = reduction_of({op}).recipes(View(few).cast(type), Cover::every_layout);
      recipes.insert(recipes.end(), shapes.begin(), shapes.end());
    }
  }
  recipes.resize(many_kernels);
  seconds_in_new_process([&] { Runtime(settings()).compile(recipes); });
  return seconds_in_new_process([&] {
    Settings hits_only = settings();
    hits_only.no_compile = true;
    const Runtime warm(hits_only);
    for (const Recipe& recipe : recipes) warm.compile(recipe);
  });
}

// NOLINTNEXTLINE(bugprone-throwing-static-initialization): the function runs later.
const Suite suite([] {
  define_first_result("mean", Op::mean, {});
  define_first_result("grouped median", Op::median, {.groups = Groups(std::vector{0, 7, 30})});

  measure_once("load/100", seconds_to_load_many);
  report("Warm load of each of 100 kernels, ms", "load/100", 1e3 / many_kernels, at_most(0.2));

  measure("lookup", [](benchmark::State& state) {
    const Recipe recipe = reduction_of({Op::mean}).recipes(few).front();
    runtime().compile(recipe);
    while (state.KeepRunning()) benchmark::DoNotOptimize(runtime().compile(recipe));
  });
  report("Lookup of a loaded kernel by its recipe, ns", "lookup", 1e9, at_most(100));

  measure("call/prepared",
          [](auto& state) { Prepared(reduction_of({Op::mean}), few).time(state); });
  measure("call/reduce", [](benchmark::State& state) {
    reduce(Op::mean, few, {}, runtime());
    while (state.KeepRunning()) reduce(Op::mean, few, {}, runtime());
  });
  report("Mean of 8 values by a prepared Reduction, ns", "call/prepared", 1e9);
  report("Mean of 8 values by reduce(), ns", "call/reduce", 1e9);
});

}  // namespace
}  // namespace kernkeep::bench
