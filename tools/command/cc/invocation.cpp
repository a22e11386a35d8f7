#include "command/cc/invocation.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <filesystem>
#include <initializer_list>

#include "cachekey/spelling.hpp"
#include "command/cli/failure.hpp"
#include "jit/options.hpp"

namespace kernkeep::inline v1::command::cc {
namespace {

using Goal = Invocation::Goal;

/// A pattern that ends in '*' stands for every word that starts so.
bool is_one_of(std::string_view word, std::initializer_list<std::string_view> patterns) {
  return std::ranges::any_of(patterns, [&](std::string_view pattern) {
    return pattern.ends_with('*') ? word.starts_with(pattern.substr(0, pattern.size() - 1))
                                  : word == pattern;
  });
}

[[noreturn]] void refuse(std::string_view what, std::string_view word, std::string_view why = {}) {
  throw UsageError(
      fmt::format("{} {} is not supported{}{}", what, quote(word), why.empty() ? "" : ": ", why));
}

/// The words that are still to be read.
class Words {
 public:
  explicit Words(std::span<const std::string> words) : rest_(words.begin(), words.end()) {}

  bool done() const noexcept { return rest_.empty(); }

  std::string take() {
    std::string word = std::move(rest_.front());
    rest_.pop_front();
    return word;
  }

  void put_back(const std::vector<std::string>& words) {
    rest_.insert(rest_.begin(), words.begin(), words.end());
  }

  /// If the next word is the option `name`, takes it with its value, which is either the word
  /// after it or is joined to it by `joint`.
  std::optional<std::string> take_value(std::string_view name, std::string_view joint = {}) {
    if (rest_.front() == name) {
      take();
      if (done()) throw UsageError(fmt::format("{} needs a value", quote(name)));
      return take();
    }
    if (!rest_.front().starts_with(std::string(name).append(joint))) return std::nullopt;
    return take().substr(name.size() + joint.size());
  }

 private:
  std::deque<std::string> rest_;
};

class Parser {
 public:
  explicit Parser(std::span<const std::string> words) : words_(words) {}

  Invocation run() && {
    while (!words_.done()) {
      if (!read_option_with_value()) read_word(words_.take());
    }
    for (Words words(linker_words_); !words.done();) read_linker_option(words);
    return std::move(result_);
  }

 private:
  bool read_option_with_value() {
    const auto collect = [&](std::string_view name, std::vector<std::string>& values) {
      const auto value = words_.take_value(name);
      if (value) values.push_back(*value);
      return value.has_value();
    };
    if (const auto path = words_.take_value("-o")) {
      result_.output = *path;
    } else if (const auto definition = words_.take_value("-D")) {
      define(*definition);
    } else if (const auto name = words_.take_value("-U")) {
      result_.defines.erase(*name);
      result_.options.push_back("-U" + *name);
    } else if (const auto language = words_.take_value("-x")) {
      choose_language(*language);
    } else if (const auto file = words_.take_value("-MF")) {
      result_.rule.file = *file;
    } else {
      return collect("-I", result_.include_directories) ||
             collect("-isystem", result_.system_include_directories) ||
             collect("-L", result_.library_directories) || collect("-l", result_.libraries) ||
             collect("-MT", result_.rule.targets) || collect("-Xlinker", linker_words_);
    }
    return true;
  }

  void define(const std::string& definition) {
    const std::size_t equals = definition.find('=');
    const std::string name = definition.substr(0, equals);
    std::erase(result_.options, "-U" + name);
    result_.defines[name] = equals == std::string::npos ? "1" : definition.substr(equals + 1);
  }

  void choose_language(const std::string& name) {
    if (!is_one_of(name, {"c", "c++", "none"})) refuse("the language", name);
    if (!result_.inputs.empty()) return;
    result_.language.reset();
    if (name != "none") result_.language = name == "c" ? Language::c : Language::cxx;
  }

