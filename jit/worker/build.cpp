#include "jit/worker/build.hpp"

#include <sys/resource.h>

#include <stdexcept>

#include "cachekey/targets.hpp"
#include "jit/worker/arguments.hpp"
#include "jit/worker/embedded.hpp"
#include "jit/worker/frontend.hpp"
#include "jit/worker/link.hpp"

namespace kernkeep::inline v1::worker {
namespace {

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

/// C++ would have to export its entries with `extern "C"`.
bool may_be_c(const Recipe& recipe) {
  return recipe.language == Language::cxx && recipe.source.find("\"C\"") == std::string::npos;
}

std::optional<std::string> compile(const Identity& kernel) {
  const NoFiles sealed;
  return run_clang(files_of(kernel.recipe), clang_arguments(kernel), passes_for(kernel.recipe));
}

}  // namespace

bool build(const Identity& kernel) {
  const auto object = compile(kernel);
  if (!object && !has_system(kernel.target)) {
    const std::string_view triple = info_of(kernel.target).architecture.triple;
    throw std::runtime_error("note: this kernkeep was built without the C and C++ headers for " +
                             std::string(triple.substr(0, triple.find('-'))) +
                             "; build it where a g++ for that architecture is installed");
  }
  if (!object && may_be_c(kernel.recipe)) {
    throw std::runtime_error(
        R"(note: the source was compiled as C++; if it is C, give language="c")");
  }
  return object && link(kernel, *object);
}

}  // namespace kernkeep::inline v1::worker
