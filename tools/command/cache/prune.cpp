#include "store/prune.hpp"

#include <fmt/core.h>

#include "command/cache/cache_report.hpp"
#include "command/cli/failure.hpp"
#include "command/cli/file.hpp"
#include "command/cli/notation.hpp"
#include "command/cli/subcommands.hpp"
#include "command/cli/units.hpp"
#include "os/quantity.hpp"

namespace kernkeep::inline v1::command {
namespace {

struct PruneArguments : CacheArguments {
  std::optional<std::string> max_size;
  std::optional<std::string> max_files;
  std::optional<std::string> older_than;
  bool all = false;
  bool dry_run = false;
};

/// 0 is refused because it reads both ways: in the variables it means no bound.
std::uint64_t parse_bound(const std::string& text, std::string_view option, const auto& parse) {
  const std::uint64_t bound = as_usage([&] { return parse(text, option); });
  if (bound == 0) throw UsageError(fmt::format("{} is 0; --all removes every entry", option));
  return bound;
}

store::Bounds bounds_of(const PruneArguments& arguments, const Settings& settings) {
  store::Bounds bounds = store::Bounds::of(settings);
  if (const auto& size = arguments.max_size) {
    bounds.size = parse_bound(*size, "--max-size", os::parse_size);
  }
  if (const auto& files = arguments.max_files) {
    bounds.files = parse_bound(*files, "--max-files", os::parse_count);
  }
  if (const auto& age = arguments.older_than) bounds.age = parse_duration(*age, "--older-than");
  if (arguments.all) bounds.files = 0;
  return bounds;
}

std::string pruning_text(const std::string& root, const store::Pruning& pruning, bool dry_run) {
  std::string text;
  if (dry_run) {
    for (const store::StoredFile& file : pruning.entries) text += shown(file.path) + '\n';
    for (const store::StoredFile& file : pruning.leftovers) text += shown(file.path) + '\n';
  }
  text += fmt::format("{} {}", dry_run ? "Would remove" : "Removed",
                      entries_text(pruning.entries.size(), total_size(pruning.entries)));
  if (!pruning.leftovers.empty()) text += ", and " + counted(pruning.leftovers.size(), "leftover");
  return fmt::format("{}\n{} {} in {}\n", text, dry_run ? "Would keep" : "Kept",
                     entries_text(pruning.kept_files, pruning.kept_size), shown(root));
}

void run_prune(const PruneArguments& arguments) {
  const Settings settings = arguments.settings_with_cache();
  const store::Bounds bounds = bounds_of(arguments, settings);
  store::Pruning pruning = store::plan_pruning(store::survey(settings.cache_dir), bounds);
  if (!arguments.dry_run) pruning = store::carry_out(pruning);
  if (arguments.json) {
    Json::object({{"directory", settings.cache_dir},
                  {"dry_run", arguments.dry_run},
                  {"removed", Json::array(pruning.entries, file_json)},
                  {"leftovers", Json::array(pruning.leftovers, file_json)},
                  {"kept_entries", pruning.kept_files},
                  {"kept_size", pruning.kept_size},
                  {"faults", Json::array(pruning.faults)}})
        .print();
  } else {
    print(pruning_text(settings.cache_dir, pruning, arguments.dry_run));
  }
  fail_on(pruning.faults);
}

}  // namespace

void declare_prune(Subcommand& command) {
  PruneArguments& a = command.runs(run_prune);
  command.value("--max-size", "SIZE", a.max_size, "Such as 500M (default: KERNKEEP_MAX_SIZE)");
  command.value("--max-files", "N", a.max_files, "Entries to keep (default: KERNKEEP_MAX_FILES)");
  command.value("--older-than", "TIME", a.older_than, "Also those unused for so long, such as 30d");
  command.flag("--all", a.all, "Remove every entry");
  command.flag("-n,--dry-run", a.dry_run, "Only list what would be removed");
  a.declare(command);
  command.footer(
      "It is safe while jobs use the cache, and removes only files that kernkeep named.");
}

}  // namespace kernkeep::inline v1::command
