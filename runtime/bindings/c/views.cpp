#include "c/views.hpp"

#include <fmt/core.h>

#include "c/boundary.hpp"
#include "reduce/array/geometry.hpp"
#include "reduce/array/types.hpp"
#include "reduce/call/call.hpp"

namespace kernkeep::inline v1::c {
namespace {

static_assert(from_dtype(DType::float64) == KK_FLOAT64 && KK_MAX_RANK == Dims::capacity);
static_assert(engine::dtypes().size() == KK_FLOAT64,
              "a new type needs a constant in kernkeep.h and a size in kernkeep_c.inc");

constexpr std::endian swapped =
    std::endian::native == std::endian::little ? std::endian::big : std::endian::little;

Input values_of(const kk_input& given) {
  if (!given.expression) {
    if (given.operand_count != 0) refuse("input", "has operands but no expression");
    return to_view(given.values, "input.values");
  }
  if (given.values) refuse("input", "has both values and an expression");
  std::vector<std::pair<std::string, View>> operands;
  for (const auto& [name, view] : list(given.operands, given.operand_count, "input.operands")) {
    required(name, "an operand's name");
    operands.emplace_back(name, to_view(view, name));
  }
  return Input::expression(given.expression, operands);
}

}  // namespace

DType to_dtype(kk_dtype type, std::string_view argument) {
  for (const engine::DTypeInfo& info : engine::dtypes()) {
    if (from_dtype(info.type) == type) return info.type;
  }
  throw Error(ErrorCode::unsupported_type,
              fmt::format("{} has element type {}; expected a kk_dtype, such as KK_FLOAT64",
                          argument, type));
}

View to_view(const kk_view* view, std::string_view argument) {
  const kk_view& given = read(view, argument);
  if (given.rank < 0 || given.rank > KK_MAX_RANK) {
    refuse(argument, fmt::format("has rank {}; expected 0 to {}", given.rank, Dims::capacity));
  }
  if (given.rank > 0 && !given.shape) refuse(argument, "has a NULL shape");
  const auto rank = static_cast<std::size_t>(given.rank);
  const Dims shape = std::span(given.shape, rank);
  const DType type = to_dtype(given.dtype, argument);
  const std::endian order = given.byte_swapped != 0 ? swapped : std::endian::native;
  const bool empty = std::ranges::count(shape, 0) > 0;
  if (given.data == nullptr && !empty) refuse(argument, "has NULL data");
  const View stored = given.strides
                          ? View(given.data, type, shape, std::span(given.strides, rank), order)
                          : View(given.data, type, shape, order);
  return given.cast != 0 ? stored.cast(to_dtype(given.cast, argument)) : stored;
}

Output to_output(const kk_view* view) {
  const View memory = to_view(view, "output");
  if (!memory.casts().empty() || memory.byte_order() != std::endian::native) {
    refuse("output", "cannot be cast or byte-swapped");
  }
  return {const_cast<void*>(memory.data()), memory.dtype(), memory.shape(), memory.strides()};
}

Input to_input(const kk_input* input) {
  const kk_input& given = read(input, "input");
  Input result = values_of(given);
  if (given.mask) result = result.where(to_view(given.mask, "input.mask"));
  if (given.weights) result = result.weighted(to_view(given.weights, "input.weights"));
  return result;
}

Placement to_placement(const kk_placement* placement) {
  const kk_placement& given = read(placement, "placement");
  return {list(given.offsets, given.rank, "placement.offsets"),
          list(given.shape, given.rank, "placement.shape")};
}

void tell_type(std::span<const ResultType> types, std::size_t index, kk_dtype* dtype, int* rank,
               std::int64_t* shape) {
  if (index >= types.size()) refuse("index", "is past the last operation");
  *required(dtype, "dtype") = from_dtype(types[index].dtype);
  *required(rank, "rank") = static_cast<int>(types[index].shape.size());
  std::ranges::copy(types[index].shape, required(shape, "shape"));
}

std::vector<Output> to_outputs(const kk_view* const* views, std::size_t count,
                               std::span<const ResultType> types) {
  if (count != types.size()) {
    refuse("outputs", fmt::format("has {} views for {} operations", count, types.size()));
  }
  std::vector<Output> outputs;
  for (const kk_view* view : list(views, count, "outputs")) {
    const std::size_t next = outputs.size();
    engine::check_output(outputs.emplace_back(to_output(view)), types[next],
                         fmt::format("operation {}", next));
  }
  return outputs;
}

void fill(std::span<const Output> outputs, std::span<const Array> results) noexcept {
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    engine::copy_elements(results[i].view(), outputs[i]);
  }
}

}  // namespace kernkeep::inline v1::c
