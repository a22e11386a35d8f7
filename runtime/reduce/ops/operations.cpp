#include "reduce/ops/operations.hpp"

#include <array>

#include <fmt/core.h>

#include "cachekey/spelling.hpp"
#include "reduce/array/types.hpp"

namespace kernkeep::inline v1 {
namespace {

using engine::OfNothing;

enum class Yields : std::uint8_t { total, real, same, index, truth };

struct Traits {
  engine::KernelTemplate kernel_template;
  Yields yields;
  OfNothing of_nothing;
  bool takes_weights = false;
};

// In the order of Op, as are the two lists below.
constexpr auto plain_traits = std::to_array<Traits>({
    {{"sums", "Sum"}, Yields::total, OfNothing::identity, true},
    {{"sums", "Product"}, Yields::total, OfNothing::identity},
    {{"sums", "Mean"}, Yields::real, OfNothing::nan, true},
    {{"moments", "Variance"}, Yields::real, OfNothing::nan, true},
    {{"moments", "Deviation"}, Yields::real, OfNothing::nan, true},
    {{"extremes", "Min"}, Yields::same, OfNothing::missing},
    {{"extremes", "Max"}, Yields::same, OfNothing::missing},
    {{"extremes", "Range"}, Yields::same, OfNothing::missing},
    {{"counts", "Count"}, Yields::index, OfNothing::identity},
    {{"counts", "Any"}, Yields::truth, OfNothing::identity},
    {{"counts", "All"}, Yields::truth, OfNothing::identity},
    {{"positions", "ArgMin"}, Yields::index, OfNothing::missing},
    {{"positions", "ArgMax"}, Yields::index, OfNothing::missing},
    {{"quantiles", "Median"}, Yields::real, OfNothing::nan},
    {{"quantiles", "Quantiles"}, Yields::real, OfNothing::nan},
    {{"quantiles", "Quantiles"}, Yields::real, OfNothing::nan},
});

constexpr std::array with_nan_form{Op::sum,    Op::prod,   Op::mean,     Op::var,
                                   Op::std,    Op::min,    Op::max,      Op::argmin,
                                   Op::argmax, Op::median, Op::quantile, Op::percentile};

constexpr auto names = std::to_array<std::string_view>(
    {"sum",       "prod",      "mean",        "var",          "std",    "min",
     "max",       "ptp",       "count",       "any",          "all",    "argmin",
     "argmax",    "median",    "quantile",    "percentile",   "nansum", "nanprod",
     "nanmean",   "nanvar",    "nanstd",      "nanmin",       "nanmax", "nanargmin",
     "nanargmax", "nanmedian", "nanquantile", "nanpercentile"});
static_assert(names.size() == plain_traits.size() + with_nan_form.size());

Op plain(Op op) {
  const auto number = static_cast<std::size_t>(op);
  if (number >= names.size()) {
    throw Error(ErrorCode::invalid_argument, fmt::format("{} is not an operation", number));
  }
  return number < plain_traits.size() ? op : with_nan_form[number - plain_traits.size()];
}

const Traits& traits(Op op) { return plain_traits[static_cast<std::size_t>(plain(op))]; }

}  // namespace

std::string_view name_of(Op op) noexcept {
  const auto number = static_cast<std::size_t>(op);
  return number < names.size() ? names[number] : "unknown";
}

Op parse_op(std::string_view name) {
  return static_cast<Op>(choose_name(name, names, "operation"));
}

Reducer::Reducer(CustomReducer custom) {
  engine::checked(custom.result);
  const auto require = [&](bool holds, std::string_view otherwise) {
    if (holds) return;
    throw Error(ErrorCode::invalid_argument,
                fmt::format("reducer {} has {}", quote(custom.name), otherwise));
  };
  require(!trim(custom.source).empty(), "no source");
  require(custom.parameters >= 0, "a negative number of parameters");
  require(custom.kind <= CustomReducer::Kind::gathered, "an unknown kind");
  custom_ = std::make_shared<const CustomReducer>(std::move(custom));
}

std::string_view Reducer::name() const noexcept { return op_ ? name_of(*op_) : custom_->name; }

bool Reducer::mergeable() const noexcept {
  if (custom_) return custom_->kind == CustomReducer::Kind::mergeable;
  return *op_ < Op::median || (*op_ >= Op::nansum && *op_ < Op::nanmedian);
}

namespace engine {

std::optional<Op> plain_op(const Reducer& reducer) {
  return reducer.op() ? std::optional(plain(*reducer.op())) : std::nullopt;
}

bool skips_nan(const Reducer& reducer) {
  if (reducer.custom()) return reducer.custom()->skip_nan;
  return reducer.op() >= Op::nansum || reducer.op() == Op::count;
}

bool takes_q(const Reducer& reducer) { return plain_op(reducer) >= Op::quantile; }

bool needs_positions(const Reducer& reducer) {
  return plain_op(reducer) == Op::argmin || plain_op(reducer) == Op::argmax;
}

OfNothing of_nothing(const Reducer& reducer) {
  return reducer.op() ? traits(*reducer.op()).of_nothing : OfNothing::missing;
}

KernelTemplate template_of(Op op) { return traits(op).kernel_template; }

DType result_dtype(const Reducer& reducer, const Input& input) {
  const DType type = input.dtype();
  if (input.has_weights()) {
    if (!reducer.op() || !traits(*reducer.op()).takes_weights) {
      throw Error(
          ErrorCode::invalid_argument,
          fmt::format("{} takes no weights: only sum, mean, var and std do", reducer.name()));
    }
    return is_float(type) ? promote(type, input.views().back().dtype()) : DType::float64;
  }
  if (reducer.custom()) return reducer.custom()->result;
  if (reducer.op() == Op::ptp && type == DType::boolean) {
    throw Error(ErrorCode::unsupported_type, "ptp does not take bool");
  }
  switch (traits(*reducer.op()).yields) {
    case Yields::total:
      if (is_float(type)) return type;
      return is_unsigned(type) ? DType::uint64 : DType::int64;
    case Yields::real:
      return is_float(type) ? type : DType::float64;
    case Yields::index:
      return DType::int64;
    case Yields::truth:
      return DType::boolean;
    case Yields::same:
      break;
  }
  return type;
}

}  // namespace engine
}  // namespace kernkeep::inline v1
