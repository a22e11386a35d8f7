#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "reduce/call/arguments.hpp"

namespace kernkeep::inline v1::engine {

/// All of a call that its plan depends on, as words that are quick to compare. It has no address: a
/// Runtime and groups are named by serial numbers, so that a plan keeps neither alive, and a reused
/// address cannot bring back a stale plan.
class PlanKey {
 public:
  explicit PlanKey(const CallArguments& call);
  PlanKey(const PlanKey&) = delete;
  PlanKey& operator=(const PlanKey&) = delete;

  std::span<const std::uint64_t> words() const { return {words_, size_}; }
  /// The first of them, on which the Signature depends.
  std::span<const std::uint64_t> signature() const { return {words_, signature_size_}; }

 private:
  std::array<std::uint64_t, 96> few_;
  std::vector<std::uint64_t> many_;
  const std::uint64_t* words_;
  std::size_t size_;
  std::size_t signature_size_;
};

}  // namespace kernkeep::inline v1::engine
