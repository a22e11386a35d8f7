#include "kernkeep/reducer.hpp"

#include <fmt/core.h>

#include "cachekey/bytes.hpp"
#include "cachekey/spelling.hpp"
#include "reduce/array/types.hpp"
#include "reduce/ops/operations.hpp"
#include "reduce/ops/quantile_methods.hpp"
#include "reduce/ops/reducer_options.hpp"

namespace kernkeep::inline v1 {
namespace {

using engine::ReducerDetails;

void check(const CustomReducer& custom) {
  engine::checked(custom.result);
  const auto require = [&](bool holds, std::string_view otherwise) {
    if (holds) return;
    throw Error(ErrorCode::invalid_argument,
                fmt::format("reducer {} has {}", quote(custom.name), otherwise));
  };
  using enum CustomReducer::Kind;
  require(!trim(custom.source).empty(), "no source");
  require(custom.parameters >= 0, "a negative number of parameters");
  require(custom.kind == mergeable || custom.kind == gathered, "an unknown kind");
}

Key digest_of(const CustomReducer& custom) {
  std::string bytes = fmt::format("{} {} {} {} ", static_cast<int>(custom.kind),
                                  name_of(custom.result), custom.parameters, custom.skip_nan);
  put_text(bytes, custom.name);
  put_text(bytes, custom.source);
  return Key::of(bytes);
}

/// The details of `reducer`, with one of them replaced.
template <class Field>
ReducerDetails changed(const Reducer& reducer, Field ReducerDetails::* field, auto value) {
  const ReducerDetails* const old = reducer.details();
  ReducerDetails details = old ? *old : ReducerDetails{};
  details.*field = std::move(value);
  return details;
}

}  // namespace

Reducer::Reducer(CustomReducer custom) {
  check(custom);
  const Key digest = digest_of(custom);
  *this = with({std::make_shared<const CustomReducer>(std::move(custom)), digest});
}

Reducer Reducer::with(ReducerDetails&& details) const {
  Reducer reducer = *this;
  reducer.custom_ = details.custom.get();
  reducer.details_ = std::make_shared<const ReducerDetails>(std::move(details));
  return reducer;
}

Reducer Reducer::with_q(Quantiles q) const {
  return with(changed(*this, &ReducerDetails::q, std::move(q)));
}

Reducer Reducer::with_ddof(double ddof) const {
  return with(changed(*this, &ReducerDetails::ddof, ddof));
}

Reducer Reducer::with_min_count(std::int64_t min_count) const {
  return with(changed(*this, &ReducerDetails::min_count, min_count));
}

Reducer Reducer::with_fill(Scalar fill) const {
  return with(changed(*this, &ReducerDetails::fill, fill));
}

Reducer Reducer::with_parameters(std::vector<double> parameters) const {
  return with(changed(*this, &ReducerDetails::parameters, std::move(parameters)));
}

Reducer Reducer::with_initial(Scalar initial) const {
  return with(changed(*this, &ReducerDetails::initial, initial));
}

Reducer Reducer::with_dtype(DType type) const {
  return with(changed(*this, &ReducerDetails::dtype, engine::checked(type)));
}

Reducer Reducer::with_method(QuantileMethod method) const {
  engine::rule_of(method);
  if (!engine::takes_q(*this)) {
    throw Error(ErrorCode::invalid_argument,
                fmt::format("{} takes no method: only quantiles and percentiles do", name()));
  }
  return with(changed(*this, &ReducerDetails::method, method));
}

Reducer Reducer::with_whole_result() const {
  if (custom() || mergeable()) {
    throw Error(ErrorCode::invalid_argument,
                fmt::format("{} has no whole result: only medians and quantiles do", name()));
  }
  return with(changed(*this, &ReducerDetails::whole_result, true));
}

Reducer Reducer::with_float32_q() const {
  return with(changed(*this, &ReducerDetails::float32_q, true));
}

Reducer Reducer::with_windows(Windows windows) const {
  return with(changed(*this, &ReducerDetails::windows, windows));
}

std::string_view Reducer::name() const noexcept { return op_ ? name_of(*op_) : custom_->name; }

bool Reducer::mergeable() const noexcept {
  if (custom_) return custom_->kind == CustomReducer::Kind::mergeable;
  const auto table = engine::operations();
  const auto number = static_cast<std::size_t>(*op_);
  return number < table.size() && !table[number].order_statistic;
}

}  // namespace kernkeep::inline v1
