#include "command/bundle/bundle_report.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "command/cli/failure.hpp"
#include "command/cli/file.hpp"
#include "command/cli/table.hpp"
#include "command/cli/units.hpp"
#include "os/directory.hpp"
#include "os/quantity.hpp"

namespace kernkeep::inline v1::command {
namespace {

using Kernel = BundleContents::Kernel;

struct Total {
  std::uint64_t entries = 0;
  std::uint64_t size = 0;
};

std::map<Target, Total> totals_of(const BundleContents& bundle) {
  std::map<Target, Total> totals;
  for (const Kernel& kernel : bundle.kernels) {
    ++totals[kernel.identity.target].entries;
    totals[kernel.identity.target].size += kernel.size;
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
                       {"sound", bundle.kernels.size()},
                       {"findings", Json::array(bundle.damaged, finding_json)}});
}

std::string closing_line(const BundleContents& bundle) {
  return fmt::format("{} in {}, built by {}\n", entries_text(bundle.kernels.size(), bundle.size),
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
  if (arguments.json) print(Json::object({{"bundles", Json::array(bundles, json)}}).line());
  for (const BundleContents& bundle : bundles) bundle.require_sound();
}

Json listing_json(const BundleContents& bundle) {
  const auto kernel_json = [](const Kernel& kernel) {
    return Json::object({{"name", kernel.identity.recipe.name},
                         {"key", kernel.key.hex()},
                         {"target", name_of(kernel.identity.target)},
                         {"size", kernel.size}});
  };
  return bundle_json(bundle).with({{"entries", Json::array(bundle.kernels, kernel_json)}});
}

std::string listing_text(const BundleContents& bundle) {
  std::vector<Row> rows{{"NAME", "TARGET", "SIZE", "KEY"}};
  for (const Kernel& kernel : bundle.kernels) {
    rows.push_back({shown(kernel.identity.recipe.name),
                    std::string(name_of(kernel.identity.target)), os::format_size(kernel.size),
                    kernel.key.hex()});
  }
  return table_text(rows, "<<><") + closing_line(bundle);
}

Json totals_json(const BundleContents& bundle) {
  const auto total_json = [](const std::pair<const Target, Total>& each) {
    return Json::object({{"target", name_of(each.first)},
                         {"entries", each.second.entries},
                         {"size", each.second.size}});
  };
  return bundle_json(bundle).with({{"targets", Json::array(totals_of(bundle), total_json)}});
}

std::string totals_text(const BundleContents& bundle) {
  std::vector<Row> rows{{"TARGET", "ENTRIES", "SIZE"}};
  for (const auto& [target, total] : totals_of(bundle)) {
    rows.push_back(
        {std::string(name_of(target)), std::to_string(total.entries), os::format_size(total.size)});
  }
  return table_text(rows, "<>>") + closing_line(bundle);
}

std::string verdict_text(const BundleContents& bundle) {
  std::string text;
  for (const auto& [key, message] : bundle.damaged) {
    text += fmt::format("the entry {} is damaged: {}\n", key.hex(), escaped(message));
  }
  return text + fmt::format("{}: {} sound, {} bad\n", shown(bundle.path), bundle.kernels.size(),
                            bundle.damaged.size());
}

}  // namespace

void BundleContents::require_sound() const {
  if (damaged.empty()) return;
  throw Error(ErrorCode::io,
              fmt::format("{} has {}; copy or build it again", shown(path),
                          counted(damaged.size(), "damaged entry", "damaged entries")));
}

bool is_bundle_file(const std::string& path) {
  bool found = path.ends_with(".kkb");
  os::best_effort([&] {
    found = found || (os::info_of(path).value().is_file() &&
                      store::looks_like_bundle(InputFile(path).read(store::bundle_header_size)));
  });
  return found;
}

BundleContents read_bundle(const std::string& path) {
  BundleContents contents;
  store::Bundle(path).open([&](const store::OpenBundle& bundle) {
    contents = {path, bundle.index().toolchain(), bundle.index().bundle_size()};
    for (const store::BundleIndex::Row& row : bundle.index().rows()) {
      try {
        auto identity = decode_identity(bundle.read(row).identity());
        if (!identity) throw store::Damage("it is not a kernel that this release knows");
        contents.kernels.push_back({{std::move(*identity), row.key, path}, row.size});
      } catch (const store::Damage& damage) {
        contents.damaged.push_back({row.key, damage.what()});
      }
    }
  });
  std::ranges::sort(contents.kernels, {}, [](const Kernel& kernel) {
    return std::tie(kernel.identity.recipe.name, kernel.identity.target, kernel.key);
  });
  return contents;
}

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
