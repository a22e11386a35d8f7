#include "reduce/lists/entry_weights.hpp"

#include <fmt/core.h>

#include "os/floating_point.hpp"
#include "reduce/array/geometry.hpp"
#include "reduce/array/scalar.hpp"
#include "reduce/array/types.hpp"

namespace kernkeep::inline v1::engine {

EntryWeights::EntryWeights(const View& weights, Index count)
    : type_(promote(DType::float32, weights.stored_dtype())), count_(count) {
  if (weights.shape() != Dims{count}) {
    throw Error(ErrorCode::invalid_argument,
                fmt::format("weights has shape {}, but the groups have {} indices",
                            to_string(weights.shape()), count));
  }
  if (!weights.casts().empty()) {
    throw Error(ErrorCode::unsupported_type, "weights for the entries of groups cannot be cast");
  }
  if (!weights.data() && count > 0) {
    throw Error(ErrorCode::invalid_argument, "weights is a null pointer");
  }
  const auto size = static_cast<Index>(size_of(type_));
  bytes_ = allocate<char>(count * size);
  const DType stored = weights.stored_dtype();
  const bool swapped = weights.byte_order() != std::endian::native;
  if (stored == type_ && !swapped && weights.strides()[0] == size && count > 0) {
    std::memcpy(bytes_.get(), weights.data(), count * size);
    return;
  }
  const os::DefaultFloatingPoint environment;
  for_each_element(weights, Output(bytes_.get(), type_, {count}), [&](const char* from, char* to) {
    std::uint64_t bits = load_bits(from, stored);
    if (swapped) bits = __builtin_bswap64(bits) >> (64 - 8 * size_of(stored));
    store_bits(to, type_, float_bits(real_value(bits, stored), type_));
  });
}

EntryWeights EntryWeights::blank(Index count) const {
  EntryWeights zeros;
  if (!bytes_) return zeros;
  const Index size = count * static_cast<Index>(size_of(type_));
  zeros.type_ = type_;
  zeros.count_ = count;
  zeros.bytes_ = allocate<char>(size);
  std::memset(zeros.bytes_.get(), 0, size);
  return zeros;
}

}  // namespace kernkeep::inline v1::engine
