#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <utility>

#include "gil.hpp"
#include "jit/options.hpp"
#include "module.hpp"

namespace kernkeep::inline v1::python {
namespace {

using namespace nb::literals;
using Texts = std::map<std::string, std::string>;

int chosen_threads = 0;

/// File names are bytes, which need not be UTF-8.
std::string path_of(const nb::bytes& name) { return {name.c_str(), name.size()}; }

std::vector<std::string> paths_of(const std::vector<nb::bytes>& names) {
  std::vector<std::string> paths;
  paths.reserve(names.size());
  for (const nb::bytes& name : names) paths.push_back(path_of(name));
  return paths;
}

Runtime make_runtime(Settings settings) {
  settings.interrupted = signal_raised;
  return Runtime(std::move(settings));
}

void bind_settings(nb::module_& module) {
  nb::class_<Settings> settings(module, "Settings");
  settings.def_static("from_environment", &Settings::from_environment)
      .def_rw("shared", &Settings::shared)
      .def_rw("max_size", &Settings::max_size)
      .def_rw("max_files", &Settings::max_files)
      .def_rw("no_compile", &Settings::no_compile)
      .def_rw("threads", &Settings::threads)
      .def_rw("debug", &Settings::debug)
      .def_rw("max_compile_seconds", &Settings::max_compile_seconds)
      .def_rw("max_wait_seconds", &Settings::max_wait_seconds)
      .def_rw("remote_timeout_seconds", &Settings::remote_timeout_seconds)
      .def_rw("max_compile_memory", &Settings::max_compile_memory);
  // Python only writes these, so they have no getter.
  const auto write_only = [&](const char* name, auto set) {
    settings.def_prop_rw(name, nullptr, set);
  };
  write_only("cache_dir",
             [](Settings& self, const nb::bytes& name) { self.cache_dir = path_of(name); });
  write_only("log", [](Settings& self, const nb::bytes& name) { self.log = path_of(name); });
  write_only("remote", [](Settings& self, const nb::bytes& text) { self.remote = path_of(text); });
  write_only("signing_key",
             [](Settings& self, const nb::bytes& text) { self.signing_key = path_of(text); });
  write_only("trusted_keys",
             [](Settings& self, const nb::bytes& text) { self.trusted_keys = path_of(text); });
  write_only("path", [](Settings& self, const std::vector<nb::bytes>& names) {
    self.path = paths_of(names);
  });
  write_only("target",
             [](Settings& self, std::string_view name) { self.target = parse_target(name); });
}

Recipe make_recipe(std::string name, bool is_c, std::string source, Texts headers, Texts defines,
                   std::vector<std::string> options, const std::vector<nb::bytes>& libraries,
                   const std::vector<std::string>& imports, const std::vector<std::string>& entries,
                   const std::vector<nb::bytes>& include_dirs, const Runtime& runtime) {
  const std::vector<std::string> directories = paths_of(include_dirs);
  const std::vector<std::string> library_names = paths_of(libraries);
  const WithoutGil released;
  Recipe recipe{.name = std::move(name),
                .language = is_c ? Language::c : Language::cxx,
                .source = std::move(source),
                .headers = std::move(headers),
                .defines = std::move(defines),
                .options = std::move(options),
                .entries = {entries.begin(), entries.end()}};
  jit::add_libraries(recipe, library_names, imports);
  runtime.add_includes(recipe, directories);
  return recipe;
}

std::vector<std::uintptr_t> compile(const Runtime& runtime, const Recipe& recipe,
                                    const std::vector<std::string>& entries) {
  const WithoutGil released;
  return addresses_in(runtime.compile(recipe), entries);
}

void add_bundle(const Runtime& runtime, const nb::bytes& name) {
  const std::string path = path_of(name);
  const WithoutGil released;
  runtime.add_bundle(path);
}

nb::tuple statistics(const Runtime& runtime) {
  const Statistics so_far = runtime.statistics();
  return nb::make_tuple(so_far.compiles, so_far.hits, so_far.waits, so_far.faults,
                        so_far.compile_seconds, so_far.load_seconds, so_far.uncached);
}

}  // namespace

const Runtime& default_runtime() {
  static const Runtime* instance = nullptr;  // The GIL guards it. It is never destroyed.
  if (!instance) instance = new Runtime(make_runtime(Settings::from_environment()));
  return *instance;
}

std::vector<std::uintptr_t> addresses_in(const Kernel& kernel,
                                         const std::vector<std::string>& entries) {
  std::vector<std::uintptr_t> addresses;
  addresses.reserve(entries.size());
  for (const std::string& entry : entries) {
    addresses.push_back(reinterpret_cast<std::uintptr_t>(kernel.address(entry)));
  }
  return addresses;
}

int default_threads() noexcept { return chosen_threads; }

void bind_runtime(nb::module_& module) {
  bind_settings(module);
  nb::class_<Runtime>(module, "Runtime")
      .def_prop_ro("target", [](const Runtime& self) { return name_of(self.target()); })
      .def("add_bundle", add_bundle)
      .def("statistics", statistics)
      .def("compile", compile);
  nb::class_<Recipe>(module, "Recipe");  // NOLINT(bugprone-unused-raii): this registers it.
  module.def("make_recipe", make_recipe, "name"_a, "is_c"_a, "source"_a, "headers"_a, "defines"_a,
             "options"_a, "libraries"_a, "imports"_a, "entries"_a, "include_dirs"_a, "runtime"_a);
  module.def("make_runtime", make_runtime);
  module.def("default_runtime", default_runtime, nb::rv_policy::copy);
  module.def("exchange_threads", [](int count) { return std::exchange(chosen_threads, count); });
}

}  // namespace kernkeep::inline v1::python
