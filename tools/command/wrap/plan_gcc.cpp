// Plans for GCC, for Clang, and for whatever passes its arguments on to one of them, such as mpicc.

#include <algorithm>
#include <span>

#include "command/wrap/dry_run.hpp"
#include "command/wrap/files.hpp"
#include "command/wrap/plan.hpp"
#include "os/host.hpp"

namespace kernkeep::inline v1::command::wrap {
namespace {

bool is_clang(const Words& job) { return job.size() > 1 && job[1] == "-cc1"; }

bool is_front_end(const Words& job) {
  return is_clang(job) || is_one_of(file_name(job.front()), {"cc1", "cc1plus"});
}

bool is_assembler(const Words& job) {
  const std::string_view name = file_name(job.front());
  return name == "as" || name.ends_with("-as");
}

bool is_linker(const Words& job) {
  const std::string_view name = file_name(job.front());
  return is_one_of(name, {"collect2", "ld", "ld.*", "mold"}) || name.ends_with("-ld") ||
         name.find("-ld.") != std::string_view::npos ||
         (job.size() > 1 && is_one_of(job[1], {"--ld", "-flavor"}));
}

/// GCC does not mark the source. It is the word of the command that is no option or option's value.
std::string source_of(const Words& front_end, const Words& command) {
  if (is_clang(front_end)) return front_end.back();
  Words sources;
  const Words words = without_places(front_end, {});
  for (std::size_t i = 1; i < words.size(); ++i) {
    const std::string& word = words[i];
    if (!is_one_of(words[i - 1], {"-D", "-U", "-imacros", "-aux-info"}) &&
        (word == "-" || (!word.starts_with('-') && is_regular_file(word))) &&
        std::ranges::count(command, word) > 0) {
      sources.push_back(word);
    }
  }
  if (sources.size() != 1) throw Uncacheable("a source is not named exactly once");
  return sources.front();
}

/// The jobs that make one object: a front end, and an assembler unless that is built in.
std::span<const Words> take_compile(std::span<const Words>& jobs) {
  const Words& first = jobs.front();
  if (!is_front_end(first)) {
    throw Uncacheable("it compiles something other than C or C++", first.front());
  }
  const bool is_c = is_clang(first) ? is_one_of(value_of(first, {"-x"}).value_or(""), {"c", "c++"})
                                    : !has(first, {"-lang-asm", "--output-pch*"});
  if (!is_c) throw Uncacheable("it compiles something other than C or C++", first.back());
  const std::size_t count = jobs.size() > 1 && is_assembler(jobs[1]) ? 2 : 1;
  if (has(first, {"-E", "-fsyntax-only"}) ||
      (count == 1 && !has(first, {"-emit-obj", "-emit-llvm-bc"}))) {
    throw Uncacheable("it makes no object");
  }
  const std::span<const Words> taken = jobs.first(count);
  jobs = jobs.subspan(count);
  return taken;
}

/// Has `-E` write the dependency file that the front end would, since both names default to `-o`.
Words dependency_options(const Words& front_end, const Words& command) {
  const auto file = value_of(front_end, {"-MD", "-MMD", "-MF", "-dependency-file"});
  if (!file) return {};
  if (is_one_of(*file, {"-", "/dev/stdout", "/dev/stderr"})) {
    throw Uncacheable("it prints its dependencies");
  }
  Words options{"-MF", *file};
  const bool has_targets = std::ranges::any_of(command, [](const std::string& word) {
    return is_one_of(word, {"-MT*", "-MQ*"}) ||
           (word.starts_with("-Wp,") && word.find(",-MT") != std::string::npos);
  });
  for (const char* option : {"-MT", "-MQ"}) {
    const auto target = value_of(front_end, {option});
    if (target && !has_targets) options.insert(options.end(), {option, *target});
  }
  return options;
}

/// `command` names no output, and no other input than `source`.
Unit unit_of(std::span<const Words> jobs, const std::string& source, Words command) {
  const Words& front_end = jobs.front();
  Unit unit{.source = source};
  std::string input = source;
  for (const Words& job : jobs) {
    require_cacheable_options(job);
    unit.jobs.push_back(without_places(job, input));
    input = value_of(job, {"-o"}).value_or("");
  }
  if (!has(command, {"-fdiagnostics-color*", "-fno-diagnostics-color", "-fno-color-diagnostics",
                     "-fdiagnostics-plain-output"})) {
    unit.colour_options = {"-fdiagnostics-color=always"};
  }
  // Each step leaves some options unused. The dry run has told of those that the whole would.
  if (is_clang(front_end)) command.emplace_back("-Qunused-arguments");
  const Words dependencies = dependency_options(front_end, command);
  unit.has_dependency_file = !dependencies.empty();
  unit.compile = joined(command, {"-c"});
  // Clang prints a #pragma with its macros unexpanded, so we must see which are defined.
  command.emplace_back(is_clang(front_end) ? "-dD" : "-fpch-preprocess");
  unit.preprocessors = {joined(joined(std::move(command), dependencies), {"-E", "-o", "-"})};
  return unit;
}

}  // namespace

Plan plan_of_gcc_or_clang(const Words& command) {
  const DryRun dry_run = DryRun::of(command);
  std::span<const Words> jobs = dry_run.jobs;
  Plan plan{.warnings = dry_run.warnings};
  if (jobs.empty() || is_linker(jobs.front())) return plan;
  require_cacheable_options(command);
  for (const char* name : {"DEPENDENCIES_OUTPUT", "SUNPRO_DEPENDENCIES"}) {
    if (!os::variable(name).empty()) throw Uncacheable("a variable asks for dependencies", name);
  }

  plan.links = is_linker(jobs.back());
  const Words plain = without_output(command, value_of(jobs.back(), {"-o"}).value_or("a.out"));
  Words inputs;
  if (plan.links) {
    jobs = jobs.first(jobs.size() - 1);
    inputs = inputs_of_link(plain, dry_run.jobs.back(), {jobs.begin(), jobs.end()});
  }

  std::vector<std::span<const Words>> compiles;
  Words sources;
  while (!jobs.empty()) {
    compiles.push_back(take_compile(jobs));
    sources.push_back(source_of(compiles.back().front(), plain));
    require_plain_source(command, sources.back());
  }
  for (std::size_t i = 0; i < sources.size(); ++i) {
    Words others = joined(inputs, sources);
    std::erase(others, sources[i]);
    Unit unit = unit_of(compiles[i], sources[i], without_inputs(plain, others));
    if (!plan.links) unit.output = value_of(compiles[i].back(), {"-o"}).value_or("-");
    if (unit.output == "-") throw Uncacheable("it prints its object");
    plan.units.push_back(std::move(unit));
  }
  // Only where it is needed, since g++ leaves out the C++ library if every input follows a -x.
  if (has(command, {"-x*", "--language*"})) plan.before_object = {"-x", "none"};
  if (is_clang(dry_run.jobs.front())) plan.before_object.emplace_back("-Qunused-arguments");
  return plan;
}

}  // namespace kernkeep::inline v1::command::wrap
