#include "plain_loops.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

namespace kernkeep::bench {

std::uint64_t read_all(std::span<const std::byte> bytes) {
  std::uint64_t sum = 0;
  for (std::size_t i = 0; i < bytes.size() / sizeof sum; ++i) {
    std::uint64_t word = 0;
    std::memcpy(&word, bytes.data() + i * sizeof word, sizeof word);
    sum += word;
  }
  return sum;
}

template <class T>
void Plain<T>::sum_rows(std::span<const T> matrix, std::span<T> sums) {
  const std::size_t columns = matrix.size() / sums.size();
  for (std::size_t row = 0; row < sums.size(); ++row) {
    const T* first = &matrix[row * columns];
    sums[row] = std::accumulate(first, first + columns, T{0});
  }
}

template <class T>
void Plain<T>::sum_columns(std::span<const T> matrix, std::span<T> sums) {
  std::ranges::fill(sums, 0);
  for (std::size_t first = 0; first < matrix.size(); first += sums.size()) {
    for (std::size_t column = 0; column < sums.size(); ++column)
      sums[column] += matrix[first + column];
  }
}

template <class T>
void Plain<T>::neighbourhood_mean(const Mesh& mesh, std::span<const T> layers, std::span<T> means) {
  for (std::size_t first = 0; first < layers.size(); first += mesh.cells()) {
    for (std::size_t cell = 0; cell < mesh.cells(); ++cell) {
      T sum = 0;
      for (auto i = mesh.offsets[cell]; i < mesh.offsets[cell + 1]; ++i) {
        sum += layers[first + mesh.indices[i]];
      }
      means[first + cell] = sum / static_cast<T>(mesh.offsets[cell + 1] - mesh.offsets[cell]);
    }
  }
}

template <class T>
void Plain<T>::neighbourhood_median(const Mesh& mesh, std::span<const T> layers,
                                    std::span<T> medians) {
  std::vector<T> values;
  for (std::size_t first = 0; first < layers.size(); first += mesh.cells()) {
    for (std::size_t cell = 0; cell < mesh.cells(); ++cell) {
      values.clear();
      for (auto i = mesh.offsets[cell]; i < mesh.offsets[cell + 1]; ++i) {
        values.push_back(layers[first + mesh.indices[i]]);
      }
      const auto middle = values.begin() + std::ssize(values) / 2;
      std::nth_element(values.begin(), middle, values.end());
      const T lower = values.size() % 2 == 0 ? *std::max_element(values.begin(), middle) : *middle;
      medians[first + cell] = (lower + *middle) / 2;
    }
  }
}

template struct Plain<float>;
template struct Plain<double>;

}  // namespace kernkeep::bench
