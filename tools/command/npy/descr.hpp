#pragma once

#include <bit>
#include <string>
#include <string_view>
#include <utility>

#include "kernkeep/dtype.hpp"
#include "kernkeep/error.hpp"

// Element types as the `descr` of a .npy header spells them.
namespace kernkeep::inline v1::command {

/// Takes the spellings that `numpy.dtype` does on 64-bit Linux, such as "<f8", "<d" and "float64".
/// Throws Error if the type is not one of ours.
std::pair<DType, std::endian> parse_descr(std::string_view descr);

/// The spelling that NumPy writes, in the machine's byte order.
std::string descr_of(DType type);

/// Such as "complex arrays are not supported, ...".
Error unsupported_arrays(std::string_view kind);

}  // namespace kernkeep::inline v1::command
