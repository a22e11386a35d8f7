#include "harness.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <map>

namespace kernkeep::bench {
namespace {

struct Row {
  std::string title;
  std::string name;
  std::vector<std::string> others;
  double scale;
  Bounds target;
};

struct Registry {
  std::vector<void (*)()> suites;
  std::vector<Row> rows;
};

Registry& registry() {
  static Registry all;
  return all;
}

std::string describe(Bounds target) {
  const bool from = std::isfinite(target.least);
  const bool to = std::isfinite(target.most);
  if (from && to) return fmt::format("{} to {}", target.least, target.most);
  if (from) return fmt::format(">= {}", target.least);
  return to ? fmt::format("<= {}", target.most) : "";
}

/// Shows and keeps the best repetition of each benchmark, since noise only ever adds.
class BestOf : public benchmark::ConsoleReporter {
 public:
  BestOf() : ConsoleReporter(OO_None) {}

  void ReportRuns(const std::vector<Run>& runs) override {
    if (runs.front().run_type != Run::RT_Iteration) return;
    const Run& best = *std::ranges::min_element(runs, {}, figure_of);
    figures_[best.run_name.function_name] = figure_of(best);
    ConsoleReporter::ReportRuns({best});
  }

  /// Leaves out the rows whose benchmarks did not run.
  void print_table() const {
    fmt::print("\n| {:68} | {:>8} | {:8} | {:6} |\n| --- | ---: | --- | --- |\n", "Figure",
               "Measured", "Target", "");
    const auto ran = [&](const std::string& name) { return figures_.contains(name); };
    for (const Row& row : registry().rows) {
      if (!ran(row.name) || !std::ranges::all_of(row.others, ran)) continue;
      double divisor = row.others.empty() ? 1 : 0;
      for (const std::string& other : row.others) divisor = std::max(divisor, figures_.at(other));
      const double value = row.scale * figures_.at(row.name) / divisor;
      const std::string target = describe(row.target);
      const char* verdict =
          row.target.least <= value && value <= row.target.most ? "met" : "MISSED";
      fmt::print("| {:68} | {:8.{}f} | {:8} | {:6} |\n", row.title, value, value < 20 ? 2 : 0,
                 target, target.empty() ? "" : verdict);
    }
  }

 private:
  static double figure_of(const Run& run) {
    const auto amount = run.counters.find("amount");
    if (amount != run.counters.end()) return amount->second.value;
    return run.real_accumulated_time / static_cast<double>(run.iterations);
  }

  std::map<std::string, double> figures_;
};

auto* add(const std::string& name, const std::function<void(benchmark::State&)>& body) {
  return benchmark::RegisterBenchmark(name.c_str(), body)->Unit(benchmark::kMicrosecond);
}

}  // namespace

Suite::Suite(void (*define)()) noexcept { registry().suites.push_back(define); }

void measure(const std::string& name, const std::function<void(benchmark::State&)>& body) {
  add(name, body)->UseRealTime()->MinTime(0.04);  // Short, so that the whole run is.
}

void measure_once(const std::string& name, const std::function<double()>& seconds) {
  const auto body = [seconds](benchmark::State& state) {
    while (state.KeepRunning()) state.SetIterationTime(seconds());
  };
  add(name, body)->UseManualTime()->Iterations(1);
}

void measure_amount(const std::string& name, const std::function<double()>& amount) {
  const auto body = [amount](benchmark::State& state) {
    while (state.KeepRunning()) state.counters["amount"] = amount();
  };
  add(name, body)->Iterations(1)->Repetitions(1);
}

double speed_over(const std::function<void()>& work, const std::function<void()>& baseline) {
  using Clock = std::chrono::steady_clock;
  const auto seconds_each = [](const std::function<void()>& call) {
    const auto start = Clock::now();
    double calls = 0;
    for (int batch = 1; Clock::now() - start < std::chrono::milliseconds(2); batch *= 2) {
      for (int i = 0; i < batch; ++i) call();
      calls += batch;
    }
    return std::chrono::duration<double>(Clock::now() - start).count() / calls;
  };
  double ours = std::numeric_limits<double>::infinity();
  double theirs = ours;
  for (int turn = 0; turn < 25; ++turn) {
    ours = std::min(ours, seconds_each(work));
    theirs = std::min(theirs, seconds_each(baseline));
  }
  return theirs / ours;
}

void report(const std::string& title, const std::string& name, double scale, Bounds target) {
  registry().rows.push_back({title, name, {}, scale, target});
}

void compare(const std::string& title, const std::string& name,
             const std::vector<std::string>& others, Bounds target) {
  registry().rows.push_back({title, name, others, 1, target});
}

}  // namespace kernkeep::bench

int main(int argc, char** argv) try {
  std::string repetitions = "--benchmark_repetitions=5";
  std::vector<char*> arguments(argv, argv + argc);
  arguments.insert(arguments.begin() + 1,
                   repetitions.data());  // First, so the user's overrides it.
  argc = static_cast<int>(arguments.size());
  benchmark::Initialize(&argc, arguments.data());
  if (benchmark::ReportUnrecognizedArguments(argc, arguments.data())) return 2;

  for (const auto define : kernkeep::bench::registry().suites) define();
  kernkeep::bench::BestOf reporter;
  benchmark::RunSpecifiedBenchmarks(&reporter);
  reporter.print_table();
} catch (const std::exception& error) {
  std::fprintf(stderr, "kernkeep-bench: %s\n", error.what());
  return 1;
}
