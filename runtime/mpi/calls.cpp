#include "calls.hpp"

#include "prepare.hpp"

namespace kernkeep::inline v1::mpi {
namespace {

/// `find_lack` gives this rank's Lack, and `finish` runs once every rank has its kernels.
void prepare_together(Ranks ranks, const auto& find_lack, const auto& finish) {
  Collective call(ranks);
  Lack lack;
  call.attempt([&] { lack = find_lack(); });
  if (call.agree("prepare kernels", lack.any())) supply(call, lack);
  call.attempt(finish);
  call.agree();
}

}  // namespace

std::vector<Kernel> prepare(Ranks ranks, const Runtime& runtime, std::span<const Recipe> recipes) {
  std::vector<Kernel> kernels;
  prepare_together(
      ranks, [&] { return Lack(runtime, recipes); }, [&] { kernels = runtime.compile(recipes); });
  return kernels;
}

void prepare(Ranks ranks, const Reduction& reduction, const Input& like, Cover cover) {
  prepare_together(
      ranks, [&] { return Lack(reduction.runtime(), reduction.recipes(like, cover)); },
      [&] { reduction.prepare(like, cover); });
}

void prepare(Ranks ranks, StoredEntries& entries) {
  Collective call(ranks);
  call.agree("prepare stored entries");
  supply(call, entries);
  call.agree();
}

}  // namespace kernkeep::inline v1::mpi
