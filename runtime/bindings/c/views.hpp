#pragma once

#include <string_view>

#include "kernkeep/input.hpp"
#include "kernkeep/kernkeep.h"
#include "kernkeep/view.hpp"

// The C descriptions of memory as C++ values. Each throws an Error that names `argument`.
namespace kernkeep::inline v1::c {

DType to_dtype(std::int64_t type, std::string_view argument);
/// The number of a type in C is its stable number in C++ and one, since 0 stands for none.
constexpr kk_dtype from_dtype(DType type) { return static_cast<kk_dtype>(type) + KK_BOOL; }

View to_view(const kk_view* view, std::string_view argument);
Output to_output(const kk_view* view);
Input to_input(const kk_input* input);

}  // namespace kernkeep::inline v1::c
