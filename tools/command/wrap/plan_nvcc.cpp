// Plans for nvcc. Its own -E shows only the pass for one device, so we run each pass of --dryrun.

#include <algorithm>
#include <iterator>
#include <map>

#include "cachekey/spelling.hpp"
#include "command/wrap/child.hpp"
#include "command/wrap/dry_run.hpp"
#include "command/wrap/files.hpp"
#include "command/wrap/plan.hpp"

namespace kernkeep::inline v1::command::wrap {
namespace {

constexpr std::string_view temporary_mark = "tmpxft_";

bool is_temporary(std::string_view word) { return word.find(temporary_mark) != std::string::npos; }

/// What nvcc prints for --dryrun: assignments, and commands for the shell.
struct Script {
  std::map<std::string, std::string> variables;
  Words commands;
  Words warnings;

  explicit Script(Words command) {
    command.insert(command.begin() + 1, "--dryrun");
    const Finished driver = run_child(command);
    if (driver.status != 0) throw Uncacheable("the compiler refuses the command, or --dryrun");
    for (const std::string& line : pieces_of(driver.errors, '\n')) {
      if (!line.starts_with("#$ ")) {
        warnings.push_back(line + '\n');
      } else if (const std::size_t end = line.find_first_of("= ", 3);
                 end != std::string::npos && line[end] == '=') {
        variables[line.substr(3, end - 3)] = line.substr(end + 1);
      } else if (!is_one_of(line, {"#$ rm *", "#$ -- *"})) {
        commands.push_back(line.substr(3));
      }
    }
  }

  /// Whether the command is a pass of the preprocessor.
  static bool is_pass(const std::string& command) { return has(split_words(command), {"-E"}); }

  /// The words of a command, with the path of its program first.
  Words job_of(const std::string& command) {
    Words job = split_words(command);
    std::string& program = job.front();
    if (const std::size_t slash = program.find('/'); program.starts_with('$')) {
      program.replace(0, slash, variables[program.substr(1, slash - 1)]);
    } else if (const std::string own = variables["_HERE_"] + '/' + program;
               slash == std::string::npos && is_regular_file(own)) {
      program = own;
    }
    return job;
  }
};

/// Keeps of each temporary file's name only the option that is joined to it.
Words without_temporaries(Words job) {
  for (std::string& word : job) {
    if (is_temporary(word)) word.resize(word.rfind('=', word.find(temporary_mark)) + 1);
  }
  std::erase(job, "");
  return job;
}

/// What the host's compiler would run, which names its programs and spells out -march=native.
std::vector<Words> jobs_of_host(Words job) {
  std::ranges::replace_if(job, is_temporary, "/dev/null");
  std::vector<Words> jobs;
  std::string input = "/dev/null";
  for (const Words& inner : DryRun::of(job).jobs) {
    jobs.push_back(without_places(inner, input));
    input = value_of(inner, {"-o"}).value_or("");
  }
  return jobs;
}

/// Nothing if `command` asks for no dependency file.
std::optional<Words> dependency_command(const Words& command, const std::string& output) {
  const bool is_whole = has(command, {"-MD", "--generate-dependencies-with-compile"});
  if (!is_whole && !has(command, {"-MMD", "--generate-nonsystem-dependencies-with-compile"})) {
    return std::nullopt;
  }
  Words words = command;
  if (has(words, {"-dc", "--device-c"})) words.emplace_back("-rdc=true");
  std::erase_if(words, [](const std::string& word) {
    return is_one_of(word, {"-MD", "-MMD", "--generate-dependencies-with-compile",
                            "--generate-nonsystem-dependencies-with-compile", "-c", "--compile",
                            "-dc", "--device-c", "-dw", "--device-w", "-cubin", "--cubin", "-ptx",
                            "--ptx", "-fatbin", "--fatbin"});
  });
  words.emplace_back(is_whole ? "-M" : "-MM");
  if (!has(words, {"-MF*", "--dependency-output*"})) {
    words.insert(words.end(), {"-MF", output.substr(0, output.rfind('.')) + ".d"});
  }
  if (!has(words, {"-MT*", "--dependency-target-name*"}))
    words.insert(words.end(), {"-MT", output});
  return words;
}

/// Of a command that makes one file from one source.
Unit unit_of(const Words& command, Script script) {
  // The passes come in another order when dependencies are wanted.
  Words passes;
  Words others;
  std::ranges::partition_copy(script.commands, std::back_inserter(passes),
                              std::back_inserter(others), Script::is_pass);
  std::ranges::sort(passes);
  passes.insert(passes.end(), others.begin(), others.end());
  script.commands = std::move(passes);
  Unit unit;
  for (const std::string& line : script.commands) {
    const Words job = script.job_of(line);
    require_cacheable_options(job);
    if (Script::is_pass(line)) {
      const std::string& source = job.size() > 3 ? job[job.size() - 3] : line;
      if (!unit.source.empty() && source != unit.source) {
        throw Uncacheable("nvcc is given several sources");
      }
      if (!is_temporary(job.back())) throw Uncacheable("it makes no object");
      unit.source = source;
      unit.preprocessors.push_back({"/bin/sh", "-c", line.substr(0, line.rfind(" -o "))});
    }
    if (has(job, {"-c"}) && has(job, {"-x"})) {
      std::ranges::move(jobs_of_host(job), std::back_inserter(unit.jobs));
    } else {
      unit.jobs.push_back(without_temporaries(without_places(job, unit.source)));
    }
    unit.output = value_of(job, {"-o"}).value_or("");
    for (const std::string& word : job) {
      if (word.starts_with("--create=")) unit.output = word.substr(word.find('=') + 1);
    }
  }
  if (unit.source.empty()) throw Uncacheable("nvcc is given no CUDA source");
  if (unit.output.empty() || is_temporary(unit.output)) throw Uncacheable("it makes no object");
  require_plain_source(command, unit.source);
  std::erase_if(unit.jobs.back(), [](const auto& word) { return word.starts_with("--create="); });
  unit.jobs.push_back({script.variables["NVVMIR_LIBRARY_DIR"] + "/libdevice.10.bc"});

  unit.compile = without_output(command, unit.output);
  unit.dependency_command = dependency_command(unit.compile, unit.output);
  unit.has_dependency_file = unit.dependency_command.has_value();
  return unit;
}

}  // namespace

Plan plan_of_nvcc(const Words& command) {
  Script whole(command);
  Plan plan{.warnings = whole.warnings};
  if (std::ranges::none_of(whole.commands, Script::is_pass)) return plan;
  require_cacheable_options(command);
  plan.links = std::ranges::any_of(whole.commands, [&](const std::string& line) {
    return file_name(whole.job_of(line).front()) == "nvlink";
  });
  if (!plan.links) {
    plan.units = {unit_of(command, std::move(whole))};
    return plan;
  }

  // nvcc's -x holds for every input, and so would for the object.
  if (!has(command, {"-shared", "--shared"}) ||
      has(command, {"-x*", "--x*", "-M*", "--generate-dep*", "--generate-nonsystem-dep*", "-run",
                    "--run", "-dlink", "--device-link"})) {
    throw Uncacheable("nvcc links in a way that we cannot repeat");
  }
  const Words link = whole.job_of(whole.commands.back());
  const Words plain = without_output(command, value_of(link, {"-o"}).value_or("a.out"));
  const Words compile = joined(without_inputs(plain, inputs_of_link(plain, link, {})), {"-c"});
  plan.units = {unit_of(compile, Script(compile))};
  plan.units.front().output.clear();
  return plan;
}

}  // namespace kernkeep::inline v1::command::wrap
