#include "command/wrap/wrapper.hpp"

#include <fmt/core.h>
#include <sys/wait.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "cachekey/spelling.hpp"
#include "cachekey/targets.hpp"
#include "command/cli/failure.hpp"
#include "command/cli/file.hpp"
#include "command/wrap/cached_compile.hpp"
#include "command/wrap/child.hpp"
#include "command/wrap/files.hpp"
#include "jit/compiler.hpp"
#include "os/directory.hpp"
#include "os/host.hpp"
#include "os/log.hpp"

namespace kernkeep::inline v1::command::wrap {
namespace {

constexpr std::string_view usage = R"(Usage: kernkeep-wrap COMPILER [ARGUMENT]...

Runs gcc, clang, nvcc or a program in front of one, such as mpicc, and compiles each source only
once among all who share kernkeep's cache. A link to kernkeep-wrap that is named as the compiler,
and comes before it on PATH, does the same. The KERNKEEP_* variables apply: KERNKEEP_LOG=stderr
tells of each hit, and of why a command is not cached.
)";

constexpr int failed = W_EXITCODE(1, 0);

bool is_native_option(std::string_view word) {
  return is_one_of(word, {"-march=native", "-mcpu=native"});
}

/// The user's command, with the path of the real compiler first.
Words command_of(Role role, Words arguments, const Settings& settings) {
  if (role == Role::built_in_c || role == Role::built_in_cxx) {
    arguments.front() = role == Role::built_in_c ? "--cc" : "--c++";
    return joined({jit::find_worker(settings)}, arguments);
  }
  if (role == Role::wrapper) arguments.erase(arguments.begin());
  const std::optional<std::string> compiler =
      find_compiler(arguments.front(), pieces_of(os::variable(nested_variable), ':'));
  if (!compiler) {
    os::notify(fmt::format("there is no {} on PATH to wrap", shown(file_name(arguments.front()))));
    end_like(W_EXITCODE(127, 0));
  }
  arguments.front() = *compiler;
  return arguments;
}

/// KERNKEEP_TARGET stands for this machine, so that one trial run can serve several kinds of node.
Words for_target(Words command, const Settings& settings) {
  if (!settings.target || std::ranges::none_of(command, is_native_option)) return command;
  const std::string_view name =
      settings.target == Target::aarch64 ? "armv8-a" : name_of(*settings.target);
  std::ranges::replace_if(command, is_native_option, fmt::format("-march={}", name));
  std::ranges::replace(command, std::string("-mtune=native"), std::string("-mtune=generic"));
  return command;
}

Machine machine_of(const Words& command, const Settings& settings) {
  const Target level = settings.target.value_or(host_target());
  if (std::ranges::any_of(command, is_native_option)) return {level, true};
  return {runs_on(Target::x86_64, level) ? Target::x86_64 : level};
}

/// A mistake in them must not stop a build.
std::optional<Settings> read_settings() {
  try {
    return Settings::from_environment();
  } catch (const Error& error) {
    os::notify(fmt::format("compiling with no cache: {}", error.what()));
    return std::nullopt;
  }
}

void write_errors(std::string_view text) {
  os::best_effort([&] { os::write_all(STDERR_FILENO, "standard error", text); });
}

/// Each step's driver repeats some of the warnings that the whole command gives once.
std::string without_lines(std::string text, const Words& lines) {
  for (const std::string& line : lines) {
    if (const std::size_t at = text.find(line); at != std::string::npos)
      text.erase(at, line.size());
  }
  return text;
}

/// Gives the linker's status.
int link(const Words& command, const Plan& plan, const std::vector<Result>& results,
         std::string diagnostics) {
  const ScratchFolder folder;
  Words words = command;
  for (std::size_t i = 0; i < results.size(); ++i) {
    const std::string& source = plan.units[i].source;
    const std::string object =
        fmt::format("{}/{}-{}.o", folder.path(), i, std::filesystem::path(source).stem().native());
    replace_file(object, results[i].object);
    const Words in_its_place = joined(plan.before_object, {object});
    words.insert(words.erase(std::ranges::find(words, source)), in_its_place.begin(),
                 in_its_place.end());
  }
  const Finished linker = run_child(words);
  write_errors(diagnostics += without_lines(linker.errors, plan.warnings));
  print(linker.output);
  return linker.status;
}

/// Gives a status as from `waitpid`, or nothing if there is nothing to compile.
std::optional<int> build(const Words& command, const Machine& machine, const Settings& settings,
                         const Store& store) {
  const bool is_nvcc = file_name(command.front()).starts_with("nvcc");
  const Plan plan = is_nvcc ? plan_of_nvcc(command) : plan_of_gcc_or_clang(command);
  if (plan.units.empty()) return std::nullopt;

  // Nothing is printed until all have compiled, since after a failure the command runs again.
  std::string diagnostics;
  for (const std::string& warning : plan.warnings) diagnostics += warning;
  std::vector<Result> results;
  for (const Unit& unit : plan.units) {
    results.push_back(CachedCompile(command, unit, machine, settings).get(store));
    diagnostics += without_lines(results.back().diagnostics, plan.warnings);
  }
  if (plan.links) return link(command, plan, results, std::move(diagnostics));
  for (std::size_t i = 0; i < results.size(); ++i) {
    replace_file(plan.units[i].output, results[i].object);
  }
  write_errors(diagnostics);
  return 0;
}

/// Nothing if the command must run as it is.
std::optional<int> try_build(const Words& command, std::string_view name, Settings settings) {
  if (has(command, {"-###", "--dryrun", "-dryrun", "--version", "--help*", "-dump*"})) return {};
  defer_signals();
  settings.interrupted = is_interrupted;
  const Store store(settings);
  const auto note = [&](std::string_view reason, std::string_view detail) {
    store.note_uncached(compiler_namespace, name, reason, detail);
  };
  try {
    require_no_stream(command);
    const Words words = with_response_files(command);
    require_no_stream(words);
    return build(for_target(words, settings), machine_of(words, settings), settings, store);
  } catch (const Uncacheable& why) {
    note(why.what(), why.detail);
  } catch (const CompilerFailed&) {  // NOLINT(bugprone-empty-catch): the compiler will say why.
  } catch (const Error& error) {
    if (error.code() == ErrorCode::not_cached) throw;
    if (!is_interrupted()) note("a step of the wrapper failed", error.what());
  } catch (const std::exception& error) {
    note("a step of the wrapper failed", error.what());
  }
  return std::nullopt;
}

}  // namespace

void run_wrapper(Role role, Words arguments) {
  if (role == Role::wrapper && (arguments.size() < 2 || arguments[1].starts_with('-'))) {
    const bool is_asked = arguments.size() > 1 && is_one_of(arguments[1], {"-h", "--help"});
    std::fputs(std::string(usage).c_str(), is_asked ? stdout : stderr);
    end_like(W_EXITCODE(is_asked ? 0 : 2, 0));
  }
  int status = failed;
  report_failure([&] {
    const std::string name(file_name(arguments[role == Role::wrapper ? 1 : 0]));
    const std::string started = os::variable(nested_variable);
    const std::optional<Settings> settings = read_settings();
    const Words command = command_of(role, std::move(arguments), settings.value_or(Settings{}));
    // NOLINTNEXTLINE(concurrency-mt-unsafe): there is no other thread yet.
    ::setenv(nested_variable, (command.front() + ':' + started).c_str(), 1);
    if (!settings || !started.empty()) become(command);
    const std::optional<int> built = try_build(command, name, *settings);
    if (!built) become(for_target(command, *settings));
    status = *built;
  });
  end_like(status);
}

}  // namespace kernkeep::inline v1::command::wrap
