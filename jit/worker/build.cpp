#include "jit/worker/build.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <stdexcept>

#include "cachekey/targets.hpp"
#include "jit/worker/arguments.hpp"
#include "jit/worker/elf.hpp"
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

std::optional<std::string> compile(const Identity& kernel, const Clashes& clashes) {
  const NoFiles sealed;
  return run_clang(files_of(kernel.recipe), clang_arguments(kernel, clashes.standard_headers_first),
                   passes_for(kernel.recipe));
}

/// A name that is only declared would reach the library's function, with the wrong type.
bool defines_all(const std::string& object, const Clashes& clashes) {
  return std::ranges::none_of(clashes.declarations, [&](const std::string& name) {
    return symbols_of(object).undefined.contains(name);
  });
}

}  // namespace

bool build(Identity kernel, const Clashes& clashes) {
  hide(clashes, kernel.recipe);
  const auto object = compile(kernel, clashes);
  if (!object && !has_system(kernel.target)) {
    const std::string_view triple = info_of(kernel.target).architecture.triple;
    throw std::runtime_error("note: this kernkeep was built without the C and C++ headers for " +
                             std::string(triple.substr(0, triple.find('-'))) +
                             "; build it where a g++ for that architecture is installed");
  }
  return object && defines_all(*object, clashes) && link(kernel, *object);
}

}  // namespace kernkeep::inline v1::worker
