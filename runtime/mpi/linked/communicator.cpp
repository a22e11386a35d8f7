#include <utility>

#include "kernkeep/mpi.hpp"
#include "mpi/calls.hpp"
#include "transport.hpp"

namespace kernkeep::inline v1::mpi {
namespace {

/// `make` gives the Reduction.
Array reduce_once(Ranks ranks, const Input& piece, const Placement* placement, const auto& make) {
  std::optional<Reduction> reduction;
  set_up(ranks, [&] { reduction = make(); });
  return std::move(reduce(ranks, reduction.value(), piece, placement).front());
}

}  // namespace

Communicator::Communicator(MPI_Comm ranks, std::optional<Runtime> runtime)
    : ranks_(duplicate(ranks)), runtime_(std::move(runtime)) {}

Communicator::~Communicator() { ranks_of(ranks_).release(); }

// Called only within `set_up`: the global runtime throws on a rank with a bad environment.
const Runtime& Communicator::runtime() const { return runtime_ ? *runtime_ : Runtime::global(); }

std::vector<Kernel> Communicator::prepare(std::span<const Recipe> recipes) const {
  const Runtime* own = nullptr;
  set_up(ranks_of(ranks_), [&] { own = &runtime(); });
  return mpi::prepare(ranks_of(ranks_), *own, recipes);
}

Kernel Communicator::prepare(const Recipe& recipe) const { return prepare({&recipe, 1}).front(); }

void Communicator::prepare(const Reduction& reduction, const Input& like, Cover cover) const {
  mpi::prepare(ranks_of(ranks_), reduction, like, cover);
}

std::vector<std::string> Communicator::prepare(
    std::string_view name_space, std::span<const std::string> identities,
    const std::function<std::string(std::size_t)>& produce) const {
  return get_or_create(ranks_of(ranks_), [&](std::optional<StoredEntries>& entries) {
    entries.emplace(runtime(), name_space,
                    std::vector<std::string_view>(identities.begin(), identities.end()),
                    std::cref(produce));
  });
}

std::string Communicator::prepare(std::string_view name_space, std::string_view identity,
                                  const std::function<std::string()>& produce) const {
  auto payloads = get_or_create(ranks_of(ranks_), [&](std::optional<StoredEntries>& entries) {
    entries.emplace(runtime(), name_space, std::vector{identity},
                    [&](std::size_t) { return produce(); });
  });
  return std::move(payloads.front());
}

std::vector<Array> Communicator::run(const Reduction& reduction, const Input& piece) const {
  return mpi::reduce(ranks_of(ranks_), reduction, piece, nullptr);
}

std::vector<Array> Communicator::run(const Reduction& reduction, const Input& piece,
                                     const Placement& placement) const {
  return mpi::reduce(ranks_of(ranks_), reduction, piece, &placement);
}

Array Communicator::reduce(const Reducer& reducer, const Input& piece,
                           const Options& options) const {
  return reduce_once(ranks_of(ranks_), piece, nullptr,
                     [&] { return Reduction({reducer}, options, runtime()); });
}

Array Communicator::reduce(const Reducer& reducer, const Input& piece, const Options& options,
                           const Placement& placement) const {
  return reduce_once(ranks_of(ranks_), piece, &placement,
                     [&] { return Reduction({reducer}, options, runtime()); });
}

void Communicator::together(const std::function<void()>& work) const {
  mpi::together(ranks_of(ranks_), work);
}

}  // namespace kernkeep::inline v1::mpi
