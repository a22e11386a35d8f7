#pragma once

#include <optional>
#include <span>
#include <vector>

#include "reduce/call/call.hpp"
#include "reduce/partial/pieces.hpp"
#include "reduce/partial/records.hpp"
#include "reduce/partial/state_tag.hpp"

namespace kernkeep::inline v1::engine {

/// Whether States takes this call.
bool works_in_pieces(const Call& call);

/// Makes, checks, merges and finishes the partial states of one kind of call. An array of them is
/// uint8, with the shape of the results and then the bytes of a state. That is also how they
/// travel, so MPI, Dask, C and Fortran only move them. It refers to `call`, and every method throws
/// Error.
class States {
 public:
  explicit States(const Call& call);

  /// Those of the call's own input.
  Array of_piece(std::optional<Index> first_position) const;
  Array of_piece(const Placement& placement) const;

  /// The states of results of this shape, from those of parts of them, in order. Patches may
  /// overlap, and a state that none covers stands for no values. Every merge comes to this.
  Array merge(std::span<const StatePatch> patches, const Dims& shape) const;
  /// For states of one shape.
  Array merge(std::span<const View> states) const;

  std::vector<Array> finish(const View& states) const;

 private:
  Index state_size() const { return StateTag::size + records_.record_size(); }
  Array room_for(Dims shape) const;
  /// `states` in C order, once they are checked. Any copy that this takes is left in `copy`.
  const char* checked(const View& states, std::optional<Array>& copy) const;
  void merge_into(const Array& total, const StatePatch& patch) const;

  const Call& call_;
  const Stage& stage_;
  StateRecords records_;
  StateTag tag_;
};

}  // namespace kernkeep::inline v1::engine
