// The C API of kernkeep/mpi.h.

#include <algorithm>
#include <memory>

#include "c/handles.hpp"
#include "c/views.hpp"
#include "kernkeep/mpi.h"
#include "mpi/calls.hpp"
#include "transport.hpp"

struct kk_communicator {  // NOLINT(readability-identifier-naming)
  kernkeep::mpi::Ranks ranks;
};

namespace kernkeep::inline v1::c {
namespace {

mpi::Ranks ranks_of(const kk_communicator* communicator) {
  return required(communicator, "communicator")->ranks;
}

/// A failure travels as an Error, whose code is its status in C.
Error as_error(kk_status status, const std::string& message) {
  const bool fits = status > KK_OK && status <= UINT8_MAX;
  return {static_cast<ErrorCode>(fits ? status : KK_INTERNAL), message};
}

void create_communicator(MPI_Comm given, kk_communicator** communicator) {
  const mpi::Ranks ranks = mpi::ranks_of(mpi::duplicate(given));
  std::unique_ptr<kk_communicator> made;
  try {
    mpi::together(ranks, [&] {
      required(communicator, "the place for the new handle");
      made = std::make_unique<kk_communicator>(kk_communicator{ranks});
    });
  } catch (...) {
    ranks.release();
    throw;
  }
  *communicator = made.release();
}

struct PlacedInput {
  PlacedInput(const kk_input* its_piece, const kk_placement* its_placement)
      : piece(to_input(its_piece)) {
    if (its_placement) placement = to_placement(its_placement);
  }

  const Placement* where() const { return placement ? &*placement : nullptr; }

  Input piece;
  std::optional<Placement> placement;
};

/// `find` gives the Reduction.
void run(mpi::Ranks ranks, const auto& find, const kk_input* piece, const kk_placement* placement,
         const kk_view* const* views, std::size_t count) {
  const Reduction* reduction = nullptr;
  std::optional<PlacedInput> made;
  std::vector<Output> outputs;
  mpi::set_up(ranks, [&] {
    reduction = &find();
    const PlacedInput& own = made.emplace(piece, placement);
    outputs = to_outputs(views, count, mpi::result_types(*reduction, own.piece, own.where()));
  });
  const PlacedInput& placed = made.value();
  fill(outputs, mpi::reduce(ranks, *reduction, placed.piece, placed.where()));
}

}  // namespace
}  // namespace kernkeep::inline v1::c

using namespace kernkeep;
using namespace kernkeep::c;

kk_status kk_communicator_create(MPI_Comm ranks, kk_communicator** communicator, kk_error** error) {
  if (communicator) *communicator = nullptr;
  return guard(error, [&] { create_communicator(ranks, communicator); });
}

kk_status kk_communicator_from_fortran(MPI_Fint ranks, kk_communicator** communicator,
                                       kk_error** error) {
  if (communicator) *communicator = nullptr;
  return guard(error, [&] { create_communicator(mpi::from_fortran(ranks), communicator); });
}

void kk_communicator_free(kk_communicator* communicator) {
  if (communicator) communicator->ranks.release();
  delete communicator;
}

kk_status kk_mpi_compile(const kk_communicator* communicator, const kk_runtime* runtime,
                         const kk_recipe* const* recipes, size_t recipe_count,
                         kk_function* functions, kk_error** error) {
  return guard(error, [&] {
    const mpi::Ranks ranks = ranks_of(communicator);
    const Runtime* own = nullptr;
    std::vector<kk_recipe> given;
    std::vector<Recipe> wanted;
    mpi::set_up(ranks, [&] {
      own = &runtime_of(runtime);
      for (const kk_recipe* recipe : list(recipes, recipe_count, "recipes")) {
        wanted.push_back(to_recipe(given.emplace_back(read(recipe, "a recipe")), *own));
        required(functions, "functions");
      }
    });
    const std::vector<Kernel> kernels = mpi::prepare(ranks, *own, wanted);
    kk_function* next = functions;
    for (std::size_t i = 0; i < kernels.size(); ++i) {
      for (const char* entry : std::span(given[i].entries, given[i].entry_count)) {
        *next++ = kernels[i].function<void()>(entry);
      }
    }
  });
}

kk_status kk_mpi_prepare(const kk_communicator* communicator, const kk_reduction* reduction,
                         const kk_input* like, int every_layout, kk_error** error) {
  return guard(error, [&] {
    const mpi::Ranks ranks = ranks_of(communicator);
    std::optional<Input> input;
    mpi::set_up(ranks, [&] {
      required(reduction, "reduction");
      input = to_input(like);
    });
    mpi::prepare(ranks, reduction_of(reduction), input.value(),
                 every_layout != 0 ? Cover::every_layout : Cover::this_layout);
  });
}

kk_status kk_mpi_get_or_create(const kk_communicator* communicator, const kk_runtime* runtime,
                               const char* name_space, const void* identity, size_t identity_size,
                               kk_producer produce, void* context, kk_bytes** bytes,
                               kk_error** error) {
  if (bytes) *bytes = nullptr;
  const auto run = [&](std::size_t) {
    try {
      return run_producer(produce, context);
    } catch (const ProducerFailed& failure) {
      throw as_error(KK_PRODUCER_FAILED, failure.what());
    }
  };
  return guard(error, [&] {
    const mpi::Ranks ranks = ranks_of(communicator);
    std::unique_ptr<kk_bytes> made;
    auto payloads = mpi::get_or_create(ranks, [&](std::optional<mpi::StoredEntries>& entries) {
      required(produce, "produce");
      required(bytes, "the place for the new handle");
      made = std::make_unique<kk_bytes>();
      entries.emplace(runtime_of(runtime), required(name_space, "name_space"),
                      std::vector{to_bytes(identity, identity_size, "identity")}, run);
    });
    made->content = std::move(payloads.front());
    *bytes = made.release();
  });
}

kk_status kk_mpi_reduce(const kk_communicator* communicator, const kk_runtime* runtime,
                        const char* operation, const kk_input* piece, const kk_placement* placement,
                        const kk_options* options, const kk_view* output, kk_error** error) {
  return guard(error, [&] {
    std::optional<Reduction> reduction;
    const auto make = [&]() -> const Reduction& {
      return reduction.emplace(to_reduction(runtime, operation, options));
    };
    run(ranks_of(communicator), make, piece, placement, &output, 1);
  });
}

kk_status kk_mpi_run(const kk_communicator* communicator, const kk_reduction* reduction,
                     const kk_input* piece, const kk_placement* placement,
                     const kk_view* const* outputs, size_t output_count, kk_error** error) {
  return guard(error, [&] {
    const auto find = [&]() -> const Reduction& { return reduction_of(reduction); };
    run(ranks_of(communicator), find, piece, placement, outputs, output_count);
  });
}

kk_status kk_mpi_result_type(const kk_reduction* reduction, const kk_input* piece,
                             const kk_placement* placement, size_t index, kk_dtype* dtype,
                             int* rank, int64_t shape[KK_MAX_RANK], kk_error** error) {
  return guard(error, [&] {
    const PlacedInput placed(piece, placement);
    tell_type(mpi::result_types(reduction_of(reduction), placed.piece, placed.where()), index,
              dtype, rank, shape);
  });
}

kk_status kk_mpi_together(const kk_communicator* communicator, kk_status status,
                          const char* message, kk_error** error) {
  return guard(error, [&] {
    mpi::together(ranks_of(communicator), [&] {
      if (status != KK_OK) throw as_error(status, message ? message : "it gave no message");
    });
  });
}
