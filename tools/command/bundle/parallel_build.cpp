#include "command/bundle/parallel_build.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <future>
#include <mutex>

#include "command/cli/units.hpp"
#include "resolve/tiers.hpp"

namespace kernkeep::inline v1::command {
namespace {

/// A batch shares the start of a compiler, which costs a tenth of a small kernel.
constexpr std::size_t largest_batch = 8;

/// Hands out the kernels in batches that shrink towards the end, so that all jobs finish together.
class Queue {
 public:
  Queue(std::size_t size, std::size_t jobs) : size_(size), jobs_(jobs) { show(); }
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;
  ~Queue() {
    if (on_terminal_) std::fputs("\r\033[K", stderr);
  }

  /// The first position and the count of the next batch, after one of `finished` kernels.
  std::pair<std::size_t, std::size_t> next(std::size_t finished) {
    const std::scoped_lock lock(mutex_);
    finished_ += finished;
    show();
    const std::size_t left = size_ - taken_;
    const std::size_t count =
        std::min(left, std::clamp<std::size_t>(left / (4 * jobs_), 1, largest_batch));
    return {std::exchange(taken_, taken_ + count), count};
  }

 private:
  void show() const {
    if (on_terminal_) {
      std::fputs(fmt::format("\r{} of {} kernels", finished_, size_).c_str(), stderr);
    }
  }

  std::size_t size_;
  std::size_t jobs_;
  bool on_terminal_ = ::isatty(STDERR_FILENO) != 0;
  std::mutex mutex_;
  std::size_t taken_ = 0;
  std::size_t finished_ = 0;
};

std::vector<resolve::Delivery> fetch_all(std::span<const WantedKernel> kernels,
                                         const resolve::Tiers& tiers, std::size_t jobs) {
  std::vector<resolve::Delivery> deliveries(kernels.size());
  Queue queue(kernels.size(), jobs);
  const auto work = [&] {
    for (auto batch = queue.next(0); batch.second > 0; batch = queue.next(batch.second)) {
      std::vector<resolve::Order> orders;
      std::vector<const resolve::Order*> pointers;
      orders.reserve(batch.second);
      for (const WantedKernel& kernel : kernels.subspan(batch.first, batch.second)) {
        pointers.push_back(&orders.emplace_back(kernel.recipe, kernel.target, false));
      }
      std::ranges::move(tiers.fetch(pointers), &deliveries[batch.first]);
    }
  };
  std::vector<std::future<void>> workers(std::min(jobs, kernels.size()));
  for (std::future<void>& worker : workers) worker = std::async(std::launch::async, work);
  for (std::future<void>& worker : workers) worker.get();
  return deliveries;
}

}  // namespace

Build build_in_parallel(std::span<const WantedKernel> kernels, const Settings& settings,
                        std::size_t jobs) {
  resolve::Counters counters;
  Settings of_a_job = settings;
  of_a_job.threads = 1;
  std::vector<resolve::Delivery> deliveries = fetch_all(kernels, {of_a_job, counters}, jobs);

  Build build{.compiles = counters.compiles};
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
