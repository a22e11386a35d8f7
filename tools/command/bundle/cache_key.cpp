#include <fmt/core.h>

#include "command/bundle/selection.hpp"
#include "command/cli/file.hpp"
#include "command/cli/subcommands.hpp"
#include "jit/toolchain.hpp"

namespace kernkeep::inline v1::command {
namespace {

struct CacheKeyArguments {
  std::vector<std::string> manifests;
  std::vector<std::string> targets;
};

void run_cache_key(const CacheKeyArguments& arguments) {
  std::set<Target> targets = parse_targets(arguments.targets);
  if (targets.empty()) targets.insert(target_of(Settings::from_environment()));
  std::string text = fmt::format("kernkeep-{}", jit::toolchain_identity());
  for (const Target target : targets) text.append("-").append(name_of(target));

  std::set<Key> keys;
  const Selection selection = select_kernels(arguments.manifests, {}, targets, {});
  for (const WantedKernel& kernel : selection.kernels) keys.insert(kernel.key);
  for (const Item& entry : selection.entries) keys.insert(Key::of(entry.identity_in_bundle()));
  std::string all;
  for (const Key& key : keys) all += key.hex();
  print(keys.empty() ? text + '\n' : fmt::format("{}-{}\n", text, Key::of(all).hex()));
}

}  // namespace

void declare_cache_key(Subcommand& command) {
  CacheKeyArguments& arguments = command.runs(run_cache_key);
  command.operands("MANIFEST", arguments.manifests, 0, "Let the key follow these kernels too");
  declare_targets(command, arguments.targets);
  command.footer("The key without manifests is a prefix of the key with them, to fall back on.");
}

}  // namespace kernkeep::inline v1::command
