// Clang's libraries leave out its assembler's front end. The compiler has the same assembler, so it
// is given a C source that includes the file.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <stdexcept>

#include "jit/worker/cc/cc.hpp"

namespace kernkeep::inline v1::worker::cc {
namespace {

/// Options with a value that mean the same to both.
constexpr std::array<std::string_view, 8> shared_options{
    "-triple", "-target-cpu", "-target-feature", "-target-abi", "-mrelocation-model", "-mllvm",
    "-I",      "-o"};

/// A string literal for C and for the assembler.
std::string literal(std::string_view text) {
  std::string quoted = "\"";
  for (const char c : text) quoted += fmt::format("\\{:03o}", static_cast<unsigned char>(c));
  return quoted + '"';
}

}  // namespace

int run_assembler(const Words& words) {
  if (words.empty()) throw std::invalid_argument("there is nothing to assemble");
  Words arguments{"-emit-obj", "-fno-ident", "-x", "c", std::string(given_source)};
  std::string text;
  for (std::size_t i = 0; i + 2 < words.size(); ++i) {
    const std::string& word = words[i];
    if (std::ranges::count(shared_options, word) != 0) {
      arguments.insert(arguments.end(), {word, words[++i]});
    } else if (word == "-defsym" || word == "--defsym") {
      text += words[++i] + '\n';
    } else if (word.starts_with("-I")) {
      arguments.push_back(word);
    }
  }
  text += ".include " + literal(words.back() == "-" ? "/dev/stdin" : words.back());
  return run_front_end(arguments, "__asm__(" + literal(text) + ");");
}

}  // namespace kernkeep::inline v1::worker::cc
