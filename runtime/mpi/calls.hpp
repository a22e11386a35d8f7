#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "collective.hpp"
#include "kernkeep/reduce.hpp"
#include "stored_entries.hpp"

// The collective calls of every language, as kernkeep/mpi.hpp describes them. Each begins with the
// ranks' vote, so a rank that has failed before can meet any of them in `together`.
namespace kernkeep::inline v1::mpi {

std::vector<Kernel> prepare(Ranks ranks, const Runtime& runtime, std::span<const Recipe> recipes);
void prepare(Ranks ranks, const Reduction& reduction, const Input& like, Cover cover);

/// `placement` may be null.
std::vector<Array> reduce(Ranks ranks, const Reduction& reduction, const Input& piece,
                          const Placement* placement);
/// The types of those results. It does not communicate.
std::vector<ResultType> result_types(const Reduction& reduction, const Input& piece,
                                     const Placement* placement);

void together(Ranks ranks, const auto& work) {
  Collective call(ranks);
  call.attempt(work);
  call.agree("share an outcome");
}

/// Runs `make`, which sets up the arguments of one of the calls above. It communicates only if that
/// throws, and then the other ranks get the same Error from their call.
void set_up(Ranks ranks, const auto& make) {
  try {
    make();
  } catch (...) {
    together(ranks, [] { throw; });
  }
}

/// The payloads of the entries that `wish` puts into an empty `std::optional<StoredEntries>`.
std::vector<std::string> get_or_create(Ranks ranks, const auto& wish) {
  Collective call(ranks);
  std::optional<StoredEntries> entries;
  call.attempt([&] { wish(entries); });
  call.agree("prepare stored entries");
  supply(call, entries.value());
  call.agree();
  return std::move(entries.value()).take_payloads();
}

}  // namespace kernkeep::inline v1::mpi
