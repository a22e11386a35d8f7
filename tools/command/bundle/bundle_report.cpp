#include "command/bundle/bundle_report.hpp"

#include <fmt/core.h>

#include <map>

#include "command/cli/failure.hpp"
#include "command/cli/file.hpp"
#include "command/cli/table.hpp"
#include "command/cli/units.hpp"
#include "os/directory.hpp"
#include "os/quantity.hpp"

namespace kernkeep::inline v1::command {
namespace {

Json target_json(std::optional<Target> target) { return target ? Json(name_of(*target)) : Json(); }

std::string target_text(std::optional<Target> target) {
  return std::string(target ? name_of(*target) : "-");
}

struct Total {
  std::uint64_t entries = 0;
  std::uint64_t size = 0;
};
using Totals = std::map<std::optional<Target>, Total>;

Totals totals_of(const BundleContents& bundle) {
  Totals totals;
  for (const Item& each : bundle.items) {
    ++totals[each.target()].entries;
    totals[each.target()].size += each.size;
  }
  return totals;
}

Json bundle_json(const BundleContents& bundle) {
  const auto finding_json = [](const BundleContents::Damaged& entry) {
    return Json::object(
        {{"key", entry.key.hex()}, {"problem", "damaged"}, {"message", entry.message}});
  };
  return Json::object({{"path", bundle.path},
                       {"toolchain", bundle.toolchain},
                       {"size", bundle.size},
                       {"sound", bundle.items.size()},
                       {"findings", Json::array(bundle.damaged, finding_json)}});
}

std::string closing_line(const BundleContents& bundle) {
  return fmt::format("{} in {}, built by {}\n", entries_text(bundle.items.size(), bundle.size),
                     shown(bundle.path), shown(bundle.toolchain));
}

void report(const CacheOrBundles& arguments, Json (*json)(const BundleContents&),
            std::string (*text)(const BundleContents&)) {
  if (arguments.directory) throw UsageError("give either bundles or --cache-dir");
  std::vector<BundleContents> bundles;
  for (const std::string& path : arguments.bundles) {
    if (!path.empty() && !store::names_bundle(path) && os::info_of(path)) {
      throw UsageError(shown(path) +
                       " is a directory, not a bundle; a cache goes after --cache-dir");
    }
    bundles.push_back(read_bundle(path));
    if (!arguments.json) print(text(bundles.back()));
  }
  if (arguments.json) Json::object({{"bundles", Json::array(bundles, json)}}).print();
  for (const BundleContents& bundle : bundles) bundle.require_sound();
}

Json listing_json(const BundleContents& bundle) {
  const auto entry_json = [](const Item& each) {
    return Json::object({{"name", each.name},
                         {"key", each.key.hex()},
                         {"target", target_json(each.target())},
                         {"size", each.size}});
  };
  return bundle_json(bundle).with({{"entries", Json::array(bundle.items, entry_json)}});
}

std::string listing_text(const BundleContents& bundle) {
  std::vector<Row> rows{{"NAME", "TARGET", "SIZE", "KEY"}};
  for (const Item& each : bundle.items) {
    rows.push_back(
        {shown(each.name), target_text(each.target()), os::format_size(each.size), each.key.hex()});
  }
  return table_text(rows, "<<><") + closing_line(bundle);
}

Json totals_json(const BundleContents& bundle) {
  const auto total_json = [](const Totals::value_type& each) {
    return Json::object({{"target", target_json(each.first)},
                         {"entries", each.second.entries},
                         {"size", each.second.size}});
  };
  return bundle_json(bundle).with({{"targets", Json::array(totals_of(bundle), total_json)}});
}

std::string totals_text(const BundleContents& bundle) {
  std::vector<Row> rows{{"TARGET", "ENTRIES", "SIZE"}};
  for (const auto& [target, total] : totals_of(bundle)) {
    rows.push_back(
        {target_text(target), std::to_string(total.entries), os::format_size(total.size)});
  }
  return table_text(rows, "<>>") + closing_line(bundle);
}

std::string verdict_text(const BundleContents& bundle) {
  std::string text;
  for (const auto& [key, message] : bundle.damaged) {
    text += fmt::format("the entry {} is damaged: {}\n", key.hex(), escaped(message));
  }
  return text + fmt::format("{}: {} sound, {} bad\n", shown(bundle.path), bundle.items.size(),
                            bundle.damaged.size());
}

}  // namespace

void CacheOrBundles::declare_with_bundles(Subcommand& command) {
  command.operands("BUNDLE", bundles, 0, "Look at these bundles, not at the cache");
  declare(command);
}

void list_bundles(const CacheOrBundles& arguments) {
  report(arguments, listing_json, listing_text);
}

void total_bundles(const CacheOrBundles& arguments) { report(arguments, totals_json, totals_text); }

void verify_bundles(const CacheOrBundles& arguments) {
  report(arguments, bundle_json, verdict_text);
}

}  // namespace kernkeep::inline v1::command
