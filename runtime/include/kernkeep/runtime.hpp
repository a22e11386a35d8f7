#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kernkeep/export.h"
#include "kernkeep/recipe.hpp"
#include "kernkeep/settings.hpp"

namespace kernkeep::inline v1 {

namespace jit {
class Module;
}
namespace resolve {
class Resolver;
}

/// Loaded code. It is never unloaded, so a Kernel and its addresses outlive their Runtime and any
/// thread may use them.
class KERNKEEP_API Kernel {
 public:
  explicit Kernel(const jit::Module& module) noexcept : module_(&module) {}

  /// The address of one of the recipe's entries. Throws Error for any other name.
  void* address(std::string_view entry) const;

  template <class Signature>
  Signature* function(std::string_view entry) const {
    return reinterpret_cast<Signature*>(address(entry));
  }

 private:
  const jit::Module* module_;
};

/// What a Runtime has done so far. The entries of a Store that was made from it count as kernels.
struct Statistics {
  std::uint64_t compiles = 0;  ///< Kernels that it compiled.
  std::uint64_t hits = 0;      ///< Kernels that it loaded without compiling.
  std::uint64_t waits = 0;     ///< Times that it waited for another process's compile.
  std::uint64_t faults = 0;    ///< Cache faults that it worked around.
  double compile_seconds = 0;
  double load_seconds = 0;
  std::uint64_t uncached = 0;  ///< Compiles that a tool said could not be kept.
};

/// Settings and the table of loaded kernels. Copies share both. Thread-safe, and usable in the
/// child of a `fork`. Constructing one touches no file and starts nothing.
class KERNKEEP_API Runtime {
 public:
  /// Throws Error if the settings name a Target that this machine cannot run.
  explicit Runtime(Settings settings);

  /// The runtime that calls use by default, made from the environment on first use.
  static const Runtime& global();

  /// The kernel for `recipe`: from memory, from a cache, or else compiled and stored. A cache fault
  /// is never an error; a failure throws Error with what each tier and the compiler said.
  Kernel compile(const Recipe& recipe) const;
  /// The same for several recipes, whose misses are compiled side by side.
  std::vector<Kernel> compile(std::span<const Recipe> recipes) const;

  /// `kernkeep::add_includes`, which keeps what the preprocessor did in this Runtime's cache and
  /// looks for that in its bundles. While the files stay the same it then starts no process.
  std::vector<std::string> add_includes(Recipe& recipe,
                                        const std::vector<std::string>& directories) const;

  /// Searches this file of `kernkeep precompile` too, after the bundles of `Settings::path`. Throws
  /// Error if it is missing, or is not a bundle that this release can read.
  void add_bundle(const std::string& path) const;

  const Settings& settings() const noexcept;
  Target target() const noexcept;
  Statistics statistics() const noexcept;

  /// For kernkeep's own components.
  resolve::Resolver& resolver() const noexcept { return *resolver_; }

 private:
  std::shared_ptr<resolve::Resolver> resolver_;
};

}  // namespace kernkeep::inline v1
