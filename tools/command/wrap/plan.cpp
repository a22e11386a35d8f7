#include "command/wrap/plan.hpp"

#include <algorithm>

#include "command/wrap/files.hpp"

namespace kernkeep::inline v1::command::wrap {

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

void require_plain_source(const Words& command, const std::string& source) {
  if (std::ranges::count(command, source) != 1) {
    throw Uncacheable("a source is not named exactly once", source);
  }
  const bool is_stream = is_one_of(source, {"/dev/stdin", "/dev/fd/*", "/proc/*"});
  if (source != "-" && (is_stream || !is_regular_file(source))) {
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
    } else if (word != input &&
               !is_one_of(word, {"-I*", "-MP", "-sys-header-deps", "-fdebug-compilation-dir=*",
                                 "-fcoverage-compilation-dir=*"})) {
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
