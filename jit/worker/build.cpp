#include "jit/worker/build.hpp"

#include <cxxabi.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cstdlib>
#include <list>
#include <map>
#include <memory>
#include <stdexcept>
#include <system_error>

#include "jit/options.hpp"
#include "jit/worker/arguments.hpp"
#include "jit/worker/elf.hpp"
#include "jit/worker/frontend.hpp"
#include "jit/worker/imports.hpp"
#include "jit/worker/streams.hpp"

namespace kernkeep::inline v1::worker {
namespace {

/// Bytes under a file name, which is how LLD takes its input: in memory where the system allows.
class LinkerInput {
 public:
  explicit LinkerInput(std::string_view bytes) {
    int descriptor = ::memfd_create("input", 0);
    path_ = "/proc/self/fd/" + std::to_string(descriptor);
    if (descriptor < 0 || ::access(path_.c_str(), R_OK) != 0) descriptor = create_temporary();
    if (descriptor < 0 || !write_all(descriptor, bytes)) {
      throw std::system_error(errno, std::generic_category(), "cannot write the linker's input");
    }
  }
  LinkerInput(const LinkerInput&) = delete;
  LinkerInput& operator=(const LinkerInput&) = delete;
  ~LinkerInput() {
    if (temporary_) ::unlink(path_.c_str());
  }

  const std::string& path() const { return path_; }

 private:
  int create_temporary() {
    const char* const preferred = std::getenv("TMPDIR");  // NOLINT(concurrency-*): one thread.
    for (const char* directory : {preferred, "/tmp", "/dev/shm"}) {
      if (!directory) continue;
      path_ = std::string(directory) + "/kernkeep-XXXXXX";
      const int descriptor = ::mkstemp(path_.data());
      temporary_ = descriptor >= 0;
      if (temporary_) return descriptor;
    }
    return -1;
  }

  std::string path_;
  bool temporary_ = false;
};

/// While it lives, no file can be opened. Clang's own reads go to memory, but the `.include` and
/// `.incbin` of inline assembly would reach the machine's files, which no key covers.
class NoFiles {
 public:
  NoFiles() {
    ::getrlimit(RLIMIT_NOFILE, &before_);
    const rlimit none{0, before_.rlim_max};
    ::setrlimit(RLIMIT_NOFILE, &none);
  }
  NoFiles(const NoFiles&) = delete;
  NoFiles& operator=(const NoFiles&) = delete;
  ~NoFiles() { ::setrlimit(RLIMIT_NOFILE, &before_); }

 private:
  rlimit before_{};
};

std::optional<std::string> compile(const Identity& kernel) {
  const NoFiles sealed;
  return run_clang(kernel.recipe, clang_arguments(kernel));
}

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
    problems += "error: the entry '" + entry + "' is not defined, or is static or inline";
    problems += recipe.language == Language::cxx ? ", or lacks extern \"C\"\n" : "\n";
  }
  if (!problems.empty()) throw std::runtime_error(problems);
}

/// The functions that the object takes from each system library.
auto imports_of(const Symbols& symbols, Target target) {
  std::map<std::string_view, std::vector<std::string>> imports;
  std::string problems;
  for (const std::string& symbol : symbols.undefined) {
    if (symbol == "_GLOBAL_OFFSET_TABLE_" || symbol == "_TLS_MODULE_BASE_") continue;  // LLD's.
    if (const auto library = library_of(symbol, target)) {
      imports[*library].push_back(symbol);
    } else if (symbol.starts_with("__cxa_guard_")) {
      problems =
          "error: a local static that is initialised at run time needs the C++ library; make it "
          "constexpr, move it out of the function, or pass -fno-threadsafe-statics\n";
      break;
    } else {
      problems += "error: undefined symbol '" + readable(symbol) + "'\n";
    }
  }
  if (problems.empty()) return imports;
  throw std::runtime_error(problems +
                           "note: a kernel can call only its own code and what its standard "
                           "headers declare");
}

std::string version_script(const Recipe& recipe) {
  std::string script = "{ global: ";
  for (const std::string& entry : recipe.entries) script += '"' + entry + "\"; ";
  return script + "local: *; };";
}

bool link(const Identity& kernel, const std::string& object) {
  const Symbols symbols = symbols_of(object);
  require_entries(kernel.recipe, symbols);

  std::vector<std::string> arguments{"ld.lld", "--shared", "--threads=1", "-o", "-"};
  // No symbol of the host stands in for the kernel's own, and none is left to chance.
  arguments.insert(arguments.end(), {"-Bsymbolic", "-zdefs", "-znow", "-znoexecstack"});
  // Two mappings a kernel in place of four: a process may have only 65,530.
  arguments.insert(arguments.end(), {"--no-rosegment", "-znorelro"});
  arguments.insert(arguments.end(), {"--hash-style=gnu", "--eh-frame-hdr", "--gc-sections"});
  arguments.emplace_back(has_option(kernel.recipe, jit::debug_option) ? "--build-id" : "-s");

  std::list<LinkerInput> inputs;
  const auto file = [&](std::string_view bytes) { return inputs.emplace_back(bytes).path(); };
  arguments.push_back("--version-script=" + file(version_script(kernel.recipe)));
  arguments.push_back(file(object));
  for (const auto& [soname, functions] : imports_of(symbols, kernel.target)) {
    arguments.push_back(file(stub_library(kernel.target, soname, functions)));
  }
  return run_lld(arguments);
}

}  // namespace

bool build(const Identity& kernel) {
  const auto object = compile(kernel);
  return object && link(kernel, *object);
}

}  // namespace kernkeep::inline v1::worker
