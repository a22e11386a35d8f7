#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "kernkeep/kernkeep.h"
#include "kernkeep/reduce.hpp"

// The C descriptions of memory as C++ values. Each throws an Error that names `argument`. The
// exported ones are for libkernkeep_mpi of the same build, and are not public.
namespace kernkeep::inline v1::c {

DType to_dtype(kk_dtype type, std::string_view argument);
/// The number of a type in C is its stable number in C++ and one, since 0 stands for none.
constexpr kk_dtype from_dtype(DType type) { return static_cast<kk_dtype>(type) + KK_BOOL; }

View to_view(const kk_view* view, std::string_view argument);
Output to_output(const kk_view* view);
KERNKEEP_API Input to_input(const kk_input* input);
KERNKEEP_API Placement to_placement(const kk_placement* placement);

/// Writes type number `index` to the caller's variables.
KERNKEEP_API void tell_type(std::span<const ResultType> types, std::size_t index, kk_dtype* dtype,
                            int* rank, std::int64_t* shape);

/// Places for results that are made aside. They must have these types, so that `fill` cannot fail.
KERNKEEP_API std::vector<Output> to_outputs(const kk_view* const* views, std::size_t count,
                                            std::span<const ResultType> types);
KERNKEEP_API void fill(std::span<const Output> outputs, std::span<const Array> results) noexcept;

}  // namespace kernkeep::inline v1::c
