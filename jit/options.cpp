#include "jit/options.hpp"

#include <algorithm>
#include <array>

#include "cachekey/spelling.hpp"

namespace kernkeep::inline v1::jit {
namespace {

struct Translation {
  std::string_view option;
  std::string_view arguments;  // Separated by spaces.
};

// An option with no arguments is either always in force, or is weighed against the others in
// worker/arguments.cpp.
constexpr auto translations = std::to_array<Translation>({
    {"-O0", ""},
    {"-O1", ""},
    {"-O2", ""},
    {"-O3", ""},
    {"-Os", ""},
    {"-Ovector", ""},
    {"-fno-vectorize", ""},
    {"-fno-slp-vectorize", ""},
    {debug_option, ""},
    {"-fPIC", ""},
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
    {"-ffast-math",
     "-ffast-math -ffinite-math-only -menable-no-infs -menable-no-nans -fapprox-func "
     "-funsafe-math-optimizations -fno-signed-zeros -mreassociate -freciprocal-math "
     "-ffp-contract=fast -complex-range=basic"},
    {"-ffinite-math-only", "-ffinite-math-only -menable-no-infs -menable-no-nans"},
    {"-fassociative-math", "-mreassociate"},
    {"-freciprocal-math", "-freciprocal-math"},
    {"-fno-signed-zeros", "-fno-signed-zeros"},
    {"-fcx-limited-range", "-complex-range=basic"},
    {"-fopenmp-simd", "-fopenmp-simd"},
    {"-fwrapv", "-fwrapv"},
    {"-fno-strict-aliasing", "-relaxed-aliasing"},
    {"-fno-builtin", "-fno-builtin"},
    {"-fno-threadsafe-statics", "-fno-threadsafe-statics"},
    {"-pedantic", "-pedantic"},
});

/// Whether `option` is `prefix` and then a word, such as a warning's or a standard's name.
bool names_a_word(std::string_view option, std::string_view prefix) {
  return option.starts_with(prefix) && option.size() > prefix.size() &&
         option.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789+-=#", prefix.size()) ==
             std::string_view::npos;
}

}  // namespace

std::optional<std::vector<std::string>> translate_option(std::string_view option) {
  const auto* const found = std::ranges::find(translations, option, &Translation::option);
  if (found != translations.end()) return pieces_of(found->arguments, ' ');
  if (names_a_word(option, "-std=") || names_a_word(option, "-W")) {
    return std::vector{std::string(option)};
  }
  return std::nullopt;
}

std::vector<std::string_view> plain_options() {
  std::vector<std::string_view> options;
  options.reserve(translations.size());
  for (const Translation& translation : translations) options.push_back(translation.option);
  return options;
}

}  // namespace kernkeep::inline v1::jit
