#include "jit/options.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "cachekey/spelling.hpp"

namespace kernkeep::inline v1::jit {
namespace {

struct Translation {
  std::string_view option;
  std::string_view arguments;  // Separated by spaces.
};

constexpr std::string_view fast_math =
    "-ffast-math -ffinite-math-only -menable-no-infs -menable-no-nans -fapprox-func "
    "-funsafe-math-optimizations -fno-signed-zeros -mreassociate -freciprocal-math "
    "-ffp-contract=fast -complex-range=basic";

// An option with no arguments is either always in force, or is weighed against the others in
// worker/arguments.cpp or worker/link.cpp.
constexpr auto translations = std::to_array<Translation>({
    {"-O", ""},
    {"-Og", ""},
    {"-O0", ""},
    {"-O1", ""},
    {"-O2", ""},
    {"-O3", ""},
    {"-Os", ""},
    {"-Ovector", ""},
    {"-fno-vectorize", ""},
    {"-ftree-vectorize", ""},
    {"-fno-tree-vectorize", ""},
    {"-fno-slp-vectorize", ""},
    {debug_option, ""},
    {shared_option, ""},
    {"-fPIC", ""},
    {"-fpic", ""},
    {"-m64", ""},
    {"-march=native", ""},
    {"-mcpu=native", ""},
    {"-pipe", ""},
    {"-pthread", "-pthread"},
    {"-fno-plt", "-fno-plt"},
    {"-fno-semantic-interposition", ""},
    {"-fvisibility=default", "-fvisibility=default"},
    {"-fvisibility=hidden", "-fvisibility=hidden"},
    {"-fvisibility-inlines-hidden", ""},
    {"-fomit-frame-pointer", "-mframe-pointer=none"},
    {"-fno-omit-frame-pointer", "-mframe-pointer=all"},
    {"-fno-stack-protector", ""},
    {"-fstack-protector", "-stack-protector 1"},
    {"-fstack-protector-strong", "-stack-protector 2"},
    {"-fno-common", ""},
    {"-fexceptions", ""},
    {"-frtti", ""},
    {"-fmath-errno", ""},
    {"-fno-math-errno", ""},
    {"-fno-exceptions", ""},
    {"-fno-rtti", ""},
    {"-funroll-loops", "-funroll-loops"},
    {"-fno-unroll-loops", "-fno-unroll-loops"},
    {"-mprefer-vector-width=128", "-mprefer-vector-width=128"},
    {"-mprefer-vector-width=256", "-mprefer-vector-width=256"},
    {"-mprefer-vector-width=512", "-mprefer-vector-width=512"},
    {"-ffp-contract=off", "-ffp-contract=off"},
    {"-ffp-contract=on", "-ffp-contract=on"},
    {"-ffp-contract=fast", "-ffp-contract=fast"},
    {"-ffast-math", fast_math},
    {"-Ofast", fast_math},
    {"-funsafe-math-optimizations",
     "-funsafe-math-optimizations -fapprox-func -fno-signed-zeros -mreassociate -freciprocal-math"},
    {"-fno-trapping-math", ""},
    {"-fveclib=libmvec", ""},
    {"-fveclib=none", ""},
    {"-ffinite-math-only", "-ffinite-math-only -menable-no-infs -menable-no-nans"},
    {"-fassociative-math", "-mreassociate"},
    {"-freciprocal-math", "-freciprocal-math"},
    {"-fno-signed-zeros", "-fno-signed-zeros"},
    {"-fcx-limited-range", "-complex-range=basic"},
    {"-fopenmp", ""},
    {"-fopenmp-simd", "-fopenmp-simd"},
    {"-fwrapv", "-fwrapv"},
    {"-fno-strict-overflow", "-fwrapv"},
    {"-fstrict-aliasing", ""},
    {"-fno-strict-aliasing", "-relaxed-aliasing"},
    {"-fno-builtin", "-fno-builtin"},
    {"-fno-threadsafe-statics", "-fno-threadsafe-statics"},
    {"-pedantic", "-pedantic"},
    {"-w", "-w"},
});

/// Libraries that a kernel can use without naming them.
constexpr auto standard_libraries = std::to_array<std::string_view>(
    {"c", "m", "mvec", "dl", "rt", "pthread", "stdc++", "gcc_s", "omp", "gomp", "iomp5"});

/// Whether `option` is `prefix` and then a word, such as a warning's or a standard's name.
bool names_a_word(std::string_view option, std::string_view prefix) {
  return option.starts_with(prefix) && option.size() > prefix.size() &&
         option.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789+-=#", prefix.size()) ==
             std::string_view::npos;
}

bool names_a_symbol(std::string_view option, std::string_view prefix) {
  return option.starts_with(prefix) && is_identifier(option.substr(prefix.size()));
}

/// Whether `option` names a library, or a place to look for one that means the same in any process.
bool is_about_libraries(std::string_view option) {
  const auto value = [&](std::string_view prefix) {
    return option.starts_with(prefix) ? option.substr(prefix.size()) : std::string_view();
  };
  const auto is_file_name = [](std::string_view name) {
    return !name.empty() && name.find('/') == std::string_view::npos;
  };
  if (option.size() > 1000 || option.find('\0') != std::string_view::npos) return false;
  if (option.starts_with("-l:")) return is_file_name(value("-l:")) || option.starts_with("-l:/");
  return is_file_name(value(library_option)) || value(library_directory_option).starts_with('/') ||
         value(run_path_option).starts_with('/') || value(run_path_option).starts_with('$');
}

}  // namespace

bool is_identifier(std::string_view text) {
  const auto is_digit = [](unsigned char c) { return c >= '0' && c <= '9'; };
  const auto is_part = [&](unsigned char c) {
    return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || c >= 0x80;
  };
  return !text.empty() && !is_digit(text.front()) && std::ranges::all_of(text, is_part);
}

std::optional<std::vector<std::string>> translate_option(std::string_view option) {
  const auto* const found = std::ranges::find(translations, option, &Translation::option);
  if (found != translations.end()) return pieces_of(found->arguments, ' ');
  if (names_a_word(option, "-std=") || names_a_word(option, "-W") || names_a_symbol(option, "-U")) {
    return std::vector{std::string(option)};
  }
  if (names_a_word(option, "-mtune=") || names_a_symbol(option, import_option) ||
      is_about_libraries(option)) {
    return std::vector<std::string>();
  }
  return std::nullopt;
}

std::vector<std::string_view> plain_options() {
  std::vector<std::string_view> options;
  options.reserve(translations.size());
  for (const Translation& translation : translations) options.push_back(translation.option);
  return options;
}

bool has_option(const Recipe& recipe, std::string_view option) {
  return !last_of(recipe, {option}).empty();
}

std::string_view last_of(const Recipe& recipe, std::initializer_list<std::string_view> rivals) {
  const auto last = std::find_first_of(recipe.options.rbegin(), recipe.options.rend(),
                                       rivals.begin(), rivals.end());
  return last == recipe.options.rend() ? std::string_view() : *last;
}

std::string_view level_of(const Recipe& recipe) {
  std::string_view level = "-O2";
  for (const std::string& option : recipe.options) {
    if (option.starts_with("-O")) level = option;
  }
  return level;
}

std::vector<std::string> values_of(const Recipe& recipe, std::string_view prefix) {
  std::vector<std::string> values;
  for (const std::string& option : recipe.options) {
    if (option.starts_with(prefix)) values.push_back(option.substr(prefix.size()));
  }
  return values;
}

std::vector<std::string> libraries_of(const Recipe& recipe) {
  std::vector<std::string> files;
  for (const std::string& name : values_of(recipe, library_option)) {
    if (std::ranges::count(standard_libraries, name) != 0) continue;
    files.push_back(name.starts_with(':') ? name.substr(1) : "lib" + name + ".so");
  }
  return files;
}

void add_libraries(Recipe& recipe, const std::vector<std::string>& libraries,
                   const std::vector<std::string>& imports) {
  for (const std::string& library : libraries) {
    const bool is_file = library.find('/') != std::string::npos || library.ends_with(".so") ||
                         library.find(".so.") != std::string::npos;
    recipe.options.push_back(std::string(library_option) + (is_file ? ":" : "") + library);
  }
  // Their order means nothing, so it must not change the key.
  for (const std::string& symbol : std::set(imports.begin(), imports.end())) {
    recipe.options.push_back(std::string(import_option) + symbol);
  }
}

bool wants_warnings(const Recipe& recipe) {
  return std::ranges::any_of(recipe.options, [](const std::string& option) {
    return option == shared_option || option == "-pedantic" ||
           (names_a_word(option, "-W") && !option.starts_with("-Wno-"));
  });
}

}  // namespace kernkeep::inline v1::jit
