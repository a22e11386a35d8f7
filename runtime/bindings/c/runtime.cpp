// Runtimes and the caller's own kernels.

#include "c/boundary.hpp"
#include "c/handles.hpp"
#include "cachekey/spelling.hpp"
#include "jit/options.hpp"
#include "store/bundles.hpp"

namespace kernkeep::inline v1::c {
namespace {

std::vector<std::string> to_strings(const char* const* texts, std::size_t count,
                                    const std::string& argument) {
  std::vector<std::string> strings;
  for (const char* text : list(texts, count, argument)) {
    if (!text) refuse(argument, "holds a NULL");
    strings.emplace_back(text);
  }
  return strings;
}

std::map<std::string, std::string> to_map(const kk_named_text* texts, std::size_t count,
                                          const std::string& argument) {
  std::map<std::string, std::string> map;
  for (const auto& [name, text] : list(texts, count, argument)) {
    if (!name || !text) refuse(argument, "holds a NULL");
    if (map.emplace(name, text).first->second != text) {
      refuse(argument, "gives two texts for " + quote(name));
    }
  }
  return map;
}

void override_bound(std::uint64_t& bound, std::uint64_t given) {
  if (given != 0) bound = given == UINT64_MAX ? 0 : given;
}

Settings to_settings(const kk_settings& given) {
  Settings settings = given.ignore_environment != 0 ? Settings{} : Settings::from_environment();
  if (given.cache_dir) settings.cache_dir = given.cache_dir;
  if (given.path || given.path_count != 0) {
    settings.path = to_strings(given.path, given.path_count, "settings.path");
  }
  if (given.target) settings.target = parse_target(given.target);
  if (given.log) settings.log = given.log;
  if (given.worker) settings.worker = given.worker;
  if (given.remote) settings.remote = given.remote;
  if (given.signing_key) settings.signing_key = given.signing_key;
  if (given.trusted_keys) settings.trusted_keys = given.trusted_keys;
  override_bound(settings.max_size, given.max_size);
  override_bound(settings.max_files, given.max_files);
  override_bound(settings.max_compile_seconds, given.max_compile_seconds);
  override_bound(settings.max_compile_memory, given.max_compile_memory);
  override_bound(settings.remote_timeout_seconds, given.remote_timeout_seconds);
  if (given.interrupted) {
    settings.interrupted = [poll = given.interrupted, context = given.interrupted_context] {
      return poll(context) != 0;
    };
  }
  if (given.threads < 0) refuse("settings.threads", "is negative");
  if (given.threads != 0) settings.threads = given.threads;
  settings.shared |= given.shared != 0;
  settings.no_compile |= given.no_compile != 0;
  settings.debug |= given.debug != 0;
  return settings;
}

}  // namespace

Recipe to_recipe(const kk_recipe& given, const Runtime& runtime) {
  if (given.language != KK_LANGUAGE_C && given.language != KK_LANGUAGE_CXX) {
    refuse("recipe.language", "is neither KK_LANGUAGE_C nor KK_LANGUAGE_CXX");
  }
  const auto entries = to_strings(given.entries, given.entry_count, "recipe.entries");
  Recipe recipe{.language = given.language == KK_LANGUAGE_C ? Language::c : Language::cxx,
                .source = required(given.source, "recipe.source"),
                .headers = to_map(given.headers, given.header_count, "recipe.headers"),
                .defines = to_map(given.defines, given.define_count, "recipe.defines"),
                .options = to_strings(given.options, given.option_count, "recipe.options"),
                .entries = {entries.begin(), entries.end()}};
  if (given.name) recipe.name = given.name;
  jit::add_libraries(recipe, to_strings(given.libraries, given.library_count, "recipe.libraries"),
                     to_strings(given.imports, given.import_count, "recipe.imports"));
  const auto dirs = to_strings(given.include_dirs, given.include_dir_count, "recipe.include_dirs");
  runtime.add_includes(recipe, dirs);
  return recipe;
}

}  // namespace kernkeep::inline v1::c

using namespace kernkeep;
using namespace kernkeep::c;

kk_status kk_runtime_create(const kk_settings* settings, kk_runtime** runtime, kk_error** error) {
  return create(runtime, error, [&] {
    return Runtime(to_settings(settings ? read(settings, "settings") : kk_settings{}));
  });
}

void kk_runtime_free(kk_runtime* runtime) { delete runtime; }

kk_status kk_runtime_statistics(const kk_runtime* runtime, kk_statistics* statistics,
                                kk_error** error) {
  return guard(error, [&] {
    const std::size_t size = read(statistics, "statistics").size;
    const Statistics now = runtime_of(runtime).statistics();
    *statistics = {size,       now.compiles,        now.hits,        now.waits,
                   now.faults, now.compile_seconds, now.load_seconds};
  });
}

kk_status kk_runtime_add_bundle(const kk_runtime* runtime, const char* path, kk_error** error) {
  return guard(error, [&] { runtime_of(runtime).add_bundle(required(path, "path")); });
}

kk_status kk_link_bundle(const char* name, const void* bytes, size_t size, kk_error** error) {
  return guard(
      error, [&] { store::Bundles::link(required(name, "name"), to_bytes(bytes, size, "bytes")); });
}

kk_status kk_compile(const kk_runtime* runtime, const kk_recipe* recipe, kk_function* functions,
                     kk_error** error) {
  return guard(error, [&] {
    const kk_recipe& given = read(recipe, "recipe");
    required(functions, "functions");
    const Kernel kernel = runtime_of(runtime).compile(to_recipe(given, runtime_of(runtime)));
    for (std::size_t i = 0; i < given.entry_count; ++i) {
      functions[i] = kernel.function<void()>(given.entries[i]);
    }
  });
}
