// Partial states, as the bytes of the arrays that Reduction has them in.

#include <fmt/core.h>

#include "c/boundary.hpp"
#include "c/handles.hpp"
#include "c/views.hpp"
#include "reduce/array/geometry.hpp"
#include "reduce/partial/pieces.hpp"

namespace kernkeep::inline v1::c {
namespace {

/// The bytes with one state for each element of the result of `like`.
View to_states(const Reduction& reduction, const Input& like, const void* data, std::size_t size,
               std::string_view argument) {
  Dims shape = reduction.result_types(like).front().shape;
  const auto count = static_cast<std::size_t>(engine::element_count(shape));
  if (count == 0 ? size != 0 : size % count != 0) {
    refuse(argument, fmt::format("has {} bytes, which cannot be the states of a result of shape {}",
                                 size, engine::to_string(shape)));
  }
  shape.push_back(static_cast<std::int64_t>(count == 0 ? 0 : size / count));
  return {to_bytes(data, size, argument).data(), DType::uint8, shape};
}

bool has_no_result(const View& states) {
  return std::ranges::count(states.shape().begin(), states.shape().end() - 1, 0) > 0;
}

}  // namespace
}  // namespace kernkeep::inline v1::c

using namespace kernkeep;
using namespace kernkeep::c;

kk_status kk_reduction_partial(const kk_reduction* reduction, const kk_input* piece,
                               const kk_placement* placement, kk_bytes** states, kk_error** error) {
  return create(states, error, [&] {
    const Reduction& own = reduction_of(reduction);
    const Input input = to_input(piece);
    if (!placement) engine::check_without_placement(own.reducers());
    const Array made = placement ? own.partial(input, to_placement(placement)) : own.partial(input);
    return std::string(static_cast<const char*>(made.data()), made.size());
  });
}

kk_status kk_reduction_merge(const kk_reduction* reduction, const kk_input* like, void* states,
                             const void* later, size_t size, kk_error** error) {
  return guard(error, [&] {
    const Reduction& own = reduction_of(reduction);
    const Input input = to_input(like);
    const std::array both{to_states(own, input, states, size, "states"),
                          to_states(own, input, later, size, "later")};
    if (has_no_result(both[0])) return;
    const Array merged = own.merge(input, both);
    std::copy_n(static_cast<const char*>(merged.data()), size, static_cast<char*>(states));
  });
}

kk_status kk_reduction_finish(const kk_reduction* reduction, const kk_input* like,
                              const void* states, size_t size, const kk_view* const* outputs,
                              size_t output_count, kk_error** error) {
  return guard(error, [&] {
    const Reduction& own = reduction_of(reduction);
    const Input input = to_input(like);
    const std::vector<Output> places = to_outputs(outputs, output_count, own.result_types(input));
    const View view = to_states(own, input, states, size, "states");
    if (!has_no_result(view)) fill(places, own.finish(input, view));
  });
}
