#include <fmt/core.h>

#include <algorithm>

#include "command/bundle/bundle_report.hpp"
#include "command/cache/usage_report.hpp"
#include "command/cli/failure.hpp"
#include "command/cli/file.hpp"
#include "command/cli/notation.hpp"
#include "command/cli/subcommands.hpp"
#include "command/cli/table.hpp"
#include "command/cli/units.hpp"
#include "command/remote/remote_report.hpp"
#include "os/quantity.hpp"
#include "resolve/explanation.hpp"
#include "store/prune.hpp"

namespace kernkeep::inline v1::command {
namespace {

struct StatsArguments : AnyTier {
  std::optional<std::string> since;
};

std::uint64_t entries_in(const store::Survey& found, const store::Space& space) {
  return std::ranges::count(found.entries, space, &store::StoredFile::space);
}

bool is_this_toolchains(const store::Space& space) {
  return space == resolve::space_of_reductions() || space == resolve::space_of_other_kernels();
}

std::uint64_t live_claims(const store::Survey& found) {
  return std::ranges::count(found.claims, false, &store::StoredClaim::abandoned);
}

std::uint64_t leftovers(const store::Survey& found) {
  return store::plan_pruning(found, {}).leftovers.size();
}

std::vector<resolve::Churn> churn_in(const Settings& settings) {
  return resolve::find_all_churn({{.cache_dir = settings.cache_dir}, {}});
}

Json churn_json(const resolve::Churn& churn) {
  return Json::object(
      {{"name", churn.name}, {"variants", churn.variants}, {"change", churn.change.describe()}});
}

std::string churn_text(const Settings& settings) {
  std::string text;
  for (const resolve::Churn& churn : churn_in(settings)) {
    text += fmt::format("  {}, at least {} times: {}\n", shown(churn.name), churn.variants,
                        shown(churn.change.describe()));
  }
  return text.empty() ? "" : "\nKernels that keep getting a new key:\n" + text;
}

Json stats_json(const Settings& settings, const store::Survey& found) {
  const auto bound = [](std::uint64_t most) { return most == 0 ? Json() : Json(most); };
  const auto space_json = [&](const store::Space& space) {
    return Json::object({{"space", space.directory()},
                         {"entries", entries_in(found, space)},
                         {"size", found.size(space)},
                         {"this_toolchain", is_this_toolchains(space)}});
  };
  return Json::object({{"directory", settings.cache_dir},
                       {"entries", found.entries.size()},
                       {"max_files", bound(settings.max_files)},
                       {"size", found.size()},
                       {"max_size", bound(settings.max_size)},
                       {"claims", live_claims(found)},
                       {"leftovers", leftovers(found)},
                       {"spaces", Json::array(found.spaces, space_json)},
                       {"changing", Json::array(churn_in(settings), churn_json)},
                       {"faults", Json::array(found.faults)}});
}

std::string share_text(std::uint64_t used, std::uint64_t most, const auto& text) {
  if (most == 0) return text(used) + ", with no bound";
  return fmt::format("{} of {} ({:.0f}%)", text(used), text(most),
                     100 * static_cast<double>(used) / static_cast<double>(most));
}

std::string stats_text(const Settings& settings, const store::Survey& found) {
  const auto plain = [](std::uint64_t count) { return std::to_string(count); };
  std::vector<Row> rows{{"Directory", shown(settings.cache_dir)},
                        {"Entries", share_text(found.entries.size(), settings.max_files, plain)},
                        {"Size", share_text(found.size(), settings.max_size, os::format_size)},
                        {"Being built", plain(live_claims(found))},
                        {"Leftovers", plain(leftovers(found))}};
  if (found.entries.empty()) return table_text(rows, "<<");
  const auto [newest, oldest] = std::ranges::minmax_element(found.entries, {}, idle_seconds);
  rows.push_back({"Last used", fmt::format("{} to {} ago", duration_text(idle_seconds(*newest)),
                                           duration_text(idle_seconds(*oldest)))});

  std::vector<Row> spaces{{"SPACE", "ENTRIES", "SIZE"}};
  for (const store::Space& space : found.spaces) {
    spaces.push_back({space.directory(), plain(entries_in(found, space)),
                      os::format_size(found.size(space)),
                      is_this_toolchains(space) ? "this toolchain" : ""});
  }
  return table_text(rows, "<<") + '\n' + table_text(spaces, "<>><") + churn_text(settings);
}

void run_stats(const StatsArguments& arguments) {
  if (arguments.names_remote()) {
    if (arguments.since) throw UsageError("--since is for a cache; a remote keeps no records");
    total_remotes(arguments);
    return;
  }
  if (!arguments.bundles.empty()) {
    if (arguments.since) throw UsageError("--since is for a cache; a bundle keeps no records");
    total_bundles(arguments);
    return;
  }
  const Settings settings = arguments.settings_with_cache();
  const auto period = parse_duration(arguments.since.value_or("7d"), "--since");
  store::Survey found = store::survey(settings.cache_dir);
  const UsageReport usage(store::read_usage(settings.cache_dir, found.faults), period);
  if (arguments.json) {
    stats_json(settings, found).with({{"usage", usage.json()}}).print();
  } else {
    print(stats_text(settings, found) + '\n' + usage.text());
  }
  fail_on(found.faults);
}

}  // namespace

void declare_stats(Subcommand& command) {
  StatsArguments& arguments = command.runs(run_stats);
  command.value("--since", "TIME", arguments.since, "Count the use of this period (default: 7d)");
  arguments.declare_with_remote(command);
  command.footer("A process's hits and compiles are recorded when it exits, and kept for 90 days.");
}

}  // namespace kernkeep::inline v1::command
