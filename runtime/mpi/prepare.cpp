#include "prepare.hpp"

#include <utility>

#include "artifacts.hpp"
#include "resolve/relay.hpp"

namespace kernkeep::inline v1::mpi {
namespace {

/// Kernels, which any rank with the same Target can compile.
class Kernels final : public Artifacts {
 public:
  explicit Kernels(const MissingKernels& missing) noexcept
      : missing_(&missing), relay_(*missing.runtime) {}

  std::span<const std::string> requests() const noexcept override { return missing_->requests; }

  int colour() const noexcept override {
    const Settings& settings = missing_->runtime->settings();
    return 4 * static_cast<int>(missing_->runtime->target()) + (settings.debug ? 2 : 0) +
           (settings.no_compile ? 1 : 0);
  }

  /// Builders are evenly spaced, to fall on different nodes. Where no one may compile, the farthest
  /// rank looks again, in case the fault was only the leader's.
  int builder(std::size_t miss, std::size_t misses, int ranks,
              int /*volunteer*/) const noexcept override {
    return missing_->runtime->settings().no_compile ? ranks - 1
                                                    : static_cast<int>(miss * ranks / misses);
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
  const MissingKernels* missing_;
  resolve::Relay relay_;
};

}  // namespace

MissingKernels::MissingKernels(const Runtime& its_runtime, std::span<const Recipe> recipes)
    : runtime(&its_runtime) {
  for (const Recipe& recipe : recipes) {
    if (auto request = resolve::Relay(its_runtime).request(recipe)) {
      requests.push_back(std::move(*request));
    }
  }
}

void supply(Collective& call, const MissingKernels& missing) {
  if (missing.any()) {
    Kernels kernels(missing);
    supply(call, kernels);
  } else {
    call.ranks().split(std::nullopt);
  }
}

}  // namespace kernkeep::inline v1::mpi
