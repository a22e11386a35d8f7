#include "jit/old_objects.hpp"

#include <algorithm>

#include "jit/options.hpp"
#include "jit/source_names.hpp"
#include "jit/variables.hpp"

namespace kernkeep::inline v1::jit {
namespace {

bool any_text_of(const Recipe& recipe, bool (*test)(std::string_view text)) {
  const auto in_value = [&](const auto& named) { return test(named.second); };
  return test(recipe.source) || std::ranges::any_of(recipe.headers, in_value) ||
         std::ranges::any_of(recipe.defines, in_value);
}

/// Whether it has "~Name()" or "~Name(void)", with any blanks.
bool may_declare_destructor(std::string_view text) {
  constexpr auto npos = std::string_view::npos;
  for (std::size_t at = text.find('~'); at != npos; at = text.find('~', at + 1)) {
    const std::size_t open = text.find_first_of("();,~", at + 1);
    if (open == npos || text[open] != '(') continue;
    const std::size_t inside = text.find_first_not_of(" \t\r\n", open + 1);
    if (inside != npos && (text[inside] == ')' || text.substr(inside).starts_with("void")))
      return true;
  }
  return false;
}

bool names_the_standard_library(std::string_view text) {
  return text.find("std::") != std::string_view::npos ||
         text.find("namespace std") != std::string_view::npos;
}

}  // namespace

bool is_old_object(std::string_view object) {
  return object.find(object_note) == std::string_view::npos;
}

std::string_view old_fault_in(const Recipe& recipe, std::string_view object) {
  if (!is_old_object(object)) return "";
  if (has_option(recipe, "-Ofast") && level_of(recipe) != "-Ofast" &&
      !has_option(recipe, "-ffast-math")) {
    return "keeps -Ofast in spite of a later -O";
  }
  // Such an object shows no trace of a destructor, so this errs on the safe side.
  const bool may_need_destructors =
      recipe.language == Language::cxx &&
      (any_text_of(recipe, may_declare_destructor) ||
       (may_have_variables(object) && any_text_of(recipe, names_the_standard_library)));
  return may_need_destructors ? "runs no destructor of a static or thread-local variable" : "";
}

}  // namespace kernkeep::inline v1::jit
