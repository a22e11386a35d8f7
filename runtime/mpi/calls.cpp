#include "calls.hpp"

#include "missing_kernels.hpp"

namespace kernkeep::inline v1::mpi {
namespace {

/// `list` gives this rank's recipes, and `finish` runs once every rank has its kernels.
void prepare_together(Ranks ranks, const Runtime& runtime, const auto& list, const auto& finish) {
  Collective call(ranks);
  std::optional<MissingKernels> missing;
  call.attempt([&] { missing.emplace(runtime, list()); });
  if (call.agree("prepare kernels", missing && !missing->requests().empty()))
    supply(call, missing.value());
  call.attempt(finish);
  call.agree();
}

}  // namespace

std::vector<Kernel> prepare(Ranks ranks, const Runtime& runtime, std::span<const Recipe> recipes) {
  std::vector<Kernel> kernels;
  prepare_together(
      ranks, runtime, [&] { return recipes; }, [&] { kernels = runtime.compile(recipes); });
  return kernels;
}

void prepare(Ranks ranks, const Reduction& reduction, const Input& like, Cover cover) {
  prepare_together(
      ranks, reduction.runtime(), [&] { return reduction.recipes(like, cover); },
      [&] { reduction.prepare(like, cover); });
}

}  // namespace kernkeep::inline v1::mpi
