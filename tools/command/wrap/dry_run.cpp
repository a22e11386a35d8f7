#include "command/wrap/dry_run.hpp"

#include <algorithm>

#include "cachekey/spelling.hpp"
#include "command/wrap/child.hpp"
#include "command/wrap/plan.hpp"

namespace kernkeep::inline v1::command::wrap {

DryRun DryRun::of(Words command) {
  // Last, since a launcher such as ccache takes its first argument for the compiler. An option
  // there that lacks its value would swallow the first, and the command would really run.
  command.insert(command.end(), {"-###", "-###"});
  const Finished driver = run_child(command);
  if (driver.status != 0) throw Uncacheable("the compiler refuses the command, or -###");
  const auto has_swallowed = [](const std::string& word) {
    return word.ends_with("-###") && !word.ends_with(" -###");
  };
  DryRun found;
  for (const std::string& line : pieces_of(driver.errors, '\n')) {
    if (line.starts_with(' ')) {
      Words job = split_words(line);
      if (std::ranges::any_of(job, has_swallowed)) throw Uncacheable("an option lacks its value");
      if (!job.empty() && job.back() == "|") job.pop_back();
      if (!job.empty() && job.front() != "(in-process)") found.jobs.push_back(std::move(job));
    } else if (line.find(": error: ") != std::string::npos) {
      throw Uncacheable("the compiler refuses the command, or -###");
    } else if (line.find("warning: ") != std::string::npos && !line.starts_with("COLLECT_")) {
      found.warnings.push_back(line + '\n');
    }
  }
  return found;
}

}  // namespace kernkeep::inline v1::command::wrap
