#include "command/cc/driver.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <filesystem>

#include "cachekey/spelling.hpp"
#include "cachekey/targets.hpp"
#include "command/cc/machine.hpp"
#include "command/cc/object_file.hpp"
#include "command/cc/unit.hpp"
#include "command/cli/failure.hpp"
#include "command/cli/file.hpp"
#include "jit/libraries.hpp"
#include "jit/options.hpp"
#include "jit/source_names.hpp"
#include "jit/toolchain.hpp"
#include "os/host.hpp"
#include "resolve/kernel_cache.hpp"

namespace kernkeep::inline v1::command::cc {
namespace {

namespace fs = std::filesystem;
using Goal = Invocation::Goal;

/// Tools choose their options by this. It is the release of GCC whose command line is followed.
constexpr std::string_view gcc_version = "12.0.0";

constexpr std::string_view usage = R"(Usage: {0} -shared [OPTION]... SOURCE -o FILE.so
       {0} -c [OPTION]... SOURCE -o FILE.o, and then {0} -shared FILE.o -o FILE.so

Builds a shared object from one C or C++ source, through kernkeep's cache. It takes GCC's
-I -isystem -D -U -L -l -Wl,-rpath -std -O -g -W -f -m -x and -M options, and names any that it
cannot obey. The KERNKEEP_* variables apply.
)";

std::string_view program_of(Language language) {
  return language == Language::c ? "kernkeep-cc" : "kernkeep-c++";
}

std::string answer(std::string_view question, Language language) {
  if (question == "--help") return fmt::format(usage, program_of(language));
  if (question == "-dumpmachine") {
    return fmt::format("{}\n", info_of(host_target()).architecture.triple);
  }
  if (question != "--version") return fmt::format("{}\n", gcc_version);
  // Devito leaves out -fopenmp unless this starts with "gcc".
  return fmt::format("gcc-compatible {} " KERNKEEP_VERSION " ({})\n", program_of(language),
                     jit::toolchain_identity());
}

void require_possible(const Invocation& invocation) {
  const std::vector<std::string>& inputs = invocation.inputs;
  if (inputs.empty()) throw UsageError("no input files");
  if (inputs.size() > 1) {
    throw UsageError(fmt::format("only one source or object is supported, not {} and {}",
                                 quote(inputs[0]), quote(inputs[1])));
  }
  if (invocation.goal == Goal::program) {
    throw UsageError("linking a program is not supported; pass -shared or -c");
  }
  if (invocation.goal != Goal::shared_object && !has_source(invocation)) {
    throw UsageError(quote(inputs.front()) + " is an object, and can only be linked");
  }
  if (std::error_code ignored; fs::equivalent(inputs.front(), invocation.output, ignored)) {
    throw UsageError(quote(invocation.output) + " is both the input and the output");
  }
}

void write(const std::string& path, std::string_view bytes, mode_t mode = 0666) {
  concerning(OutputFile::name(path), [&] {
    OutputFile file(path, mode);
    file.write(bytes);
    file.finish();
    file.commit();
  });
}

void write_text(const std::string& path, std::string_view text) {
  if (path.empty() || path == "-") {
    print(text);
  } else {
    write(path, text);
  }
}

/// The kernel's shared object, from a bundle, a cache or the compiler.
std::string fetch(const Unit& unit, const Settings& settings) {
  const resolve::Order order(unit.kernel.recipe, unit.kernel.target, settings.debug);
  const resolve::Order* const orders[] = {&order};
  resolve::Delivery delivery = std::move(resolve::KernelCache(settings).fetch(orders).front());
  const Error* const error = std::get_if<Error>(&delivery);
  if (!error) return std::get<std::string>(std::move(delivery));
  if (error->code() != ErrorCode::compile_failed) throw Error(*error);
  // Editors and build tools look for diagnostics at the start of a line.
  for (const std::string& line : error->causes()) {
    if (line.ends_with(" has no such entry")) continue;  // The miss that led to this compile.
    std::fputs((escaped_lines(unit.with_paths(line)) + '\n').c_str(), stderr);
  }
  throw Error(error->code(), error->summary());
}

std::string link(Unit unit, const Invocation& invocation, const Settings& settings) {
  Recipe& recipe = unit.kernel.recipe;
  for (const std::string& library : invocation.libraries) {
    // Leaving out such as -lm makes this the kernel that `-c` has compiled.
    const std::string option = "-l" + library;
    if (!jit::libraries_of({.options = {option}}).empty()) recipe.options.push_back(option);
  }
  // Python's own LDFLAGS name its folder, which need not be in every key.
  if (!jit::libraries_of(recipe).empty()) {
    for (const std::string& directory : invocation.run_path) {
      if (directory.empty()) continue;
      const bool is_whole = directory.starts_with('$');
      recipe.options.push_back("-Wl,-rpath," +
                               (is_whole ? directory : fs::absolute(directory).string()));
    }
  }
  std::string object = fetch(unit, settings);
  if (!unit.source_path.empty()) {
    jit::set_source_directory(object, fs::absolute(unit.source_path).parent_path());
  }

  std::vector<std::string> directories = invocation.library_directories;
  std::ranges::move(pieces_of(os::variable("LIBRARY_PATH"), ':'), std::back_inserter(directories));
  for (const std::string& directory : directories) {
    if (!directory.empty()) recipe.options.push_back("-L" + fs::absolute(directory).string());
  }
  return jit::bind_for_any_process(recipe, std::move(object));
}

void run(Language language, const Invocation& invocation) {
  require_possible(invocation);
  const Settings settings = Settings::from_environment();
  const std::string& input = invocation.inputs.front();
  if (!has_source(invocation)) {
    const std::string object = link({read_object_file(input)}, invocation, settings);
    write(invocation.output.empty() ? "a.out" : invocation.output, object, 0777);
    return;
  }

  const Target native = settings.target.value_or(host_target());
  const Unit unit =
      read_unit(invocation, language, choose_target(invocation.machine_options, native));
  const MakeRule& rule = invocation.rule;
  const std::string usual_object = fs::path(input).filename().replace_extension(".o");
  if (invocation.goal == Goal::make_rule) {
    write_text(rule.file.empty() ? invocation.output : rule.file,
               unit.make_rule(rule, usual_object));
    return;
  }

  std::string output = invocation.output;
  if (output.empty()) output = invocation.goal == Goal::object ? usual_object : "a.out";
  if (invocation.goal == Goal::object) {
    fetch(unit, settings);  // So that a mistake in the source is reported now.
    write(output, encode_object_file(unit.kernel));
  } else {
    write(output, link(unit, invocation, settings), 0777);
  }
  if (rule.wanted) {
    write_text(rule.file.empty() ? fs::path(output).replace_extension(".d").string() : rule.file,
               unit.make_rule(rule, output));
  }
}

}  // namespace

std::optional<Language> compiler_named(std::string_view program) {
  if (program.ends_with("++")) return Language::cxx;
  if (program.ends_with("cc") || program.ends_with("clang")) return Language::c;
  return std::nullopt;
}

int run_compiler(Language language, std::span<const std::string> words) {
  const std::string prefix = fmt::format("{}: error: ", program_of(language));
  const bool succeeded = report_failure(prefix, [&] {
                           const Invocation invocation = parse_invocation(words);
                           if (invocation.question.empty()) {
                             run(language, invocation);
                           } else {
                             print(answer(invocation.question, language));
                           }
                         }) == 0;
  return succeeded ? 0 : 1;
}

}  // namespace kernkeep::inline v1::command::cc
