#include "command/bundle/stored.hpp"

#include "command/bundle/bundle_report.hpp"
#include "command/cache/cache_report.hpp"
#include "command/cli/failure.hpp"
#include "command/reduce/reducer_probe.hpp"

namespace kernkeep::inline v1::command {
namespace {

std::vector<Identity> without_probes(std::vector<Identity> kernels, const std::string& place) {
  std::erase_if(kernels, [](const Identity& kernel) { return is_probe(kernel.recipe); });
  if (kernels.empty()) throw Error(ErrorCode::invalid_argument, shown(place) + " has no kernel");
  return kernels;
}

}  // namespace

std::vector<Identity> kernels_in_cache(const std::string& root) {
  const store::Survey found = store::survey(CacheArguments{root}.settings_with_cache().cache_dir);
  fail_on(found.faults);
  std::vector<Identity> kernels;
  for (const store::StoredFile& file : found.entries) {
    if (!file.space.holds_kernels() || !file.space.is_current_format()) continue;
    auto kernel = resolve::read_kernel(file);
    if (!kernel) {
      throw Error(ErrorCode::io, shown(file.path) + " cannot be read; see `kernkeep verify`");
    }
    kernels.push_back(std::move(kernel->identity));
  }
  return without_probes(std::move(kernels), root);
}

std::vector<Identity> kernels_in_bundle(const std::string& path) {
  BundleContents contents = read_bundle(path);
  contents.require_sound();
  std::vector<Identity> kernels;
  kernels.reserve(contents.kernels.size());
  for (BundleContents::Kernel& kernel : contents.kernels)
    kernels.push_back(std::move(kernel.identity));
  return without_probes(std::move(kernels), path);
}

}  // namespace kernkeep::inline v1::command
