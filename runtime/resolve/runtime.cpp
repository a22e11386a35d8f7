#include "kernkeep/runtime.hpp"

#include <utility>

#include "os/floating_point.hpp"
#include "os/publication.hpp"
#include "resolve/includes.hpp"
#include "resolve/resolver.hpp"

namespace kernkeep::inline v1 {

void* Kernel::address(std::string_view entry) const { return module_->address(entry); }

Runtime::Runtime(Settings settings) {
  const os::DefaultFloatingPoint environment;
  resolver_ = std::make_shared<resolve::Resolver>(
      std::move(settings));  // NOLINT(*-prefer-member-initializer)
}

const Runtime& Runtime::global() {
  // No static guard, which a fork could strand, and no destructor, which would race with the
  // threads that are still running at exit.
  static constinit std::atomic<const Runtime*> instance{nullptr};
  return os::made_once(
      instance, [] { return std::make_unique<const Runtime>(Settings::from_environment()); });
}

Kernel Runtime::compile(const Recipe& recipe) const { return Kernel(resolver_->resolve(recipe)); }

std::vector<Kernel> Runtime::compile(std::span<const Recipe> recipes) const {
  std::vector<Kernel> kernels;
  kernels.reserve(recipes.size());
  for (const jit::Module* module : resolver_->resolve(recipes)) kernels.emplace_back(*module);
  return kernels;
}

std::vector<std::string> Runtime::add_includes(Recipe& recipe,
                                               const std::vector<std::string>& directories) const {
  const os::DefaultFloatingPoint environment;
  return resolve::add_includes(recipe, directories, resolver_->tiers());
}

std::vector<std::string> add_includes(Recipe& recipe, const std::vector<std::string>& directories) {
  return Runtime::global().add_includes(recipe, directories);
}

void Runtime::add_bundle(const std::string& path) const {
  const os::DefaultFloatingPoint environment;
  resolver_->tiers()->bundles.add(path);
}

const Settings& Runtime::settings() const noexcept { return resolver_->settings(); }

Target Runtime::target() const noexcept { return resolver_->target(); }

Statistics Runtime::statistics() const noexcept { return resolver_->statistics(); }

}  // namespace kernkeep::inline v1