  void read_word(const std::string& word) {
    if (word.empty()) return;  // Devito makes these of two blanks in CFLAGS.
    if (word == "-" || !word.starts_with('-')) {
      add_input(word);
    } else if (is_one_of(word, {"--version", "--help", "-dumpversion", "-dumpfullversion",
                                "-dumpmachine"})) {
      result_.question = word;
    } else if (word == "-c" || word == "-shared") {
      result_.goal = std::min(result_.goal, word == "-c" ? Goal::object : Goal::shared_object);
    } else if (is_one_of(word, {"-M", "-MM", "-MD", "-MMD"})) {
      result_.rule.wanted = true;
      result_.rule.with_system_headers = !word.starts_with("-MM");
      if (!word.ends_with('D')) result_.goal = Goal::make_rule;
    } else if (word == "-nostdinc") {
      result_.installed_headers = false;
    } else if (word == "-MP") {
      result_.rule.with_empty_rules = true;
    } else if (word.starts_with("-Wl,")) {
      std::ranges::move(pieces_of(word.substr(4), ','), std::back_inserter(linker_words_));
    } else if (is_one_of(word, {"-Wp,-D*", "-Wp,-U*"})) {
      words_.put_back(pieces_of(word.substr(4), ','));
    } else {
      add_option(word);
    }
  }

  void add_input(const std::string& path) {
    const std::string name = std::filesystem::path(path).filename();
    if (path.starts_with('@')) refuse("the response file", path);
    if (name.ends_with(".a")) refuse("the static library", path, "link a shared one");
    if (name.ends_with(".so") || name.find(".so.") != std::string::npos) {
      result_.libraries.push_back(fmt::format(":{}", std::filesystem::absolute(path).string()));
    } else {
      result_.inputs.push_back(path);
    }
  }

  void add_option(const std::string& word) {
    // These change no code, or ask for what always holds. They would only split the keys.
    if (is_one_of(word, {"-pipe", "-s", "-rdynamic", "-fPIC", "-fpic", "-mtune=*",
                         "-fdiagnostics-*", "-fno-diagnostics-*", "-fcolor-diagnostics",
                         "-fmessage-length=*", "-fdebug-prefix-map=*", "-ffile-prefix-map=*",
                         "-ffunction-sections", "-fdata-sections"})) {
      return;
    }
    if (is_one_of(word, {"-g", "-g0", "-g1", "-g2", "-g3", "-ggdb*", "-gdwarf*"})) {
      std::erase(result_.options, jit::debug_option);
      if (!word.ends_with('0')) result_.options.emplace_back(jit::debug_option);
    } else if (is_one_of(word, {"-march=*", "-mcpu=*"}) ||
               (word.starts_with("-m") && !jit::translate_option(word))) {
      result_.machine_options.push_back(word);
    } else if (word == "-fno-fast-math" || word == "-fno-unsafe-math-optimizations") {
      for (const std::string& earlier : result_.options) {
        if (!is_one_of(earlier, {"-Ofast", "-ffast-math", "-funsafe-math-optimizations"})) continue;
        refuse("the option", word, "leave out " + earlier + " instead");
      }
    } else if (word == "-E" || word == "-S") {
      refuse("the option", word, "only shared objects are built");
    } else if (jit::translate_option(word)) {
      result_.options.push_back(word);
    } else {
      refuse("the option", word);
    }
  }

  void read_linker_option(Words& words) {
    for (const char* name : {"-rpath", "--rpath"}) {
      if (const auto list = words.take_value(name, "=")) {
        std::ranges::move(pieces_of(*list, ':'), std::back_inserter(result_.run_path));
        return;
      }
    }
    if (const auto directory = words.take_value("-L")) {
      result_.library_directories.push_back(*directory);
    } else if (const auto keyword = words.take_value("-z")) {
      if (!is_one_of(*keyword, {"now", "relro", "noexecstack"})) {
        refuse("the linker option", "-z " + *keyword);
      }
    } else if (!words.take_value("-rpath-link", "=")) {
      // What distributions put in LDFLAGS. None changes what the object computes or exports.
      const std::string word = words.take();
      if (!is_one_of(word, {"-O1", "-O2", "-s", "--strip-all", "--as-needed", "--no-as-needed",
                            "--gc-sections", "--sort-common", "--build-id*", "--hash-style=*",
                            "--enable-new-dtags", "--disable-new-dtags", "-Bsymbolic",
                            "-Bsymbolic-functions", "--allow-shlib-undefined"})) {
        refuse("the linker option", word);
      }
    }
  }

  Words words_;
  std::vector<std::string> linker_words_;
  Invocation result_;
};

}  // namespace

Invocation parse_invocation(std::span<const std::string> words) { return Parser(words).run(); }

}  // namespace kernkeep::inline v1::command::cc
