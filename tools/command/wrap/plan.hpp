#pragma once

#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "command/wrap/words.hpp"

// What a command would do, as its compiler says when asked for a dry run. Every step that we then
// take is the user's own command with a few words changed, so that the compiler, and any script
// in front of it, still decides what the options mean.
namespace kernkeep::inline v1::command::wrap {

/// The command must run as it is. `what()` is a fixed phrase, by which statistics are grouped.
class Uncacheable : public std::runtime_error {
 public:
  explicit Uncacheable(const char* reason, std::string what_of = {})
      : std::runtime_error(reason), detail(std::move(what_of)) {}

  std::string detail;
};

/// One source, to be made into one object.
struct Unit {
  std::string source;
  /// Where the object goes. Empty if it is only linked.
  std::string output;
  /// The programs that do it, and their options, less those that only name files and folders.
  std::vector<Words> jobs;
  /// Each prints the source as one pass of the compiler sees it.
  std::vector<Words> preprocessors;
  /// Writes the dependency file, where no preprocessor does.
  std::optional<Words> dependency_command;
  /// Compiles it, given "-o FILE", and "-MF FILE" if it `has_dependency_file`.
  Words compile;
  bool has_dependency_file = false;
  /// Makes diagnostics look as they would on a terminal.
  Words colour_options;
};

struct Plan {
  /// None if the command compiles nothing, such as `--version` or a link of objects.
  std::vector<Unit> units;
  bool links = false;
  /// Goes before each object that takes a source's place in the link.
  Words before_object;
  /// The driver's own warnings about the command line, each a whole line.
  Words warnings;
};

/// These throw Uncacheable.
Plan plan_of_gcc_or_clang(const Words& command);
Plan plan_of_nvcc(const Words& command);

/// Throws Uncacheable if a word makes the compiler read or write more than we know of.
void require_cacheable_options(const Words& words);

/// Throws Uncacheable if a word names a pipe, which the first of our steps would empty.
void require_no_stream(const Words& command);

/// Throws Uncacheable unless `source` is one word of the command, and can be read twice.
void require_plain_source(const Words& command, const std::string& source);

/// `command` less its option "-o `output`".
Words without_output(const Words& command, const std::string& output);

/// `job` less what only says where its input, output, headers and dependency file are.
Words without_places(const Words& job, const std::string& input);

/// `command` with each of `inputs` made harmless. They are not removed, since one might be the
/// value of an option for the linker, which would then take the next word.
Words without_inputs(Words command, const Words& inputs);

/// The words of `command` that are files for the job `link` alone.
Words inputs_of_link(const Words& command, const Words& link, const std::vector<Words>& others);

}  // namespace kernkeep::inline v1::command::wrap
