#include "command/cache/usage_report.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "command/cli/table.hpp"
#include "command/cli/units.hpp"

namespace kernkeep::inline v1::command {
namespace {

using store::Measure;

double as_seconds(std::uint64_t microseconds) { return static_cast<double>(microseconds) / 1e6; }

std::string compile_time_text(std::uint64_t microseconds) {
  const double seconds = as_seconds(microseconds);
  return seconds < 10 ? fmt::format("{:.1f} s", seconds)
                      : duration_text(static_cast<std::int64_t>(seconds));
}

Json usage_json(const Json& start, const store::Usage& usage) {
  return start.with({{"hits", usage[Measure::hits]},
                     {"compiles", usage[Measure::compiles]},
                     {"waits", usage[Measure::waits]},
                     {"evictions", usage[Measure::evictions]},
                     {"uncached", usage[Measure::uncached]},
                     {"compile_seconds", Json(as_seconds(usage[Measure::compile_us]))},
                     {"saved_seconds", Json(as_seconds(usage[Measure::saved_us]))}});
}

Row usage_row(const std::string& name, const store::Usage& usage) {
  Row row{name};
  for (const Measure measure :
       {Measure::hits, Measure::compiles, Measure::waits, Measure::evictions, Measure::uncached}) {
    row.push_back(std::to_string(usage[measure]));
  }
  row.push_back(compile_time_text(usage[Measure::compile_us]));
  row.push_back(compile_time_text(usage[Measure::saved_us]));
  return row;
}

}  // namespace

UsageReport::UsageReport(std::span<const store::Tally> tallies, std::chrono::seconds period)
    : period_(period),
      since_(std::max<std::int64_t>(os::WallClock::to_time_t(os::WallClock::now()) - period.count(),
                                    0)) {
  for (const store::Tally& tally : tallies) {
    if (os::WallClock::to_time_t(tally.time) < since_) continue;
    Tool& tool = tools_[tally.tool];
    tool.usage.add(tally);
    total_.add(tally);
    if (tally.measure == Measure::uncached)
      tool.reasons[tally.reason.empty() ? "other reasons" : tally.reason] += tally.amount;
  }
}

Json UsageReport::json() const {
  const auto reason_json = [](const auto& reason) {
    return Json::object({{"reason", reason.first}, {"count", reason.second}});
  };
  const auto tool_json = [&](const auto& tool) {
    return usage_json(Json::object({{"tool", tool.first}}), tool.second.usage)
        .with({{"reasons", Json::array(tool.second.reasons, reason_json)}});
  };
  return usage_json(Json::object({{"since", since_}}), total_)
      .with({{"tools", Json::array(tools_, tool_json)}});
}

std::string UsageReport::text() const {
  const std::string period = duration_text(period_.count());
  if (tools_.empty()) return fmt::format("No use is recorded in the last {}.\n", period);
  std::vector<Row> rows{
      {"TOOL", "HITS", "COMPILES", "WAITS", "EVICTIONS", "UNCACHED", "COMPILING", "SAVED"}};
  std::vector<Row> reasons;
  for (const auto& [name, tool] : tools_) {
    rows.push_back(usage_row(name, tool.usage));
    for (const auto& [reason, count] : tool.reasons)
      reasons.push_back({name, std::to_string(count), reason});
  }
  if (tools_.size() > 1) rows.push_back(usage_row("Total", total_));
  return fmt::format("In the last {}:\n{}{}", period, table_text(rows, "<>>>>>>>"),
                     reasons.empty() ? "" : "\nNot cached:\n" + table_text(reasons, "<><"));
}

}  // namespace kernkeep::inline v1::command
