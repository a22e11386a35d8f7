#pragma once

// Google Benchmark, with a closing table that holds the figures against their targets.
//
//     const Suite suite([] {
//       measure("copy/ours", [](benchmark::State& state) { for (auto _ : state) ours(); });
//       measure("copy/plain", [](benchmark::State& state) { for (auto _ : state) plain(); });
//       compare("Copy, speed over a plain loop", "copy/plain", {"copy/ours"}, at_least(2));
//     });

#include <benchmark/benchmark.h>

#include <functional>
#include <limits>
#include <string>
#include <vector>

namespace kernkeep::bench {

/// Define one in each file. Its function is called from `main`, in the order of linking.
struct Suite {
  explicit Suite(void (*define)()) noexcept;
};

/// Registers a benchmark that is timed by the wall clock.
void measure(const std::string& name, const std::function<void(benchmark::State&)>& body);
/// Registers a benchmark of something that happens once, and that returns its own time in seconds.
void measure_once(const std::string& name, const std::function<double()>& seconds);
/// Registers a benchmark whose figure is what `amount` returns, such as a number of bytes.
void measure_amount(const std::string& name, const std::function<double()>& amount);

/// The best time of `baseline` over that of `work`. They run in turns, so that both meet the same
/// machine: on a shared one, speed drifts by more than the margin of a target near 1.
double speed_over(const std::function<void()>& work, const std::function<void()>& baseline);

/// The default is no target: the figure is only shown.
struct Bounds {
  double least = -std::numeric_limits<double>::infinity();
  double most = std::numeric_limits<double>::infinity();
};
inline Bounds at_least(double least) { return {.least = least}; }
inline Bounds at_most(double most) { return {.most = most}; }

/// Adds a row to the table: the figure of one benchmark, times `scale`. A figure is the least over
/// the repetitions of the seconds for one iteration, or of the amount.
void report(const std::string& title, const std::string& name, double scale, Bounds target = {});
/// Adds a row: the figure of one benchmark over the greatest of those of `others`.
void compare(const std::string& title, const std::string& name,
             const std::vector<std::string>& others, Bounds target = {});

}  // namespace kernkeep::bench
