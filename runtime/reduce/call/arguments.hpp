#pragma once

#include <span>

#include "kernkeep/reduce.hpp"
#include "reduce/array/memory.hpp"

namespace kernkeep::inline v1::engine {

/// Says that the input of windows is a piece of longer lines.
struct PieceOfLines {
  Index first_position;
  /// The indices whose results are wanted. The others are margins, and hold anything afterwards.
  Index first_result;
  Index end_of_results;
  /// If not null, the partial states of all before the piece, which are in every window too.
  const View* earlier;
};

/// What a call asks for. It refers to all of these.
struct CallArguments {
  std::span<const Reducer> reducers;
  const Options& options;
  const Runtime& runtime;
  const Input& input;
  /// Of the right types and shapes; or none, for results in C order.
  std::span<const Output> outputs{};
  const PieceOfLines* piece = nullptr;
};

}  // namespace kernkeep::inline v1::engine
