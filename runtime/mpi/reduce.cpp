// The collective reduction.

#include <algorithm>

#include "blocks.hpp"
#include "calls.hpp"
#include "message.hpp"
#include "missing_kernels.hpp"
#include "states.hpp"

namespace kernkeep::inline v1::mpi {
namespace {

/// Leaves a failure on rank 0 if the pieces overlap or leave a gap.
void check_together(Collective& call, const Piece& piece) {
  std::string blocks;
  call.attempt([&] {
    if (piece.is_left_out()) return;
    blocks = encode_block(call.rank(), piece.placement->offsets, piece.input.shape());
  });
  call.gather(
      call.ranks(), [&](int, std::string_view later) { blocks += later; },
      [&] { return std::string_view(blocks); });
  call.attempt([&] {
    if (call.rank() == 0) check_blocks(blocks, piece.placement->shape);
  });
}

void add_own_states(Collective& call, const Piece& piece, States& states) {
  if (piece.placement) {
    call.attempt([&] {
      if (piece.is_left_out()) return;
      states.add(piece.result_offsets, piece.reduction.partial(piece.input, *piece.placement));
    });
    return;
  }
  const auto first_index =
      static_cast<std::int64_t>(call.ranks().sum_before(piece.reduced_length(piece.input.shape())));
  call.attempt(
      [&] { states.add(piece.result_offsets, piece.reduction.partial(piece.input, first_index)); });
}

std::vector<Array> reduce_by_states(Collective& call, const Piece& piece) {
  States states(piece);
  add_own_states(call, piece, states);
  call.gather(
      call.ranks(), [&](int, std::string_view later) { states.append(later); },
      [&] { return states.encode(); });

  // Results are smaller than states, and one rank's arithmetic gives all the same bits.
  std::string message;
  call.attempt([&] {
    if (call.rank() != 0) return;
    for (const Array& result : piece.reduction.finish(piece.like(), states.whole().view())) {
      put_array(message, result);
    }
  });
  call.broadcast(message);
  std::vector<Array> results;
  call.attempt([&] {
    for (MessageReader reader(message); reader.more();) results.push_back(reader.array());
  });
  return results;
}

}  // namespace

std::vector<ResultType> result_types(const Reduction& reduction, const Input& piece,
                                     const Placement* placement) {
  return Piece(reduction, piece, placement).types;
}

std::vector<Array> reduce(Ranks ranks, const Reduction& reduction, const Input& piece,
                          const Placement* placement) {
  Collective call(ranks);
  std::optional<Piece> made;
  std::string subject;
  std::optional<MissingKernels> missing;
  call.attempt([&] {
    const Piece& own = made.emplace(reduction, piece, placement);
    subject = describe(own);
    missing.emplace(reduction.runtime(), reduction.recipes(own.like()));
  });
  const bool any_missing = call.agree(subject, missing && !missing->requests().empty());
  const Piece& own = made.value();
  if (placement) check_together(call, own);
  if (any_missing) supply(call, missing.value());

  std::vector<Array> results;
  if (!call.agree({}, own.reduced_length(placement ? placement->shape : piece.shape()) > 0)) {
    // No rank has values, so each piece is as good as the whole, errors included.
    call.attempt([&] { results = reduction.run(own.like()); });
  } else if (std::ranges::count(own.types.front().shape, 0) > 0) {
    call.attempt([&] {
      for (const ResultType& type : own.types) results.emplace_back(type.dtype, type.shape);
    });
  } else {
    results = reduce_by_states(call, own);
  }
  call.agree();
  return results;
}

}  // namespace kernkeep::inline v1::mpi
