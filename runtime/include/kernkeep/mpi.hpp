#pragma once

// The optional MPI component. Link kernkeep::mpi.

#include <mpi.h>

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kernkeep/export.h"
#include "kernkeep/reduce.hpp"
#include "kernkeep/runtime.hpp"

namespace kernkeep::inline v1::mpi {

/// Kernels and reductions for all the ranks of a communicator at once. Nothing else in kernkeep
/// communicates, so any rank may still compile or reduce alone.
///
/// Every member is collective: all ranks call it, in the same order, on one thread at a time. It
/// returns on all ranks or throws the same Error on all, with each failing rank, its host and its
/// causes. (A rank with no memory left for that Error throws `std::bad_alloc`.) The object stays
/// usable afterwards. A failure of MPI itself goes to the communicator's error handler, and is
/// thrown on that rank alone if the handler returns.
class KERNKEEP_API Communicator {
 public:
  /// Duplicates `ranks`, an intracommunicator, so that our messages never meet the caller's. Calls
  /// that are given no Reduction use `runtime`, by default `Runtime::global()`.
  explicit Communicator(MPI_Comm ranks, std::optional<Runtime> runtime = {});
  Communicator(const Communicator&) = delete;
  Communicator& operator=(const Communicator&) = delete;
  /// Frees the duplicate, unless MPI has been finalised.
  ~Communicator();

  /// The kernels for this rank's recipes, which may differ from other ranks' or be none. One rank
  /// for each Target reads the cache, misses are compiled once and on different ranks, and all
  /// others get the bytes in messages. A cache fault on one rank is not an error.
  std::vector<Kernel> prepare(std::span<const Recipe> recipes) const;
  Kernel prepare(const Recipe& recipe) const;
  /// `Reduction::prepare`, done in the same way.
  void prepare(const Reduction& reduction, const Input& like,
               Cover cover = Cover::this_layout) const;
  /// `Store::get_or_create`, done in the same way. Each miss is produced by one of the ranks that
  /// want it. `produce` must not be collective.
  std::vector<std::string> prepare(
      std::string_view name_space, std::span<const std::string> identities,
      const std::function<std::string(std::size_t index)>& produce) const;
  std::string prepare(std::string_view name_space, std::string_view identity,
                      const std::function<std::string()>& produce) const;

  /// Reduces the array that the ranks' pieces make when they are joined, in rank order, along the
  /// first of the reduced axes. A piece may have length 0 there. If all axes are reduced, pieces
  /// may have any shapes. Every rank gets the whole result, with the same bits. Kernels are
  /// prepared as above.
  ///
  /// Any groups must be made from this piece's labels, with the same count on every rank. Refused:
  /// order statistics, windows, and ranks that differ in the reducers, the options, the
  /// expression, the element types, having a mask or weights, or the length of any other axis.
  std::vector<Array> run(const Reduction& reduction, const Input& piece) const;
  /// The same for pieces that are any blocks of the whole, or empty. Indices are those in the
  /// whole. Pieces that overlap or leave a gap are refused.
  std::vector<Array> run(const Reduction& reduction, const Input& piece,
                         const Placement& placement) const;
  /// One reduction in one call: `world.reduce(Op::mean, piece, {.axes = Dims{0}})`.
  Array reduce(const Reducer& reducer, const Input& piece, const Options& options = {}) const;
  Array reduce(const Reducer& reducer, const Input& piece, const Options& options,
               const Placement& placement) const;

  /// Calls `work`, which must not be collective, and shares its outcome. It is for what may throw
  /// on some ranks only, such as making the arguments of the calls above.
  void together(const std::function<void()>& work) const;

 private:
  const Runtime& runtime() const;

  MPI_Comm ranks_ = MPI_COMM_NULL;
  std::optional<Runtime> runtime_;
};

}  // namespace kernkeep::inline v1::mpi
