#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "command/cli/escapes.hpp"
#include "command/wrap/identity.hpp"
#include "command/wrap/precompiling.hpp"

namespace kernkeep::inline v1::command::wrap {

void require_entries_for(const std::set<Target>& targets, const Selection& selection) {
  struct Source {
    std::string label;
    std::vector<Machine> machines;
  };
  // Options and headers differ with the machine, so entries belong together by their source.
  std::map<std::string_view, Source> sources;
  for (const Item& entry : selection.entries) {
    std::string_view identity = entry.identity;
    if (entry.space != store::Space::of_namespace(compiler_namespace)) continue;
    if (const auto machine = Machine::take_from(identity)) {
      Source& source =
          sources[identity.substr(std::min(identity.find("\nsource"), identity.size()))];
      source.label = fmt::format("{} ({})", shown(entry.name), entry.key.hex());
      source.machines.push_back(*machine);
    }
  }
  std::vector<std::string> missing;
  for (const auto& [text, source] : sources) {
    for (const Target target : targets) {
      const auto serves = [&](const Machine& machine) {
        return machine.is_native ? machine.level == target : runs_on(machine.level, target);
      };
      if (std::ranges::any_of(source.machines, serves)) continue;
      missing.push_back(fmt::format("{} was compiled for {}, and not for {}", source.label,
                                    name_of(source.machines.front().level), name_of(target)));
    }
  }
  if (missing.empty()) return;
  missing.emplace_back("run the trial once for each, with KERNKEEP_TARGET or on such a machine");
  throw Error(ErrorCode::not_cached, "a compiler's entries cannot be built for another Target",
              std::move(missing));
}

}  // namespace kernkeep::inline v1::command::wrap
