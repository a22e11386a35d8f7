// How time and memory change with the size of the input, its order, and the number of threads.

#include <fmt/core.h>
#include <malloc.h>

#include <fstream>
#include <map>

#include "data.hpp"
#include "support/files.hpp"

namespace kernkeep::bench {
namespace {

View first(Index count) { return noise<double>().first(count); }
View in_columns(Index count) { return {noise<double>().data(), {count / 1000, 1000}}; }

double peak_kib() {
  const std::string status = test::read_file("/proc/self/status");
  return std::stod(status.substr(status.find("VmHWM:") + 6));
}

/// How far one run raises the resident memory, once the heap has given back all that it can.
double extra_kib(const Prepared& prepared) {
  ::malloc_trim(0);
  std::ofstream("/proc/self/clear_refs") << "5";  // Resets the peak.
  const double before = peak_kib();
  prepared.run();
  return peak_kib() - before;
}

void define_memory(const std::string& what, const std::vector<Op>& ops, View (*input)(Index),
                   Bounds target) {
  measure_amount("memory/" + what, [=] {
    const Reduction reduction = reduction_of(ops, {.axes = Dims{0}}, 2);
    const double small = extra_kib({reduction, input(1'000'000)});
    return extra_kib({reduction, input(100'000'000)}) - small;
  });
  report("More memory for 10^8 values than 10^6, " + what + ", KiB", "memory/" + what, 1, target);
}

void define_memory() {
  std::vector<Op> mergeable;
  for (int op = 0; op <= static_cast<int>(Op::exact_nanmean); ++op) {
    if (Reducer(static_cast<Op>(op)).mergeable()) mergeable.push_back(static_cast<Op>(op));
  }
  // The kernel counts resident pages in batches, so a few hundred KiB are noise.
  define_memory("all mergeable, a row", mergeable, first, at_most(1024));
  define_memory("all mergeable, columns", mergeable, in_columns, at_most(1024));
  define_memory("median, columns", {Op::median}, in_columns, {});  // It does grow, and must show.
}

void define_tenfold(Op op, Index small) {
  const auto name = [&](Index count) { return fmt::format("tenfold/{}/{}", name_of(op), count); };
  for (const Index count : {small, 10 * small}) {
    measure(name(count),
            [=](auto& state) { Prepared(reduction_of({op}), first(count)).time(state); });
  }
  compare(fmt::format("Time for ten times the values, {}", name_of(op)), name(10 * small),
          {name(small)}, {7, 14});
}

/// Medians of about 2^20 values, in rows of `length`.
void define_orders(Index length) {
  using Row = std::span<double>;
  const std::map<std::string, void (*)(Row)> orders{
      {"random", [](Row) {}},
      {"tied", [](Row row) { std::ranges::replace_if(row, [](double x) { return x < 0.9; }, 0); }},
      {"sorted", [](Row row) { std::ranges::sort(row); }},
      {"reversed", [](Row row) { std::ranges::sort(row, std::greater{}); }},
      {"constant", [](Row row) { std::ranges::fill(row, 1); }},
  };
  const Index rows = (1 << 20) / length;
  const auto name = [&](const std::string& order) {
    return fmt::format("median/{}/{}", length, order);
  };
  for (const auto& [order, rearrange] : orders) {
    measure(name(order), [=](benchmark::State& state) {
      std::vector<double> values(noise<double>().begin(), noise<double>().begin() + rows * length);
      for (Index row = 0; row < rows; ++row) rearrange(Row(values).subspan(row * length, length));
      Prepared(reduction_of({Op::median}, {.axes = Dims{1}}), View(values.data(), {rows, length}))
          .time(state);
    });
    if (order == "random") continue;
    compare(fmt::format("Median of {} {} values, time over random ones", length, order),
            name(order), {name("random")}, at_most(1.5));
  }
}

void define_shared_sort(Index length) {
  const std::string name = fmt::format("shared sort/{}", length);
  measure_amount(name, [=] {
    const View rows(noise<double>().data(), {(1 << 20) / length, length});
    const Options options{.axes = Dims{1}, .q = {0.1, 0.25, 0.9}};
    const Prepared alone(reduction_of({Op::quantile}, options), rows);
    const Prepared both(reduction_of({Op::median, Op::quantile}, options), rows);
    return speed_over([&] { alone.run(); }, [&] { both.run(); });
  });
  report(fmt::format("Median with three quantiles of {} values, time over the quantiles", length),
         name, 1, at_most(1.3));
}

void define_threads(Op op, Index count) {
  const std::string name = fmt::format("threads/{}/{}", name_of(op), count);
  measure_amount(name, [=] {
    const Prepared one(reduction_of({op}, {}, 1), first(count));
    const Prepared two(reduction_of({op}, {}, 2), first(count));
    return speed_over([&] { two.run(); }, [&] { one.run(); });
  });
  report(fmt::format("{} of {} values, speed of two threads over one", name_of(op), count), name, 1,
         at_least(0.9));
}

// NOLINTNEXTLINE(bugprone-throwing-static-initialization): the function runs later.
const Suite suite([] {
  define_memory();
  define_tenfold(Op::sum, 10'000'000);
  define_tenfold(Op::std, 10'000'000);
  define_tenfold(Op::median, 1'000'000);
  for (const Index length : {1000, 1 << 20}) define_orders(length);
  for (const Index length : {30, 1000, 1 << 20}) define_shared_sort(length);
  for (const Index count : {8, 1000, 100'000, 300'000, 1'000'000, 10'000'000, 100'000'000}) {
    for (const Op op : {Op::max, Op::std}) define_threads(op, count);
  }
});

}  // namespace
}  // namespace kernkeep::bench
