#include "kernkeep/input.hpp"

#include <fmt/core.h>

#include "os/floating_point.hpp"
#include "reduce/array/geometry.hpp"
#include "reduce/expression/formula.hpp"

namespace kernkeep::inline v1 {
namespace {

View fit(const View& view, const Dims& shape, std::string_view what) {
  try {
    return view.broadcast_to(shape);
  } catch (const Error& error) {
    throw Error(error.code(), fmt::format("{}: {}", what, error.summary()));
  }
}

}  // namespace

Input Input::with_view(std::size_t position, const View& view) const {
  std::vector<View> all(views().begin(), views().end());
  all.insert(all.begin() + static_cast<std::ptrdiff_t>(position), view);
  Input input = *this;
  input.views_ = std::move(all);
  return input;
}

Input Input::expression(std::string_view formula,
                        const std::vector<std::pair<std::string, View>>& views) {
  const os::DefaultFloatingPoint environment;  // Literals are parsed and folded here.
  engine::NamedTypes types;
  for (const auto& [name, view] : views) types.emplace_back(name, view.dtype());
  Input input;
  input.formula_ = std::make_shared<engine::Formula>(engine::parse_formula(formula, types));
  Dims shape;
  for (const auto& [name, view] : views) shape = engine::broadcast_together(shape, view.shape());
  for (const std::size_t used : input.formula_->views) {
    std::get<std::vector<View>>(input.views_).push_back(views[used].second.broadcast_to(shape));
  }
  return input;
}

Input Input::where(const View& mask) const {
  if (has_mask_) throw Error(ErrorCode::invalid_argument, "the input already has a mask");
  if (mask.dtype() != DType::boolean) {
    throw Error(ErrorCode::unsupported_type,
                fmt::format("a mask must be bool, not {}", name_of(mask.dtype())));
  }
  Input input = with_view(views().size() - (has_weights_ ? 1 : 0), fit(mask, shape(), "the mask"));
  input.has_mask_ = true;
  return input;
}

Input Input::weighted(const View& weights) const {
  if (has_weights_) throw Error(ErrorCode::invalid_argument, "the input already has weights");
  Input input = with_view(views().size(), fit(weights, shape(), "the weights"));
  input.has_weights_ = true;
  input.weights_rank_ = weights.shape().size();
  return input;
}

Input Input::outline(const Dims& shape) const {
  std::vector<View> blanks;
  for (const View& view : views()) {
    View& blank = blanks.emplace_back(nullptr, view.stored_dtype(), shape, view.byte_order());
    for (const DType type : view.casts()) blank = blank.cast(type);
  }
  Input input = *this;
  input.views_ = std::move(blanks);
  input.weights_rank_ = shape.size();
  return input;
}

DType Input::dtype() const noexcept { return formula_ ? formula_->type : views().front().dtype(); }

}  // namespace kernkeep::inline v1
