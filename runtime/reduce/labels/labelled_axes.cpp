#include "reduce/labels/labelled_axes.hpp"

#include <algorithm>
#include <bit>

namespace kernkeep::inline v1::engine {
namespace {

/// The stride of the `labelled` axes as one, if they have one.
std::optional<Index> joined_stride(const Dims& shape, const Dims& strides, AxisSet labelled) {
  if (element_count(shape) == 0 || std::has_single_bit(labelled)) {
    return strides[std::countr_zero(labelled)];
  }
  std::optional<Index> stride;
  Index length = 1;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    if (!contains(labelled, axis) || shape[axis] == 1) continue;
    if (!stride) stride = strides[axis];
    if (strides[axis] != __int128_t{*stride} * length) return std::nullopt;
    length *= shape[axis];
  }
  return stride.value_or(0);
}

bool can_join(const View& view, AxisSet labelled) {
  return joined_stride(view.shape(), view.strides(), labelled).has_value();
}

/// A copy has the labelled axes innermost, and the kept axes stay broadcast.
struct Copy {
  Copy(const View& view, AxisSet labelled)
      : shape(view.shape()),
        strides(view.strides()),
        bytes(static_cast<Index>(size_of(view.stored_dtype()))) {
    for (const bool inner : {true, false}) {
      for (std::size_t axis = shape.size(); axis-- > 0;) {
        if (contains(labelled, axis) != inner) continue;
        if (!inner && strides[axis] == 0) {
          shape[axis] = 1;
          continue;
        }
        strides[axis] = bytes;
        if (__builtin_mul_overflow(bytes, shape[axis], &bytes)) throw std::bad_alloc();
      }
    }
  }

  Dims shape;
  Dims strides;
  Index bytes;
};

/// A description, in which the first labelled axis stands for all and the others have length 1.
View joined(const View& view, AxisSet labelled) {
  Dims strides = can_join(view, labelled) ? view.strides() : Copy(view, labelled).strides;
  Dims shape = view.shape();
  const std::size_t first = std::countr_zero(labelled);
  strides[first] = joined_stride(shape, strides, labelled).value_or(0);
  for (std::size_t axis = first + 1; axis < shape.size(); ++axis) {
    if (contains(labelled, axis)) shape[first] *= std::exchange(shape[axis], 1);
  }
  return {nullptr, view.stored_dtype(), shape, strides};
}

}  // namespace

Dims over_input_axes(const Index* strides, const Domain& domain, std::size_t rank) {
  const std::size_t first = std::countr_zero(domain.reduced);
  Dims spread;
  for (std::size_t axis = 0; axis < rank; ++axis) {
    const bool is_extra = contains(domain.reduced, axis) && axis != first;
    spread.push_back(is_extra ? 0 : *strides);
    if (!is_extra || domain.keeps_rank) ++strides;
  }
  return spread;
}

bool joins_without_copy(const Input& input, const Domain& domain) {
  return std::ranges::all_of(input.views(),
                             [&](const View& view) { return can_join(view, domain.reduced); });
}

Layout joined_layout(const Pass& pass, const Input& input, const Domain& domain,
                     std::span<const Index* const> results) {
  std::vector<View> views;
  for (const View& view : input.views()) views.push_back(joined(view, domain.reduced));
  std::vector<Dims> strides;
  strides.reserve(results.size());
  std::vector<const Index*> rows;
  for (const Index* const result : results) {
    rows.push_back(
        strides.emplace_back(over_input_axes(result, domain, input.shape().size())).begin());
  }
  Domain along_first = domain;
  along_first.reduced = AxisSet{1} << std::countr_zero(domain.reduced);
  along_first.keeps_rank = true;
  return {pass, views, along_first, rows};
}

std::vector<Buffer<char>> copy_for_joining(const Input& input, const Domain& domain,
                                           Addresses& origin) {
  std::vector<Buffer<char>> copies;
  const std::span<const View> views = input.views();
  for (std::size_t s = 0; s < views.size(); ++s) {
    if (can_join(views[s], domain.reduced)) continue;
    const Copy copy(views[s], domain.reduced);
    const DType type = views[s].stored_dtype();
    char* const memory = copies.emplace_back(allocate<char>(copy.bytes)).get();
    copy_elements({views[s].data(), type, copy.shape, views[s].strides()},
                  {memory, type, copy.shape, copy.strides});
    origin[s] = std::bit_cast<Index>(memory);
  }
  return copies;
}

}  // namespace kernkeep::inline v1::engine
