#pragma once

#include <functional>
#include <map>

#include "artifacts.hpp"
#include "kernkeep/store.hpp"

namespace kernkeep::inline v1::mpi {

/// Entries of the Store, which only a rank that wants them knows how to produce.
class StoredEntries final : public Artifacts {
 public:
  using Producer = std::function<std::string(std::size_t index)>;

  /// The runtime and the texts must outlive it.
  StoredEntries(const Runtime& runtime, std::string_view name_space,
                std::vector<std::string_view> identities, Producer produce);

  std::span<const std::string> requests() const noexcept override { return requests_; }
  int colour() const noexcept override { return runtime_->settings().no_compile ? 1 : 0; }
  int builder(std::size_t /*miss*/, std::size_t /*misses*/, int /*ranks*/,
              int volunteer) const noexcept override {
    return volunteer;
  }
  std::optional<std::string> find(std::string_view request) const override;
  std::vector<std::variant<std::string, Error>> fetch(
      std::span<const std::string> share) const override;
  void adopt(const std::string& request, std::string bytes, bool received) override;

  /// One for each identity.
  std::vector<std::string> take_payloads() && noexcept { return std::move(payloads_); }

 private:
  const Runtime* runtime_;
  std::string_view name_space_;
  std::vector<std::string_view> identities_;
  Producer produce_;
  std::vector<std::string> requests_;
  /// Where each request is among the identities, which may repeat.
  std::map<std::string, std::vector<std::size_t>> positions_;
  std::vector<std::string> payloads_;
};

}  // namespace kernkeep::inline v1::mpi
