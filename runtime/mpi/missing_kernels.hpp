#pragma once

#include <utility>

#include "artifacts.hpp"
#include "resolve/relay.hpp"

namespace kernkeep::inline v1::mpi {

/// The kernels that one rank wants and does not have in memory. Any rank with the same Target can
/// compile them.
class MissingKernels final : public Artifacts {
 public:
  /// Throws Error for a recipe that no one could compile. `runtime` must outlive it.
  MissingKernels(const Runtime& runtime, std::span<const Recipe> recipes)
      : runtime_(&runtime), relay_(runtime) {
    for (const Recipe& recipe : recipes) {
      if (auto request = relay_.request(recipe)) requests_.push_back(std::move(*request));
    }
  }

  std::span<const std::string> requests() const noexcept override { return requests_; }

  int colour() const noexcept override {
    const Settings& settings = runtime_->settings();
    return 4 * static_cast<int>(runtime_->target()) + (settings.debug ? 2 : 0) +
           (settings.no_compile ? 1 : 0);
  }

  /// Builders are evenly spaced, to fall on different nodes. Where no one may compile, the farthest
  /// rank looks again, in case the fault was only the leader's.
  int builder(std::size_t miss, std::size_t misses, int ranks,
              int /*volunteer*/) const noexcept override {
    return runtime_->settings().no_compile ? ranks - 1 : static_cast<int>(miss * ranks / misses);
  }

  std::optional<std::string> find(std::string_view request) const override {
    return relay_.find(request);
  }
  std::vector<std::variant<std::string, Error>> fetch(
      std::span<const std::string> share) const override {
    return relay_.fetch(share);
  }
  void adopt(const std::string& request, std::string bytes, bool received) override {
    relay_.adopt(request, bytes, received);
  }

 private:
  const Runtime* runtime_;
  resolve::Relay relay_;
  std::vector<std::string> requests_;
};

}  // namespace kernkeep::inline v1::mpi
