#include "command/wrap/plan.hpp"

#include <algorithm>
#include <filesystem>

#include "cachekey/spelling.hpp"
#include "command/wrap/files.hpp"

namespace kernkeep::inline v1::command::wrap {
namespace {

/// Clang's driver tells its front end where it runs, unless the user names another place.
bool names_working_directory(const std::string& word) {
  std::error_code ignored;
  return is_one_of(word, {"-fdebug-compilation-dir=/*", "-fcoverage-compilation-dir=/*"}) &&
         std::filesystem::equivalent(word.substr(word.find('=') + 1), ".", ignored);
}

}  // namespace

void require_cacheable_options(const Words& words) {
  for (const std::string& word : words) {
    if (is_one_of(word, {"-fprofile-*", "-fauto-profile*", "-fbranch-probabilities", "-fplugin*",
                         "-fpass-plugin*", "-load", "-fmodule*", "-fprebuilt-module*",
                         "-include-pch", "-ivfsoverlay", "-optf*", "--options-file*", "@*"})) {
      throw Uncacheable("an option makes the compiler read files that we cannot list", word);
    }
    if (is_one_of(word, {"-ftest-coverage", "-coverage*", "--coverage", "-gsplit-dwarf*", "-MJ*",
                         "-save-*", "--save-*", "-keep*", "--keep*", "-fdump-*", "-fstack-usage",
                         "-fcallgraph-info*", "-fsave-optimization-record*", "-ftime-trace*",
                         "-gen-cdb-fragment-path", "-serialize-diagnostic*"})) {
      throw Uncacheable("an option makes the compiler write further files", word);
    }
    if (is_one_of(word, {"-v", "--verbose", "-H", "-Q", "-time*", "--time*", "-ftime-report*",
                         "-fmem-report*", "-record-command-line", "-fproc-stat-report*",
                         "-Wmissing-include-dirs"})) {
      throw Uncacheable("an option makes the compiler report on this run", word);
    }
    if (is_one_of(word, {"-P", "-dM", "-fdirectives-only", "-frewrite-includes",
                         "-fuse-line-directives", "-fminimize-whitespace", "-fpreprocessed"})) {
      throw Uncacheable("an option changes what the preprocessor prints", word);
    }
    if (word.find('\n') != std::string::npos) throw Uncacheable("a word has a line break", word);
  }
}

void require_no_stream(const Words& command) {
  for (const std::string& word : command) {
    for (const std::string& part : pieces_of(word, ',')) {
      const std::string_view path = std::string_view(part).substr(part.find_last_of("@=") + 1);
      const std::size_t start = path.starts_with('-') ? path.find('/') : 0;
      if (start != std::string_view::npos && is_stream(std::string(path.substr(start)))) {
        throw Uncacheable("it reads a pipe", word);
      }
    }
  }
}

void require_plain_source(const Words& command, const std::string& source) {
  if (std::ranges::count(command, source) != 1) {
    throw Uncacheable("a source is not named exactly once", source);
  }
  if (source != "-" && !is_regular_file(source)) {
    throw Uncacheable("a source is not a regular file", source);
  }
}

Words without_output(const Words& command, const std::string& output) {
  Words words;
  for (const std::string& word : command) {
    if (word == output && !words.empty() &&
        is_one_of(words.back(), {"-o", "--output", "--output-file"})) {
      words.pop_back();
    } else if (!word.ends_with(output) ||
               !is_one_of(std::string_view(word).substr(0, word.size() - output.size()),
                          {"-o", "-o=", "--output=", "--output-file="})) {
      words.push_back(word);
    }
  }
  return words;
}

Words without_places(const Words& job, const std::string& input) {
  Words words;
  for (std::size_t i = 0; i < job.size(); ++i) {
    const std::string& word = job[i];
    const bool names_output = is_one_of(
        word, {"-o", "-dumpdir", "-dumpbase", "-dumpbase-ext", "-auxbase", "-auxbase-strip",
               "-main-file-name", "-dwarf-debug-flags", "--orig_src_file_name",
               "--orig_src_path_name", "-MD", "-MMD", "-MF", "-MT", "-MQ", "-dependency-file"});
    // Which headers these lead to shows in the preprocessor's output.
    const bool finds_headers =
        is_one_of(word, {"-I", "-isystem", "-iquote", "-idirafter", "-iprefix", "-isysroot",
                         "-include", "-resource-dir", "-internal-isystem",
                         "-internal-externc-isystem", "-c-isystem", "-cxx-isystem"});
    if (names_output || finds_headers) {
      ++i;
    } else if (word != input && !is_one_of(word, {"-I*", "-MP", "-sys-header-deps"}) &&
               !names_working_directory(word)) {
      words.push_back(word);
    }
  }
  return words;
}

Words without_inputs(Words command, const Words& inputs) {
  for (const std::string& input : inputs) {
    std::replace(command.begin() + 1, command.end(), input, std::string("-L."));
  }
  return command;
}

Words inputs_of_link(const Words& command, const Words& link, const std::vector<Words>& others) {
  Words inputs;
  for (const std::string& word : command) {
    const auto has_word = [&](const Words& job) { return std::ranges::count(job, word) > 0; };
    if (!word.starts_with('-') && has_word(link) && std::ranges::none_of(others, has_word) &&
        is_regular_file(word)) {
      inputs.push_back(word);
    }
  }
  return inputs;
}

}  // namespace kernkeep::inline v1::command::wrap
