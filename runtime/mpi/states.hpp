#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "piece.hpp"

namespace kernkeep::inline v1::mpi {

/// The states of a run of ranks. Each *patch* is those for one box of the whole's result, and
/// pieces that differ only along the reduced axes share one.
class States {
 public:
  explicit States(const Piece& piece) noexcept : piece_(&piece) {}

  /// Patches must be added and appended in rank order.
  void add(const Dims& offsets, const Array& states);
  void append(std::string_view encoded);
  std::string encode() const;

  /// Those of the whole result, which the patches must cover.
  Array whole() const;

 private:
  /// Offsets, and then the shape of the states.
  using Box = std::vector<std::int64_t>;

  const Piece* piece_;
  std::map<Box, Array> patches_;
};

}  // namespace kernkeep::inline v1::mpi
