#include "jit/worker/link.hpp"

#include <cxxabi.h>

#include <algorithm>
#include <cstdlib>
#include <list>
#include <map>
#include <memory>
#include <stdexcept>

#include "jit/options.hpp"
#include "jit/source_names.hpp"
#include "jit/worker/elf.hpp"
#include "jit/worker/frontend.hpp"
#include "jit/worker/imports.hpp"
#include "jit/worker/linker_input.hpp"

namespace kernkeep::inline v1::worker {
namespace {

std::string readable(const std::string& symbol) {
  if (!symbol.starts_with("_Z")) return symbol;
  const std::unique_ptr<char, decltype(&std::free)> name(
      abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), &std::free);
  return name ? name.get() : symbol;
}

void require_entries(const Recipe& recipe, const Symbols& symbols) {
  std::string problems;
  for (const std::string& entry : recipe.entries) {
    if (symbols.exported.contains(entry)) continue;
    const auto is_its_cxx_name = [&](const std::string& symbol) {
      return readable(symbol).starts_with(entry + '(');
    };
    problems += "error: the entry '" + entry + "' ";
    problems += std::ranges::any_of(symbols.exported, is_its_cxx_name)
                    ? "was compiled as C++ and lacks extern \"C\"; add that, or if the source is "
                      "C, give language=\"c\"\n"
                    : "is not defined, or is static or inline\n";
  }
  if (!problems.empty()) throw std::runtime_error(problems);
}

/// Where the symbols that an object uses come from.
struct Sources {
  std::map<std::string_view, std::vector<StubSymbol>> libraries;
  /// The system's static libraries that it uses.
  std::set<std::string_view> archives;
  /// Whether some are left for the loader to find, in the recipe's libraries or in the host.
  bool has_imports = false;
};

bool is_defined_by_linker(std::string_view symbol) {
  return symbol == "_GLOBAL_OFFSET_TABLE_" || symbol == "_TLS_MODULE_BASE_" ||
         symbol == "__dso_handle";
}

Sources sources_of(const Symbols& symbols, const Identity& kernel) {
  Sources sources;
  const auto providers = providers_of(symbols.undefined, kernel.target);
  const std::vector<std::string> imports = jit::values_of(kernel.recipe, jit::import_option);
  std::string problems;
  for (const std::string& symbol : symbols.undefined) {
    const bool imported = std::ranges::count(imports, symbol) != 0;
    if (!imported && is_defined_by_linker(symbol)) continue;
    if (const auto provider = providers.find(symbol); !imported && provider != providers.end()) {
      sources.libraries[provider->second.soname].push_back(
          {symbol, provider->second.version, symbols.thread_local_ones.contains(symbol)});
    } else if (const auto archive = archive_with(symbol, kernel.target)) {
      sources.archives.insert(*archive);
    } else if (imported || jit::has_option(kernel.recipe, jit::shared_option)) {
      sources.has_imports = true;
    } else {
      problems += "error: undefined symbol '" + readable(symbol) + "'";
      problems += symbol == readable(symbol) ? "\n" : " (" + symbol + ")\n";
    }
  }
  if (problems.empty()) return sources;
  throw std::runtime_error(problems +
                           "note: name a symbol of a library or of the host among the recipe's "
                           "imports (-fimport=SYMBOL)");
}

std::string run_path(const Recipe& recipe) {
  std::string path;
  for (const std::string& directory : jit::values_of(recipe, jit::run_path_option))
    (path += path.empty() ? "" : ":") += directory;
  return path;
}

std::string version_script(const Recipe& recipe) {
  std::string script = "{ global: ";
  for (const std::string& entry : recipe.entries) script += '"' + entry + "\"; ";
  return script + "local: *; };";
}

}  // namespace

bool link(const Identity& kernel, const std::string& object) {
  const Recipe& recipe = kernel.recipe;
  const Symbols symbols = symbols_of(object);
  require_entries(recipe, symbols);
  const Sources sources = sources_of(symbols, kernel);
  const bool uses_openmp = sources.libraries.contains(jit::openmp_library);

  std::vector<std::string> arguments{"ld.lld", "--shared", "--threads=1", "-o", "-"};
  // No symbol of the host stands in for the kernel's own, and none is left to chance.
  arguments.insert(arguments.end(), {"-Bsymbolic", "-znow", "-znoexecstack"});
  if (!sources.has_imports) arguments.emplace_back("-zdefs");
  // Two mappings a kernel in place of four: a process may have only 65,530.
  arguments.insert(arguments.end(), {"--no-rosegment", "-znorelro"});
  arguments.insert(arguments.end(), {"--hash-style=gnu", "--eh-frame-hdr", "--gc-sections"});
  arguments.emplace_back(jit::has_option(recipe, jit::debug_option) ? "--build-id" : "-s");
  arguments.push_back(std::string("--package-metadata=").append(jit::object_note));
  // Exit handlers and idle threads would outlive a `dlclose` by another tool.
  if (uses_openmp || !sources.archives.empty() || symbols.undefined.contains("__cxa_atexit"))
    arguments.emplace_back("-znodelete");
  if (const std::string path = run_path(recipe); !path.empty()) {
    arguments.push_back("--rpath=" + path);
  }

  std::list<LinkerInput> inputs;
  const auto file = [&](std::string_view bytes) { return inputs.emplace_back(bytes).path(); };
  if (!jit::has_option(recipe, jit::shared_option)) {
    arguments.push_back("--version-script=" + file(version_script(recipe)));
  }
  arguments.push_back(file(object));
  for (const std::string_view archive : sources.archives) {
    arguments.push_back(file(system_library(archive, kernel.target)));
  }
  for (const std::string& library : jit::libraries_of(recipe)) {
    arguments.push_back(file(stub_library(kernel.target, jit::with_room(library), {})));
  }
  // The archives call more of it than its stub has. Of two with one soname, the first counts.
  if (!sources.archives.empty())
    arguments.push_back(file(system_library("libc.so.6", kernel.target)));
  for (const auto& [soname, taken] : sources.libraries) {
    const std::string name =
        soname == jit::openmp_library ? jit::with_room(soname) : std::string(soname);
    arguments.push_back(file(stub_library(kernel.target, name, taken)));
  }
  return run_lld(arguments);
}

}  // namespace kernkeep::inline v1::worker
