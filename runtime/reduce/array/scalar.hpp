#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "kernkeep/reducer.hpp"

// Single elements, on the host. An element's *bits* are its bytes, in the low end of 64 bits.
namespace kernkeep::inline v1::engine {

using Scalar = Reducer::Scalar;

std::uint64_t load_bits(const void* element, DType type);
void store_bits(void* element, DType type, std::uint64_t bits);

double half_to_double(std::uint16_t bits);
/// Rounds to nearest, ties to even.
std::uint16_t double_to_half(double value);

/// The nearest value of `type`, which is a float.
std::uint64_t float_bits(double value, DType type);
/// The value of an element of any type. A 64-bit integer is rounded.
double real_value(std::uint64_t bits, DType type);
/// The value of an element of an integer type or bool.
__int128_t whole_value(std::uint64_t bits, DType type);

inline bool is_given(const Scalar& scalar) { return scalar.index() != 0; }

/// A scalar that is given, as an element of `type`: rounded to a float, but otherwise exact.
/// Nothing if it does not fit.
std::optional<std::uint64_t> bits_of(const Scalar& scalar, DType type);

std::string to_string(const Scalar& scalar);

}  // namespace kernkeep::inline v1::engine
