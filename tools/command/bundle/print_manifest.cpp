#include <fmt/core.h>

#include <set>

#include "cachekey/spelling.hpp"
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
  throw Error(ErrorCode::invalid_argument,
              fmt::format("{}; give `kernkeep precompile` the bundle, or --from-cache", reason));
}

std::vector<Identity> stored_kernels(const ManifestArguments& arguments) {
  std::vector<Identity> kernels;
  const auto add = [&](std::vector<Identity> more, const std::string& place) {
    if (more.empty()) {
      throw Error(ErrorCode::invalid_argument, shown(place) + " has no kernel");
    }
    std::ranges::move(more, std::back_inserter(kernels));
  };
  if (arguments.directory || arguments.bundles.empty()) {
    const std::string root = arguments.settings_with_cache().cache_dir;
    add(kernels_in_cache(root), root);
  }
  for (const std::string& path : arguments.bundles) add(kernels_in_bundle(path), path);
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
  std::set<Target> targets;
  for (const Identity& kernel : stored_kernels(arguments)) {
    tables.insert(table_of(kernel.recipe));
    targets.insert(kernel.target);
  }
  std::string levels;
  for (const Target target : targets)
    levels.append(levels.empty() ? "" : ",").append(name_of(target));
  std::string text = fmt::format("# These were stored for --target {}\n", levels);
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
