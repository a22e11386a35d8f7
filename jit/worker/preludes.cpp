#include "jit/worker/preludes.hpp"

#include <algorithm>
#include <array>

#include "cachekey/spelling.hpp"
#include "cachekey/targets.hpp"
#include "jit/options.hpp"
#include "jit/source_names.hpp"
#include "jit/worker/embedded.hpp"
#include "jit/worker/frontend.hpp"

namespace kernkeep::inline v1::worker {
namespace {

using Arguments = std::vector<std::string>;

constexpr Prelude cmath{nullptr};

std::string embedded_path(const Prelude& prelude, Target target) {
  return "/preludes/" + prelude.file(target);
}

bool is_usable(const Prelude& prelude, Target target) {
  return embedded_text(embedded_path(prelude, target)) && llvm_is_as_built();
}

Arguments precompiled(const Prelude& prelude, Target target) {
  return {"-fno-validate-pch", "-include-pch", builtin(embedded_path(prelude, target))};
}

/// Whether <cmath> or <math.h> comes before all but comments and other headers of the C++ library,
/// which may be included in any order.
bool starts_with_cmath(std::string_view source, Target target) {
  constexpr std::string_view directive = "#include <";
  while (!source.empty()) {
    const std::size_t end = std::min(source.find('\n'), source.size() - 1);
    const std::string_view line = trim(source.substr(0, end + 1));
    source.remove_prefix(end + 1);
    if (line.empty() || (line.starts_with("//") && !line.ends_with('\\'))) continue;
    if (!line.starts_with(directive) || !line.ends_with('>')) return false;
    const std::string name(line.substr(directive.size(), line.size() - directive.size() - 1));
    if (name == "cmath" || name == "math.h") return true;
    if (name.find('/') != std::string::npos) return false;
    if (!embedded_text(system_root(target) + "/c++/" + name)) return false;
  }
  return false;
}

/// Whether a header is read alike with and without `option`.
bool is_unseen_by_headers(std::string_view option) {
  constexpr auto whole = std::to_array<std::string_view>(
      {"-O1", "-O2", "-O3", "-Ovector", "-fPIC", "-march=native", "-funroll-loops",
       "-fno-math-errno", "-std=gnu++20", jit::debug_option});
  constexpr auto starts = std::to_array<std::string_view>(
      {"-W", jit::library_option, jit::library_directory_option, jit::import_option});
  return std::ranges::count(whole, option) != 0 ||
         std::ranges::any_of(starts, [&](auto start) { return option.starts_with(start); });
}

/// Whether the precompiled <cmath> is just what the recipe would have parsed, so that the object is
/// the same.
bool suits_cmath(const Identity& kernel) {
  const Recipe& recipe = kernel.recipe;
  if (recipe.language != Language::cxx || !is_usable(cmath, kernel.target)) return false;
  const std::string_view names =
      embedded_text(embedded_path(cmath, kernel.target).append(names_suffix)).value_or("");
  const auto is_read = [&](const auto& define) {
    const std::string name = define.first.substr(0, define.first.find('('));
    return names.find('\n' + name + '\n') != std::string_view::npos;
  };
  const auto replaces_a_header = [root = system_root(kernel.target)](const auto& header) {
    const std::string name(jit::split_folder(header.first).name);
    return embedded_text(root + "/usr/include/" + name) || embedded_text(root + "/c++/" + name) ||
           embedded_text("/clang/include/" + name);
  };
  return starts_with_cmath(recipe.source, kernel.target) &&
         std::ranges::all_of(recipe.options, is_unseen_by_headers) &&
         std::ranges::none_of(recipe.defines, is_read) &&
         std::ranges::none_of(recipe.headers, replaces_a_header);
}

}  // namespace

const Profile* profile_of(const Recipe& recipe) {
  const auto found = std::ranges::find_if(
      profiles(), [&](const Profile& each) { return each.applies_to(recipe); });
  return found == profiles().end() ? nullptr : &*found;
}

bool has_level_of(const Profile& profile, const Recipe& recipe) {
  Arguments options = recipe.options;
  std::erase(options, jit::debug_option);
  return options.size() == 1 && options.front() == profile.level;
}

std::string Prelude::name() const { return std::string(profile ? profile->name : "cmath"); }

std::string Prelude::header() const {
  return builtin(profile ? "/include/" + name() + ".inc" : "/support/cmath.hpp");
}

bool Prelude::is_made_for(Target target) const {
  if (profile) return has_system(target) || !profile->needs_system;
  // Each is several megabytes, so the levels that few machines stop at go without.
  return has_system(target) && !runs_on(target, Target::x86_64_v2);
}

std::string Prelude::file(Target target) const {
  return name().append("-").append(name_of(target));
}

std::vector<std::string> prelude_options(const Identity& kernel) {
  const auto& [recipe, target] = kernel;
  const Prelude prelude{profile_of(recipe)};
  if (!prelude.profile) return suits_cmath(kernel) ? precompiled(cmath, target) : Arguments();
  if (has_level_of(*prelude.profile, recipe) && is_usable(prelude, target)) {
    return precompiled(prelude, target);
  }
  return {"-include", prelude.header()};
}

}  // namespace kernkeep::inline v1::worker
