#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <utility>

#include "bytes.hpp"
#include "gil.hpp"
#include "jit/options.hpp"
#include "module.hpp"

namespace kernkeep::inline v1::python {
namespace {

using namespace nb::literals;
using Texts = std::map<std::string, std::string>;
using Paths = std::vector<Bytes>;

int chosen_threads = 0;

Words words_of(const Paths& names) { return {names.begin(), names.end()}; }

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
  // Python only writes these, so they have no getter. File names are bytes, and need not be UTF-8.
  const auto write_only = [&](const char* name, auto set) {
    settings.def_prop_rw(name, nullptr, set);
  };
  write_only("cache_dir", [](Settings& self, Bytes name) { self.cache_dir = name; });
  write_only("log", [](Settings& self, Bytes name) { self.log = name; });
  write_only("remote", [](Settings& self, Bytes text) { self.remote = text; });
  write_only("signing_key", [](Settings& self, Bytes text) { self.signing_key = text; });
  write_only("trusted_keys", [](Settings& self, Bytes text) { self.trusted_keys = text; });
  write_only("path", [](Settings& self, const Paths& names) { self.path = words_of(names); });
  write_only("target",
             [](Settings& self, std::string_view name) { self.target = parse_target(name); });
}

Recipe make_recipe(std::string name, bool is_c, std::string source, Texts headers, Texts defines,
                   Words options, const Paths& libraries, const Words& imports,
                   const Words& entries, const Paths& include_dirs, const Runtime& runtime) {
  Recipe recipe{.name = std::move(name),
                .language = is_c ? Language::c : Language::cxx,
                .source = std::move(source),
                .headers = std::move(headers),
                .defines = std::move(defines),
                .options = std::move(options),
                .entries = {entries.begin(), entries.end()}};
  jit::add_libraries(recipe, words_of(libraries), imports);
  runtime.add_includes(recipe, words_of(include_dirs));
  return recipe;
}

Addresses compile(const Runtime& runtime, const Recipe& recipe, const Words& entries) {
  return addresses_in(runtime.compile(recipe), entries);
}

void add_bundle(const Runtime& runtime, Bytes name) { runtime.add_bundle(std::string(name)); }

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

Addresses addresses_in(const Kernel& kernel, const Words& entries) {
  Addresses addresses;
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
      .def("add_bundle", add_bundle, releasing_gil)
      .def("statistics", statistics)
      .def("compile", compile, releasing_gil);
  nb::class_<Recipe>(module, "Recipe");  // NOLINT(bugprone-unused-raii): this registers it.
  module.def("make_recipe", make_recipe, "name"_a, "is_c"_a, "source"_a, "headers"_a, "defines"_a,
             "options"_a, "libraries"_a, "imports"_a, "entries"_a, "include_dirs"_a, "runtime"_a,
             releasing_gil);
  module.def("make_runtime", make_runtime);
  module.def("default_runtime", default_runtime, nb::rv_policy::copy);
  module.def("exchange_threads", [](int count) { return std::exchange(chosen_threads, count); });
}

}  // namespace kernkeep::inline v1::python
