#include <fmt/ranges.h>
#include <unistd.h>

#include <cstdlib>
#include <optional>

#include "command/cli/failure.hpp"
#include "command/cli/subcommands.hpp"
#include "command/cli/units.hpp"
#include "command/run/compilers.hpp"
#include "command/run/relay.hpp"
#include "command/wrap/child.hpp"
#include "command/wrap/files.hpp"
#include "kernkeep/settings.hpp"
#include "os/file.hpp"
#include "os/host.hpp"
#include "os/log.hpp"
#include "store/usage.hpp"

namespace kernkeep::inline v1::command {
namespace {

constexpr const char* tally_variable = "KERNKEEP_TALLY";

struct RunArguments {
  wrap::Words command;
};

void set_variable(const std::string& name, const std::string& value) {
  ::setenv(name.c_str(), value.c_str(), 1);  // NOLINT(concurrency-mt-unsafe): there is one thread.
}

bool is_set(const char* name) { return !os::variable(name).empty(); }

/// Tools run their compilers in folders of their own, where a relative path would mean another.
void anchor_paths(const Settings& settings) {
  const std::string places = fmt::format("{}", fmt::join(settings.path, ":"));
  const Variables paths = {{"KERNKEEP_CACHE_DIR", settings.cache_dir},
                           {"KERNKEEP_PATH", places},
                           {"KERNKEEP_LOG", settings.log}};
  for (const auto& [name, value] : paths) {
    if (is_set(name.c_str()) && value.starts_with('/')) set_variable(name, value);
  }
}

void switch_everything_on() {
  if (!is_set("KERNKEEP_SERVE")) set_variable("KERNKEEP_SERVE", "all");
  try {
    for (const auto& [name, value] : wrap_compilers()) {
      if (name == "PATH" || !is_set(name.c_str())) set_variable(name, value);
    }
  } catch (const std::exception& error) {
    os::notify(fmt::format("compilers are not cached: {}", error.what()));
  }
}

std::string closing_line(std::string_view tallies) {
  using enum store::Measure;
  const store::Usage job = store::total(store::parse_tallies(tallies));
  const double seconds = static_cast<double>(job[saved_us]) / 1e6;
  const std::string saved = seconds > 0 && seconds < 10
                                ? fmt::format("{:.1f} s", seconds)
                                : duration_text(static_cast<std::int64_t>(seconds));
  const std::string rest =
      job[uncached] == 0 ? "" : fmt::format("; {} could not be cached", job[uncached]);
  return fmt::format("{}, {}, {} saved{}", counted(job[hits], "hit"),
                     counted(job[compiles], "compile"), saved, rest);
}

/// Gives the command's status, or nothing, before it has run, if there is no place for the tally.
std::optional<int> run_and_sum_up(const wrap::Words& command) {
  std::optional<wrap::ScratchFolder> folder;
  std::string tally;
  try {
    tally = folder.emplace().path() + "/tally";
    os::File::create(tally, 0600);
  } catch (const os::Failure&) {
    return std::nullopt;
  }
  set_variable(tally_variable, tally);
  const int status = run_and_relay_signals(command);
  if (const auto tallies = wrap::read_file(tally)) os::notify(closing_line(*tallies));
  return status;
}

void run_job(const RunArguments& arguments) {
  if (arguments.command.empty())
    throw UsageError("COMMAND is required (see `kernkeep run --help`)");
  anchor_paths(Settings::from_environment());
  switch_everything_on();
  // With no line to print, the command takes our place, and a launcher sees only it.
  const bool is_nested = wrap::is_regular_file(os::variable(tally_variable));
  if (::isatty(STDERR_FILENO) != 0 && !is_nested) {
    if (const auto status = run_and_sum_up(arguments.command)) end_as_command_did(*status);
  }
  wrap::become(arguments.command);
}

}  // namespace

void declare_run(Subcommand& command) {
  command.rest("COMMAND", command.runs(run_job).command, "The program, and then its arguments");
  command.footer(
      R"(What Numba, JAX, torch.compile, Triton and the C and C++ compilers build for COMMAND is compiled
once among all who share the cache. Variables that you have set stay as they are. Streams, signals
and the exit status pass through. On a terminal, a last line gives hits, compiles and time saved.

  kernkeep run -- python train.py
  srun kernkeep run -- python train.py)");
}

}  // namespace kernkeep::inline v1::command
