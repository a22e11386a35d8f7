#include <fmt/ranges.h>

#include <set>

#include "cachekey/text.hpp"
#include "command/bundle/manifest.hpp"
#include "command/bundle/stored.hpp"
#include "command/bundle/toml.hpp"
#include "command/cache/cache_report.hpp"
#include "command/cli/file.hpp"
#include "command/cli/subcommands.hpp"
#include "resolve/manifest_entry.hpp"

namespace kernkeep::inline v1::command {
namespace {

struct ManifestArguments : CacheArguments {
  std::vector<std::string> bundles;
};

[[noreturn]] void refuse(std::string_view reason) {
  throw bad_input("{}; give `kernkeep precompile` the bundle, or --from-cache", reason);
}

std::vector<Identity> stored_kernels(const ManifestArguments& arguments) {
  std::vector<Identity> kernels;
  const auto add = [&](std::vector<Item> items, const std::string& place) {
    if (items.empty()) throw bad_input("{} has no kernel", shown(place));
    for (Item& item : items) kernels.push_back(std::move(*item.kernel));
  };
  if (arguments.directory || arguments.bundles.empty()) {
    const std::string root = arguments.settings_with_cache().cache_dir;
    add(items_in_cache(root, /*with_entries=*/false), root);
  }
  for (const std::string& path : arguments.bundles)
    add(items_in_bundle(path, /*with_entries=*/false), path);
  return kernels;
}

/// A TOML string that keeps its lines, so that it can be read and edited.
std::string block_string(std::string_view text) {
  std::string block = R"(""")";
  for (std::size_t end = 0; end != std::string_view::npos; text.remove_prefix(end + 1)) {
    end = text.find('\n');
    const std::string line = resolve::toml_string(text.substr(0, end));
    block += '\n' + line.substr(1, line.size() - 2);
  }
  return block + R"(""")";
}

std::string table_of(const Recipe& recipe) {
  const auto reduction = resolve::carried_entry(recipe);
  const std::string table =
      reduction ? std::string(*reduction) : resolve::kernel_entry(recipe, block_string);
  try {
    parse_toml(table, recipe.name);
  } catch (const Error&) {
    refuse(fmt::format("the kernel {} is not UTF-8, as a manifest must be", quote(recipe.name)));
  }
  return with_unicode_escapes(table);
}

void run_manifest(const ManifestArguments& arguments) {
  std::set<std::string> tables;
  std::set<std::string_view> targets;
  for (const Identity& kernel : stored_kernels(arguments)) {
    tables.insert(table_of(kernel.recipe));
    targets.insert(name_of(kernel.target));
  }
  std::string text = fmt::format("# These were stored for --target {}\n", fmt::join(targets, ","));
  for (const std::string& table : tables) text += '\n' + table;
  if (text.size() > largest_manifest) {
    refuse(fmt::format("the manifest would be over the limit of {} MiB", largest_manifest >> 20));
  }
  print(text);
}

}  // namespace

void declare_manifest(Subcommand& command) {
  ManifestArguments& arguments = command.runs(run_manifest);
  command.operands("BUNDLE", arguments.bundles, 0, "List these bundles, not the cache");
  command.value("--cache-dir", "DIR", arguments.directory, "This cache, not the environment's");
  command.footer(
      "Precompiling it covers the same calls, with any shapes, strides, axes and groups.");
}

}  // namespace kernkeep::inline v1::command
