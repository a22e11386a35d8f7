#include "reduce/ops/input_type.hpp"

#include <fmt/core.h>

#include "reduce/array/types.hpp"

namespace kernkeep::inline v1::engine {
namespace {

bool widens_float(DType from, DType to) { return is_float(from) && holds(to, from); }

}  // namespace

ViewType::ViewType(const View& view)
    : stored(view.stored_dtype()),
      order(view.byte_order()),
      casts(view.casts().begin(), view.casts().end()) {}

InputType::InputType(const Input& input)
    : views(input.views().begin(), input.views().end()),
      has_mask(input.has_mask()),
      has_weights(input.has_weights()) {
  if (input.formula()) formula = *input.formula();
}

bool InputType::operator==(const InputType& other) const {
  const auto digest = [](const InputType& type) {
    return type.formula ? type.formula->digest : Key{};
  };
  return views == other.views && digest(*this) == digest(other) && has_mask == other.has_mask &&
         has_weights == other.has_weights && weights_by_entry == other.weights_by_entry;
}

InputType InputType::cast(DType type) const {
  if (formula) return within(fmt::format("{}({{0}})", name_of(type)));
  View view(nullptr, views[0].stored, {}, views[0].order);
  for (const DType earlier : views[0].casts) view = view.cast(earlier);
  InputType result = *this;
  result.views[0] = ViewType(view.cast(type));
  return result;
}

InputType InputType::within(std::string_view expression) const {
  return with_formula(fmt::format(fmt::runtime(expression), formula ? formula->spelling : "x0"));
}

InputType InputType::before_widening() const {
  InputType inner = *this;
  if (formula) {
    if (formula->cast_operand.empty()) return inner;
    inner = with_formula(formula->cast_operand);
  } else {
    if (views[0].casts.empty()) return inner;
    inner.views[0].casts.pop_back();
  }
  return widens_float(inner.dtype(), dtype()) ? inner.before_widening() : *this;
}

InputType InputType::with_formula(std::string_view text) const {
  NamedTypes operands;
  for (std::size_t i = 0; i < (formula ? formula->views.size() : 1); ++i) {
    operands.emplace_back(fmt::format("x{}", i), views[i].dtype());
  }
  InputType result = *this;
  result.formula = parse_formula(text, operands);
  return result;
}

}  // namespace kernkeep::inline v1::engine
