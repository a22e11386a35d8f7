#pragma once

#include <bit>
#include <cstdint>
#include <string>
#include <string_view>

#include "kernkeep/dims.hpp"
#include "kernkeep/dtype.hpp"

namespace kernkeep::inline v1::command {

inline constexpr std::string_view npy_magic = "\x93NUMPY";

/// What the Python dictionary at the start of a .npy file says.
struct NpyHeader {
  DType dtype = DType::float64;
  std::endian byte_order = std::endian::native;
  bool fortran_order = false;
  Dims shape{};

  /// The bytes of data that follow.
  std::int64_t data_size() const noexcept;
  Dims strides() const;
};

/// Reads the dictionary, which may be any bytes. Throws Error if it is malformed, if its element
/// type is not one of ours, or if its size in bytes does not fit 63 bits.
NpyHeader parse_npy_header(std::string_view dictionary);

/// All that comes before the data of a C-ordered array in the machine's byte order.
std::string npy_preamble(DType type, const Dims& shape);

}  // namespace kernkeep::inline v1::command
