#include "command/cc/unit.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "cachekey/spelling.hpp"
#include "cachekey/targets.hpp"
#include "command/bundle/depfile.hpp"
#include "command/cli/failure.hpp"
#include "command/cli/file.hpp"
#include "jit/check.hpp"
#include "jit/options.hpp"
#include "jit/source_names.hpp"
#include "os/host.hpp"

namespace kernkeep::inline v1::command::cc {
namespace {

namespace fs = std::filesystem;
using Directories = std::vector<std::string>;

Language language_of(const Invocation& invocation, Language of_c_files) {
  if (invocation.language) return *invocation.language;
  const std::string& path = invocation.inputs.front();
  const std::string suffix = fs::path(path).extension();
  if (suffix == ".c") return of_c_files;
  for (const std::string_view known : {".cpp", ".cc", ".cxx", ".c++", ".C"}) {
    if (suffix == known) return Language::cxx;
  }
  throw UsageError(
      fmt::format("{} is not named as C or C++; if it is, put -x c or -x c++ before it",
                  InputFile::name(path)));
}

bool has_same(const Directories& directories, const std::string& path) {
  return std::ranges::any_of(directories, [&](const std::string& directory) {
    std::error_code ignored;
    return fs::equivalent(directory, path, ignored);
  });
}

/// Those of `given`, and then of the list in `variable`, that exist and have no `later` place.
Directories searched(Directories given, const char* variable, const jit::IncludeSearch& later) {
  std::ranges::move(pieces_of(os::variable(variable), ':'), std::back_inserter(given));
  std::erase_if(given, [&](const std::string& path) {
    std::error_code ignored;
    return !fs::is_directory(path, ignored) || has_same(later.system_directories, path) ||
           has_same(later.installed_directories, path);
  });
  return given;
}

/// The order of GCC on Debian.
jit::IncludeSearch search_of(const Invocation& invocation, Language language, Target target) {
  const std::string_view triple = info_of(target).architecture.triple;
  jit::IncludeSearch search{.source = invocation.inputs.front()};
  search.installed_directories = {
      "/usr/local/include",
      fmt::format("/usr/include/{}-linux-gnu", triple.substr(0, triple.find('-'))), "/usr/include"};
  search.system_directories =
      searched(invocation.system_include_directories,
               language == Language::c ? "C_INCLUDE_PATH" : "CPLUS_INCLUDE_PATH", search);
  search.directories = searched(invocation.include_directories, "CPATH", search);
  if (!invocation.installed_headers) {
    std::erase_if(search.installed_directories, [&](const std::string& path) {
      return !has_same(invocation.include_directories, path) &&
             !has_same(invocation.system_include_directories, path);
    });
  }
  return search;
}

/// The invocation's options, after those that make a recipe's defaults a compiler's.
std::vector<std::string> options_of(const Invocation& invocation, Language language) {
  // Clang does not know all of GCC's warnings.
  std::vector<std::string> options{"-shared", "-Wno-unknown-warning-option", "-ffp-contract=on"};
  const auto is_standard = [](const std::string& option) { return option.starts_with("-std="); };
  if (language == Language::cxx && std::ranges::none_of(invocation.options, is_standard)) {
    options.emplace_back("-std=gnu++17");
  }
  if (std::ranges::count(invocation.options, jit::debug_option) != 0) {
    options.emplace_back("-fomit-frame-pointer");
  }
  options.insert(options.end(), invocation.options.begin(), invocation.options.end());
  return options;
}

}  // namespace

std::string Unit::with_paths(std::string_view line) const {
  constexpr std::string_view trail = "In file included from ";
  const std::size_t start = line.starts_with(trail) ? trail.size() : 0;
  const std::size_t end = line.find(':', start);
  if (source_path.empty() || end == std::string_view::npos) return std::string(line);
  const std::string name = fs::path(line.substr(start, end - start)).lexically_normal();
  const auto header = std::ranges::find(headers, name, &jit::IncludedFile::name);
  if (header == headers.end() && name != jit::source_name(kernel.recipe)) return std::string(line);
  return std::string(line).replace(start, end - start,
                                   header == headers.end() ? source_path : header->path);
}

std::string Unit::make_rule(const MakeRule& rule, const std::string& object) const {
  std::string text = rule.targets.empty() ? rule_word(object) : "";
  for (const std::string& target : rule.targets) text += (text.empty() ? "" : " ") + target;
  text += source_path == "-" ? ":" : ": " + rule_word(source_path);
  std::string empty_rules;
  for (const jit::IncludedFile& header : headers) {
    if (header.is_system && !rule.with_system_headers) continue;
    const std::string word = rule_word(header.path);
    text += " \\\n " + word;
    if (rule.with_empty_rules) empty_rules += word + ":\n";
  }
  return text + '\n' + empty_rules;
}

bool has_source(const Invocation& invocation) {
  return invocation.language || !invocation.inputs.front().ends_with(".o");
}

Unit read_unit(const Invocation& invocation, Language of_c_files, Target target) {
  const std::string& path = invocation.inputs.front();
  const Language language = language_of(invocation, of_c_files);
  Recipe recipe{
      .name = path == "-" ? "stdin" : fs::path(path).stem().string(),
      .language = language,
      .source = concerning(InputFile::name(path),
                           [&] { return InputFile(path).read_rest(jit::largest_recipe); }),
      .defines = invocation.defines,
      .options = options_of(invocation, language),
  };
  auto headers = jit::collect_includes(recipe, search_of(invocation, language, target));
  return {{std::move(recipe), target}, path, std::move(headers)};
}

}  // namespace kernkeep::inline v1::command::cc
