// Reductions over the neighbour lists of a mesh, for a stack of 24 layers, on one thread.

#include <fmt/core.h>

#include <numbers>

#include "data.hpp"
#include "plain_loops.hpp"

namespace kernkeep::bench {
namespace {

constexpr Index layers = 24;
constexpr Index side = 200;

/// One point at a random place in each square of a grid. Its list holds the points within the
/// distance that takes in about `neighbours`, so the lists vary in length as a real mesh's do.
Mesh scattered_mesh(int neighbours) {
  const double radius = std::sqrt(neighbours / std::numbers::pi);
  const auto reach = static_cast<Index>(radius) + 1;
  const auto place = [](Index row, Index column) {
    const double* jitter = &noise<double>()[2 * (row * side + column)];
    return std::pair(static_cast<double>(row) + jitter[0], static_cast<double>(column) + jitter[1]);
  };
  Mesh mesh;
  for (Index cell = 0; cell < side * side; ++cell) {
    const auto [y, x] = place(cell / side, cell % side);
    for (Index row = cell / side - reach; row <= cell / side + reach; ++row) {
      for (Index column = cell % side - reach; column <= cell % side + reach; ++column) {
        if (std::min(row, column) < 0 || std::max(row, column) >= side) continue;
        const auto [v, u] = place(row, column);
        if (std::hypot(v - y, u - x) <= radius) mesh.indices.push_back(row * side + column);
      }
    }
    mesh.offsets.push_back(std::ssize(mesh.indices));
  }
  return mesh;
}

template <class T>
void define(Op op, int neighbours) {
  const auto ours = [=](const Mesh& mesh) {
    return Prepared(reduction_of({op}, {.groups = Groups(mesh.offsets, mesh.indices)}),
                    View(noise<T>().data(), {layers, side * side}));
  };
  const std::string_view type = name_of(dtype_of<T>());
  const std::string name = fmt::format("stack/{}/{}/k{}", name_of(op), type, neighbours);
  measure(name, [=](benchmark::State& state) { ours(scattered_mesh(neighbours)).time(state); });
  measure(name + "/plain", [=](benchmark::State& state) {
    const Mesh mesh = scattered_mesh(neighbours);
    const auto loop =
        op == Op::mean ? Plain<T>::neighbourhood_mean : Plain<T>::neighbourhood_median;
    std::vector<T> results(layers * side * side);
    while (state.KeepRunning()) loop(mesh, noise<T>().first(results.size()), results);
    const Prepared prepared = ours(mesh);
    require_agreement<T>(results, prepared.result());
  });
  compare(fmt::format("Stack {} of {} {} neighbours, speed over a plain loop", name_of(op),
                      neighbours, type),
          name + "/plain", {name}, at_least(op == Op::mean ? 2 : 4));
}

// NOLINTNEXTLINE(bugprone-throwing-static-initialization): the function runs later.
const Suite suite([] {
  for (const Op op : {Op::mean, Op::median}) {
    for (const int neighbours : {7, 30}) {
      define<float>(op, neighbours);
      define<double>(op, neighbours);
    }
  }
});

}  // namespace
}  // namespace kernkeep::bench
