// Reductions of a matrix that is far larger than any cache, on one thread.

#include <fmt/core.h>

#include "data.hpp"
#include "plain_loops.hpp"

namespace kernkeep::bench {
namespace {

constexpr Index bytes = 256 << 20;
constexpr Index columns = 4096;

template <class T>
std::span<const T> elements() {
  return noise<T>().first(bytes / sizeof(T));
}

template <class T>
Prepared along(Index axis, const std::vector<Op>& ops) {
  const View matrix(elements<T>().data(), {std::ssize(elements<T>()) / columns, columns});
  return {reduction_of(ops, {.axes = Dims{axis}}), matrix};
}

template <class T>
void read_elements() {
  benchmark::DoNotOptimize(read_all(std::as_bytes(elements<T>())));
}

template <class T>
void define_sum(Index axis) {
  const std::string title = fmt::format("Sum of {} along axis {}", name_of(dtype_of<T>()), axis);
  const std::string name = fmt::format("sum/{}/axis{}", name_of(dtype_of<T>()), axis);
  measure(name, [=](benchmark::State& state) {
    along<T>(axis, {Op::sum}).time(state);
    state.SetBytesProcessed(state.iterations() * bytes);
  });
  measure(name + "/plain", [=](benchmark::State& state) {
    const Prepared ours = along<T>(axis, {Op::sum});
    const auto loop = axis == 0 ? Plain<T>::sum_columns : Plain<T>::sum_rows;
    std::vector<T> sums(ours.result().size());
    while (state.KeepRunning()) loop(elements<T>(), sums);
    require_agreement<T>(sums, ours.result());
  });
  compare(title + ", speed over a plain loop", name + "/plain", {name});
}

template <class T>
void define_share(Op op, Index axis, double target) {
  const std::string_view type = name_of(dtype_of<T>());
  const std::string name = fmt::format("share/{}/{}/axis{}", name_of(op), type, axis);
  measure_amount(name, [=] {
    const Prepared ours = along<T>(axis, {op});
    return speed_over([&] { ours.run(); }, read_elements<T>);
  });
  report(
      fmt::format("{} of {} along axis {}, share of the memory bandwidth", name_of(op), type, axis),
      name, 1, at_least(target));
}

void define_shares(std::initializer_list<Op> ops, double target) {
  for (const Op op : ops) {
    for (const Index axis : {0, 1}) define_share<double>(op, axis, target);
    for (const Index axis : {0, 1}) define_share<float>(op, axis, target);
  }
}

void define_fused(Index axis) {
  const std::vector ops{Op::mean, Op::std, Op::min, Op::max};
  std::vector<std::string> alone;
  for (const Op op : ops) {
    measure(alone.emplace_back(fmt::format("fused/axis{}/{}", axis, name_of(op))),
            [=](benchmark::State& state) { along<double>(axis, {op}).time(state); });
  }
  const std::string name = fmt::format("fused/axis{}/all", axis);
  measure(name, [=](benchmark::State& state) { along<double>(axis, ops).time(state); });
  compare(fmt::format("Mean, std, min and max along axis {}, time over the dearest alone", axis),
          name, alone, at_most(1.5));
}

// NOLINTNEXTLINE(bugprone-throwing-static-initialization): the function runs later.
const Suite suite([] {
  measure("read", [](benchmark::State& state) {
    elements<double>();  // Made on first use.
    while (state.KeepRunning()) read_elements<double>();
  });
  report("Reading 256 MiB of memory, ms", "read", 1e3);
  define_shares({Op::sum, Op::mean, Op::min, Op::max, Op::argmax}, 0.9);
  define_shares({Op::nansum, Op::nanmean, Op::nanmin, Op::nanmax, Op::nanargmax}, 0.9);
  define_shares({Op::var, Op::std}, 0.7);
  for (const Index axis : {0, 1}) define_sum<double>(axis);
  for (const Index axis : {0, 1}) define_sum<float>(axis);
  for (const Index axis : {0, 1}) define_fused(axis);
});

}  // namespace
}  // namespace kernkeep::bench
