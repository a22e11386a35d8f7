#include <fmt/core.h>

#include "cachekey/identity.hpp"
#include "command/bundle/bundle_report.hpp"
#include "command/cli/failure.hpp"
#include "command/cli/file.hpp"
#include "command/cli/subcommands.hpp"
#include "command/cli/table.hpp"
#include "command/remote/remote_report.hpp"
#include "os/quantity.hpp"

namespace kernkeep::inline v1::command {
namespace {

/// Nothing for an entry that is not a kernel, or cannot be read.
std::optional<std::string_view> stored_target(const store::StoredFile& file) {
  if (!file.space.holds_kernels()) return std::nullopt;
  const auto entry = store::peek(file);
  const auto identity = entry ? decode_identity(entry->identity()) : std::nullopt;
  return identity ? std::optional(name_of(identity->target)) : std::nullopt;
}

Json entry_json(const store::StoredFile& entry) {
  return file_json(entry).with({{"target", stored_target(entry)}, {"used", unix_time(entry)}});
}

std::string space_text(const store::Survey& found, const store::Space& space) {
  std::vector<Row> rows{{"NAME", "TARGET", "SIZE", "USED", "KEY"}};
  for (const store::StoredFile& entry : found.entries) {
    if (entry.space != space) continue;
    rows.push_back({entry.name, std::string(stored_target(entry).value_or("-")),
                    os::format_size(entry.info.size), age_text(entry), entry.key.hex()});
  }
  if (rows.size() == 1) return "";
  return fmt::format("{}:\n{}\n", shown(space.directory()), table_text(rows, "<<>><"));
}

void run_ls(const AnyTier& arguments) {
  if (arguments.names_remote()) {
    list_remotes(arguments);
    return;
  }
  if (!arguments.bundles.empty()) {
    list_bundles(arguments);
    return;
  }
  const std::string root = arguments.settings_with_cache().cache_dir;
  const store::Survey found = store::survey(root);
  if (arguments.json) {
    Json::object({{"directory", root},
                  {"entries", Json::array(found.entries, entry_json)},
                  {"claims", Json::array(found.claims, claim_json)},
                  {"faults", Json::array(found.faults)}})
        .print();
  } else {
    for (const store::Space& space : found.spaces) print(space_text(found, space));
    print(fmt::format("{}{} in {}\n", claims_text(found.claims),
                      entries_text(found.entries.size(), found.size()), shown(root)));
  }
  fail_on(found.faults);
}

}  // namespace

void declare_ls(Subcommand& command) {
  command.runs(run_ls).declare_with_remote(command);
  command.footer("USED is right to within a day, since most hits write nothing.");
}

}  // namespace kernkeep::inline v1::command
