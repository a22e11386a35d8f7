#include <utility>

#include "collective.hpp"
#include "kernkeep/mpi.hpp"
#include "prepare.hpp"
#include "reduce.hpp"
#include "stored_entries.hpp"

namespace kernkeep::inline v1::mpi {
namespace {

/// `find_lack` gives this rank's Lack, and `finish` runs once every rank has its kernels.
void prepare_together(MPI_Comm ranks, const auto& find_lack, const auto& finish) {
  Collective call(ranks);
  Lack lack;
  call.attempt([&] { lack = find_lack(); });
  if (call.agree("prepare kernels", lack.any())) supply(call, lack);
  call.attempt(finish);
  call.agree();
}

/// `wish` sets this rank's StoredEntries.
std::vector<std::string> prepare_entries(MPI_Comm ranks, const auto& wish) {
  Collective call(ranks);
  std::optional<StoredEntries> entries;
  call.attempt([&] { wish(entries); });
  call.agree("prepare stored entries");
  supply(call, entries.value());
  call.agree();
  return std::move(entries.value()).take_payloads();
}

}  // namespace

Communicator::Communicator(MPI_Comm ranks, std::optional<Runtime> runtime)
    : ranks_(duplicate(ranks)), runtime_(std::move(runtime)) {}

Communicator::~Communicator() { release(ranks_); }

// Called only within an attempt: the global runtime throws on a rank with a bad environment.
const Runtime& Communicator::runtime() const { return runtime_ ? *runtime_ : Runtime::global(); }

std::vector<Kernel> Communicator::prepare(std::span<const Recipe> recipes) const {
  std::vector<Kernel> kernels;
  prepare_together(
      ranks_, [&] { return Lack(runtime(), recipes); },
      [&] { kernels = runtime().compile(recipes); });
  return kernels;
}

Kernel Communicator::prepare(const Recipe& recipe) const { return prepare({&recipe, 1}).front(); }

void Communicator::prepare(const Reduction& reduction, const Input& like, Cover cover) const {
  prepare_together(
      ranks_, [&] { return Lack(reduction.runtime(), reduction.recipes(like, cover)); },
      [&] { reduction.prepare(like, cover); });
}

std::vector<std::string> Communicator::prepare(
    std::string_view name_space, std::span<const std::string> identities,
    const std::function<std::string(std::size_t)>& produce) const {
  return prepare_entries(ranks_, [&](std::optional<StoredEntries>& entries) {
    entries.emplace(runtime(), name_space,
                    std::vector<std::string_view>(identities.begin(), identities.end()),
                    std::cref(produce));
  });
}

std::string Communicator::prepare(std::string_view name_space, std::string_view identity,
                                  const std::function<std::string()>& produce) const {
  auto payloads = prepare_entries(ranks_, [&](std::optional<StoredEntries>& entries) {
    entries.emplace(runtime(), name_space, std::vector{identity},
                    [&](std::size_t) { return produce(); });
  });
  return std::move(payloads.front());
}

std::vector<Array> Communicator::run(const Reduction& reduction, const Input& piece) const {
  Collective call(ranks_);
  return reduce_pieces(call, &reduction, piece);
}

Array Communicator::reduce(const Reducer& reducer, const Input& piece,
                           const Options& options) const {
  Collective call(ranks_);
  std::optional<Reduction> reduction;
  call.attempt([&] { reduction.emplace(std::vector{reducer}, options, runtime()); });
  return std::move(reduce_pieces(call, reduction ? &*reduction : nullptr, piece).front());
}

void Communicator::together(const std::function<void()>& work) const {
  Collective call(ranks_);
  call.attempt(work);
  call.agree("share an outcome");
}

}  // namespace kernkeep::inline v1::mpi
