#pragma once

// The loops that one would write by hand, built with -O3 -march=native.

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace kernkeep::bench {

/// Adds up memory as integers, which vectorises freely, so only the memory limits its speed.
std::uint64_t read_all(std::span<const std::byte> bytes);

/// Neighbour lists in CSR form.
struct Mesh {
  std::vector<std::int64_t> offsets{0};
  std::vector<std::int64_t> indices{};

  std::size_t cells() const { return offsets.size() - 1; }
};

/// Each takes a matrix in C order, whose shape follows from the sizes of its arguments.
template <class T>
struct Plain {
  static void sum_rows(std::span<const T> matrix, std::span<T> sums);
  static void sum_columns(std::span<const T> matrix, std::span<T> sums);
  static void neighbourhood_mean(const Mesh& mesh, std::span<const T> layers, std::span<T> means);
  static void neighbourhood_median(const Mesh& mesh, std::span<const T> layers,
                                   std::span<T> medians);
};

}  // namespace kernkeep::bench
