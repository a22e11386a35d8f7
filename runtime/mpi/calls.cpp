#include "calls.hpp"

#include "prepare.hpp"

namespace kernkeep::inline v1::mpi {
namespace {

/// `find_missing` gives this rank's MissingKernels, and `finish` runs once every rank has its
/// kernels.
void prepare_together(Ranks ranks, const auto& find_missing, const auto& finish) {
  Collective call(ranks);
  MissingKernels missing;
  call.attempt([&] { missing = find_missing(); });
  if (call.agree("prepare kernels", missing.any())) supply(call, missing);
  call.attempt(finish);
  call.agree();
}

}  // namespace

std::vector<Kernel> prepare(Ranks ranks, const Runtime& runtime, std::span<const Recipe> recipes) {
  std::vector<Kernel> kernels;
  prepare_together(
      ranks, [&] { return MissingKernels(runtime, recipes); },
      [&] { kernels = runtime.compile(recipes); });
  return kernels;
}

void prepare(Ranks ranks, const Reduction& reduction, const Input& like, Cover cover) {
  prepare_together(
      ranks, [&] { return MissingKernels(reduction.runtime(), reduction.recipes(like, cover)); },
      [&] { reduction.prepare(like, cover); });
}

void prepare(Ranks ranks, StoredEntries& entries) {
  Collective call(ranks);
  call.agree("prepare stored entries");
  supply(call, entries);
  call.agree();
}

}  // namespace kernkeep::inline v1::mpi
