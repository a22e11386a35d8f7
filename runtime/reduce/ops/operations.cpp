#include "reduce/ops/operations.hpp"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "cachekey/spelling.hpp"

namespace kernkeep::inline v1 {
namespace engine {
namespace {

/// An operation, and the number and name of its NaN-skipping form if it has one.
struct Row {
  OpInfo info;
  Op nan_op{};
  std::string_view nan_name{};
};

using enum Yields;
using enum OfNothing;

// clang-format off
constexpr auto rows = std::to_array<Row>({
    {{.op = Op::sum, .name = "sum", .summary = "the sum", .yields = total, .of_nothing = identity,
      .join = Join::add, .takes_weights = true, .dtype_is_result = true},
     Op::nansum, "nansum"},
    {{.op = Op::prod, .name = "prod", .summary = "the product", .yields = total,
      .of_nothing = identity, .join = Join::multiply, .dtype_is_result = true},
     Op::nanprod, "nanprod"},
    {{.op = Op::mean, .name = "mean", .summary = "the mean", .yields = real, .of_nothing = nan,
      .takes_weights = true, .dtype_is_result = true},
     Op::nanmean, "nanmean"},
    {{.op = Op::var, .name = "var", .summary = "the variance", .yields = real, .of_nothing = nan,
      .takes_weights = true, .takes_ddof = true, .dtype_is_result = true},
     Op::nanvar, "nanvar"},
    {{.op = Op::std, .name = "std", .summary = "the standard deviation", .yields = real,
      .of_nothing = nan, .takes_weights = true, .takes_ddof = true, .dtype_is_result = true},
     Op::nanstd, "nanstd"},
    {{.op = Op::min, .name = "min", .summary = "the least value", .yields = same,
      .of_nothing = missing, .join = Join::minimum},
     Op::nanmin, "nanmin"},
    {{.op = Op::max, .name = "max", .summary = "the greatest value", .yields = same,
      .of_nothing = missing, .join = Join::maximum},
     Op::nanmax, "nanmax"},
    {{.op = Op::ptp, .name = "ptp", .summary = "the greatest value less the least",
      .yields = difference, .of_nothing = missing}},
    {{.op = Op::count, .name = "count", .summary = "the number of values that are not NaN",
      .yields = index, .of_nothing = identity, .skips_nan = true}},
    {{.op = Op::any, .name = "any", .summary = "whether any value is true", .yields = truth,
      .of_nothing = identity}},
    {{.op = Op::all, .name = "all", .summary = "whether all values are true", .yields = truth,
      .of_nothing = identity}},
    {{.op = Op::argmin, .name = "argmin", .summary = "the index of the least value",
      .yields = index, .of_nothing = missing, .needs_positions = true},
     Op::nanargmin, "nanargmin"},
    {{.op = Op::argmax, .name = "argmax", .summary = "the index of the greatest value",
      .yields = index, .of_nothing = missing, .needs_positions = true},
     Op::nanargmax, "nanargmax"},
    {{.op = Op::first, .name = "first", .summary = "the value at the lowest index", .yields = same,
      .of_nothing = missing, .needs_positions = true},
     Op::nanfirst, "nanfirst"},
    {{.op = Op::last, .name = "last", .summary = "the value at the highest index", .yields = same,
      .of_nothing = missing, .needs_positions = true},
     Op::nanlast, "nanlast"},
    {{.op = Op::median, .name = "median", .summary = "the median", .yields = real,
      .of_nothing = nan, .order_statistic = true},
     Op::nanmedian, "nanmedian"},
    {{.op = Op::quantile, .name = "quantile", .summary = "the quantiles", .yields = real,
      .of_nothing = nan, .order_statistic = true, .q_scale = 1, .revision = 2},
     Op::nanquantile, "nanquantile"},
    {{.op = Op::percentile, .name = "percentile", .summary = "the percentiles", .yields = real,
      .of_nothing = nan, .order_statistic = true, .q_scale = 100, .word = "quantile",
      .revision = 2},
     Op::nanpercentile, "nanpercentile"},
    {{.op = Op::exact_sum, .name = "exact_sum", .summary = "the true sum, rounded once",
      .yields = real, .of_nothing = identity, .takes_weights = true, .dtype_is_result = true,
      .exact = true},
     Op::exact_nansum, "exact_nansum"},
    {{.op = Op::exact_mean, .name = "exact_mean", .summary = "the true mean, rounded once",
      .yields = real, .of_nothing = nan, .takes_weights = true, .dtype_is_result = true,
      .exact = true},
     Op::exact_nanmean, "exact_nanmean"},
});
// clang-format on

constexpr OpInfo mergeable_reducer{.of_nothing = missing, .word = "mergeable"};
constexpr OpInfo gathered_reducer{
    .of_nothing = missing, .order_statistic = true, .word = "gathered"};

constexpr std::size_t row_number(Op op) { return static_cast<std::size_t>(op); }

/// One entry for each form, at the operation's number.
constexpr auto by_number = [] {
  const auto has_nan_form = [](const Row& row) { return !row.nan_name.empty(); };
  std::array<OpInfo, rows.size() + std::ranges::count_if(rows, has_nan_form)> forms{};
  for (const Row& row : rows) {
    OpInfo info = row.info;
    info.plain = info.op;
    if (info.word.empty()) info.word = info.name;
    forms.at(row_number(info.op)) = info;
    if (!has_nan_form(row)) continue;
    info.op = row.nan_op;
    info.name = row.nan_name;
    info.skips_nan = true;
    forms.at(row_number(info.op)) = info;
  }
  return forms;
}();
static_assert(std::ranges::none_of(by_number, &std::string_view::empty, &OpInfo::name),
              "every operation needs a row");

}  // namespace

std::span<const OpInfo> operations() { return by_number; }

const OpInfo& info_of(Op op) {
  if (row_number(op) < by_number.size()) return by_number[row_number(op)];
  throw Error(ErrorCode::invalid_argument, fmt::format("{} is not an operation", row_number(op)));
}

const OpInfo& info_of(const Reducer& reducer) {
  if (const auto op = reducer.op()) return info_of(*op);
  return reducer.mergeable() ? mergeable_reducer : gathered_reducer;
}

}  // namespace engine

std::string_view name_of(Op op) noexcept {
  const std::size_t number = engine::row_number(op);
  return number < engine::by_number.size() ? engine::by_number[number].name : "unknown";
}

Op parse_op(std::string_view name) {
  std::array<std::string_view, engine::by_number.size()> names;
  std::ranges::transform(engine::by_number, names.begin(), &engine::OpInfo::name);
  return engine::by_number[choose_name(name, names, "operation")].op;
}

}  // namespace kernkeep::inline v1
