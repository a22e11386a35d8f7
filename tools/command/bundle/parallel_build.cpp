#include "command/bundle/parallel_build.hpp"

#include <fmt/core.h>

#include <deque>

#include "command/cli/status_line.hpp"
#include "command/cli/units.hpp"
#include "resolve/kernel_cache.hpp"

namespace kernkeep::inline v1::command {
namespace {

std::vector<resolve::Delivery> fetch_all(std::span<const WantedKernel> kernels,
                                         const resolve::KernelCache& cache, std::size_t jobs) {
  std::deque<resolve::Order> orders;
  std::vector<const resolve::Order*> batch;
  for (const WantedKernel& kernel : kernels) {
    batch.push_back(&orders.emplace_back(kernel.recipe, kernel.target, false));
  }
  const StatusLine progress;
  std::size_t compiled = 0;
  const auto advance = [&] {
    progress.show(fmt::format("{} of {} kernels compiled", ++compiled, kernels.size()));
  };
  return cache.fetch(batch, {jobs, advance});
}

}  // namespace

Build build_in_parallel(std::span<const WantedKernel> kernels, const Settings& settings,
                        std::size_t jobs) {
  const resolve::KernelCache cache(settings);
  std::vector<resolve::Delivery> deliveries = fetch_all(kernels, cache, jobs);

  Build build{.compiles = cache.tiers()->counters.compiles};
  std::vector<std::string> lines;
  const Error* last = nullptr;
  for (std::size_t i = 0; i < kernels.size(); ++i) {
    const Error* const error = std::get_if<Error>(&deliveries[i]);
    if (!error) {
      build.objects.push_back(std::get<std::string>(std::move(deliveries[i])));
      continue;
    }
    const bool repeats = last != nullptr && last->causes() == error->causes();
    lines.push_back(kernels[i].label() + (repeats ? ": the same" : ":"));
    last = error;
    if (repeats) continue;
    for (const std::string& cause : error->causes()) lines.push_back("  " + cause);
  }
  if (!last) return build;
  throw Error(last->code(),
              fmt::format("{} of {} failed", kernels.size() - build.objects.size(),
                          counted(kernels.size(), "kernel")),
              lines);
}

}  // namespace kernkeep::inline v1::command
