#include "resolve/outdated.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cachekey/identity.hpp"
#include "os/log.hpp"
#include "resolve/manifest_entry.hpp"

namespace kernkeep::inline v1::resolve {
namespace {

/// Of the entries with other names, so many are read in search of any reduction.
constexpr int most_strangers_read = 64;

/// The defines of a reduction are the revisions of the kernel ABI and of the words that it uses.
bool has_other_revisions(const Recipe& bundled, const Recipe& wanted) {
  // A later release may give a revision to what had none.
  if (bundled.source == wanted.source) return bundled.defines != wanted.defines;
  return std::ranges::any_of(bundled.defines, [&](const auto& define) {
    const auto ours = wanted.defines.find(define.first);
    return ours != wanted.defines.end() && ours->second != define.second;
  });
}

/// Another release may have named the reduction otherwise, so one of any name is looked at too.
bool is_outdated(const store::OpenBundle& bundle, const Recipe& wanted) {
  const std::uint64_t digest = store::name_digest(wanted.name);
  int strangers_left = most_strangers_read;
  for (const store::BundleIndex::Row& row : bundle.index().rows()) {
    if (row.name_digest != digest && strangers_left-- <= 0) continue;
    const auto kernel = decode_identity(bundle.read_identity(row));
    if (!kernel || !carried_entry(kernel->recipe)) continue;
    if (has_other_revisions(kernel->recipe, wanted)) return true;
    strangers_left = 0;
  }
  return false;
}

}  // namespace

void warn_of_outdated(std::span<const store::Bundle* const> bundles, const Recipe& recipe) {
  if (!carried_entry(recipe)) return;
  for (const store::Bundle* bundle : bundles) {
    bool outdated = false;
    os::best_effort([&] {
      bundle->open(
          [&](const store::OpenBundle& opened) { outdated = is_outdated(opened, recipe); });
    });
    if (!outdated) continue;
    const std::string& name = bundle->name();
    os::warn_once(
        "outdated " + name,
        fmt::format("the bundle {} has the reductions of another release of kernkeep, "
                    "which are compiled anew; {}",
                    name,
                    bundle->is_file()
                        ? fmt::format("`kernkeep precompile {0} -o {0}` rebuilds it", name)
                        : "build the program or library that holds it again"));
  }
}

}  // namespace kernkeep::inline v1::resolve
