#include "command/cache/diagnosis.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "cachekey/identity.hpp"
#include "command/bundle/stored.hpp"
#include "command/cli/units.hpp"
#include "command/remote/remote_report.hpp"
#include "jit/compiler.hpp"
#include "jit/toolchain.hpp"
#include "kernkeep/error.hpp"
#include "kernkeep/runtime.hpp"
#include "os/quantity.hpp"
#include "store/evictions.hpp"
#include "store/probe.hpp"
#include "store/prune.hpp"
#include "store/reader.hpp"

namespace kernkeep::inline v1::command {
namespace {

using enum Finding::Status;
using Findings = std::vector<Finding>;

constexpr const char* move_the_cache = "set KERNKEEP_CACHE_DIR to a directory of your own";
constexpr const char* precompile =
    "or precompile elsewhere, and set KERNKEEP_PATH and KERNKEEP_NO_COMPILE=1";

Finding failed(const char* check, Finding::Status status, const Error& error, std::string advice) {
  return {check, status, error.summary(), std::move(advice), error.causes()};
}

/// Adds `good` or `bad`, whose detail is the check's, unless the check was never tried.
void report(Findings& findings, const store::Check& check, std::string good, Finding bad) {
  bad.detail = check.problem;
  if (check.passed) {
    findings.push_back({bad.check, ok, std::move(good)});
  } else if (!check.problem.empty()) {
    findings.push_back(std::move(bad));
  }
}

std::string file_system_text(const os::FileSystem& system) {
  if (!system.local) {
    return system.name + ", perhaps remote: entries are read with read() and never mapped";
  }
  return fmt::format("{}, local: entries are read with read(), or from {} up mapped", system.name,
                     os::format_size(store::mapping_threshold));
}

Finding contents(const Settings& settings) {
  const store::Survey found = store::survey(settings.cache_dir);
  const std::string held = entries_text(found.entries.size(), found.size());
  if (!found.faults.empty()) {
    return {"contents", warning, found.faults.front(), "make it readable, or remove it"};
  }
  const store::Pruning due = store::plan_pruning(found, store::Bounds::of(settings));
  if (!due.entries.empty()) {
    return {"contents", warning, held + ", which is over the bounds",
            "run `kernkeep prune`, or raise KERNKEEP_MAX_SIZE and KERNKEEP_MAX_FILES"};
  }
  std::vector<store::Eviction> wanted = store::read_evictions(settings.cache_dir);
  std::erase_if(wanted, [](const store::Eviction& each) {
    return !each.in_use || os::WallClock::now() - each.time > std::chrono::hours(24);
  });
  if (!wanted.empty()) {
    return {"contents", warning,
            fmt::format("{}; in the last day it evicted {} still in use", held,
                        counted(wanted.size(), "entry", "entries")),
            "raise " + wanted.back().setting()};
  }
  if (!due.leftovers.empty()) {
    return {"contents", warning, held + ", and files that a killed process left",
            "they do no harm, and `kernkeep prune` removes them"};
  }
  return {"contents", ok, held};
}

void examine_cache(const Settings& settings, Findings& findings) {
  if (settings.cache_dir.empty()) {
    findings.push_back(
        {"cache", warning, "none, so nothing that is compiled is kept", move_the_cache});
    return;
  }
  const store::Probe probe = store::probe(settings);
  report(findings, probe.reachable, settings.cache_dir + (probe.existed ? "" : " (made just now)"),
         {"cache", problem, "", move_the_cache});
  if (!probe.info) return;
  if (probe.file_system) {
    findings.push_back({"file system", ok, file_system_text(*probe.file_system)});
  }
  report(findings, probe.trusted,
         fmt::format("mode {:04o}, user {}, group {}{}", probe.info->permissions(),
                     probe.info->owner, probe.info->group, settings.shared ? ", shared" : ""),
         {"permissions", problem, "",
          fmt::format("entries are code, so it is not used: do as above, or {}", move_the_cache)});
  report(findings, probe.open_to_group, "the group can use the cache",
         {"sharing", warning, "", "until then the others compile for themselves"});
  report(findings, probe.writable, "a file was written, synced and read back",
         {"writing", problem, "",
          "free some space or quota; if it is meant to be read-only, put it in KERNKEEP_PATH"});
  report(findings, probe.exclusive_creation, "works, so each kernel is compiled once",
         {"exclusive creation", warning, "",
          "processes may each compile the same kernel; prefer another file system"});
  report(findings, probe.hard_links, "work, so the first writer wins",
         {"hard links", warning, "",
          "entries are published by renaming instead, which is safe; nothing need be done"});
  findings.push_back(contents(settings));
}

Finding examine_bundle(const std::string& path) {
  try {
    const BundleContents bundle = read_bundle(path);
    bundle.require_sound();
    const auto kernels = std::ranges::count_if(
        bundle.items, [](const Item& item) { return item.kernel.has_value(); });
    const auto usable = std::ranges::count_if(bundle.items, [](const Item& item) {
      return item.kernel && runs_on(item.kernel->target, host_target());
    });
    const std::string detail =
        fmt::format("{}: {} of its {} kernels can run here", path, usable, kernels);
    if (usable > 0 || kernels == 0) return {"path", ok, detail};
    return {"path", warning, detail, "build it for this machine's Target too"};
  } catch (const Error& error) {
    return failed("path", warning, error, "correct KERNKEEP_PATH, or build the bundle again");
  }
}

Finding examine_path(const std::string& path) {
  if (store::names_bundle(path)) return examine_bundle(path);
  if (::access(path.c_str(), R_OK) == 0) return {"path", ok, path};
  const std::string why = os::error_text(errno);
  return {"path", warning, fmt::format("{}: {}", path, why), "correct KERNKEEP_PATH"};
}

Finding examine_target(const Settings& settings) {
  const Target host = host_target();
  const Target target = settings.target.value_or(host);
  if (target == host) return {"target", ok, std::string(name_of(host))};
  const std::string detail =
      fmt::format("{}, where this machine has {}", name_of(target), name_of(host));
  if (runs_on(target, host)) return {"target", ok, detail};
  return {"target", problem, detail, "unset KERNKEEP_TARGET"};
}

Recipe trial_recipe() {
  return {.name = "doctor",
          .language = Language::c,
          .source = "int twice(int x) { return 2 * x; }",
          .entries = {"twice"}};
}

std::string toolchain_of_worker(const Settings& settings) {
  const Recipe recipe = trial_recipe();
  return jit::Compiler(settings)
      .compile(recipe.name, encode_identity(recipe, host_target()))
      .toolchain;
}

/// With no cache, so that none can answer for the compiler.
Finding try_compiling(Settings settings) {
  try {
    settings.cache_dir.clear();
    settings.path.clear();
    settings.remote.clear();
    settings.no_compile = false;
    const Runtime runtime(std::move(settings));
    const int answer = runtime.compile(trial_recipe()).function<int(int)>("twice")(21);
    if (answer != 42) throw Error(ErrorCode::internal, fmt::format("twice 21 came to {}", answer));
    return {"compile", ok,
            fmt::format("a kernel was compiled, loaded and run in {:.0f} ms",
                        1000 * runtime.statistics().compile_seconds)};
  } catch (const Error& error) {
    return failed("compile", problem, error,
                  "allow executable memfd files, or set TMPDIR to a mount without noexec");
  }
}

void examine_compiler(const Settings& settings, Findings& findings) {
  // A site that forbids compiling has no use for the worker.
  const Finding::Status if_it_fails = settings.no_compile ? warning : problem;
  findings.push_back(examine_target(settings));
  if (!jit::has_compiler()) {
    findings.push_back({"worker", ok, "none: this build runs kernels from bundles only"});
    return;
  }
  const bool can_run = findings.back().status == ok;
  try {
    const std::string worker = jit::find_worker(settings);
    const std::string_view expected = jit::toolchain_identity();
    const std::string found = toolchain_of_worker(settings);
    if (found != expected) {
      throw Error(
          ErrorCode::compile_failed,
          fmt::format("{} is {}, not {}, so nothing it compiles is kept", worker, found, expected));
    }
    findings.push_back({"worker", ok, fmt::format("{} ({})", worker, found)});
  } catch (const Error& error) {
    findings.push_back(failed(
        "worker", if_it_fails, error,
        fmt::format("check KERNKEEP_WORKER, install kernkeep again, and allow child processes; {}",
                    precompile)));
    return;
  }
  if (can_run) findings.push_back(try_compiling(settings));
}

}  // namespace

std::vector<Finding> diagnose(const std::function<Settings()>& read_settings) {
  Settings settings;
  try {
    settings = read_settings();
  } catch (const Error& error) {
    return {failed("settings", problem, error, "correct the variable, or unset it")};
  }
  Findings findings{
      {"settings", ok,
       settings.no_compile ? "valid; KERNKEEP_NO_COMPILE makes a miss an error" : "valid"}};
  examine_cache(settings, findings);
  for (const std::string& path : settings.path) findings.push_back(examine_path(path));
  std::ranges::move(examine_remotes(settings), std::back_inserter(findings));
  examine_compiler(settings, findings);
  return findings;
}

}  // namespace kernkeep::inline v1::command
