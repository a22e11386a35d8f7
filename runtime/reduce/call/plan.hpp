#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "reduce/call/schedule.hpp"
#include "reduce/call/signature.hpp"

// A call takes three steps:
//
//     describe  reducers, options, types, shapes, strides -> a PlanKey
//     plan      that key -> passes, loop shapes, tiles, kernels       once; see recent_plans.hpp
//     run       plan, addresses and threads                           with no lock, file or lookup
namespace kernkeep::inline v1::engine {

/// The plan of one pass.
struct Stage {
  /// `strides` are those that each slot's result is written with, any for `q` first. For a stage
  /// that writes states, they are those of the records alone.
  Stage(BoundPass& its_pass, const CallArguments& call, const Domain& domain,
        std::span<const Dims> strides);

  /// Loads or compiles its kernels. Throws Error.
  void load(const Runtime& runtime) const;
  /// Where each stream starts: the input's, and then `targets`.
  Addresses origin_of(const CallArguments& call, std::span<void* const> targets,
                      Index first_position) const;
  /// Writes each slot's result, or else `records`, to the targets of `origin`. Returns the first
  /// group whose result a kernel refused, 0 where there are no groups, or `none_refused`.
  Index run(const CallArguments& call, const Domain& domain, const kernels::Arguments& with,
            const Addresses& origin, const StateRecords* records = nullptr) const;
  kernels::Arguments arguments() const {
    return {bound.results.data(), fractions.data(), std::ssize(fractions)};
  }

  BoundPass& bound;
  std::unique_ptr<Schedule> schedule;
  /// How many values there are to add up, or as many as would take as long.
  Index work;
  std::vector<kernels::Fraction> fractions;
  /// Whether the host has nothing to do to what the kernels write.
  bool is_direct = true;
};

/// How to do a call: its passes, loop shapes, blocks and kernels. It knows no address, so it serves
/// every call with the same PlanKey. It belongs to one thread, and during a run other threads only
/// read it.
class Plan {
 public:
  /// Throws Error.
  Plan(std::shared_ptr<Signature> signature, const CallArguments& call);

  const std::shared_ptr<Signature>& signature() const { return signature_; }
  const Domain& domain() const { return domain_; }
  std::span<const ResultType> result_types() const { return result_types_; }
  std::span<const Stage> stages() const { return stages_; }
  /// Whether the results have no element.
  bool is_empty() const { return empty_; }
  /// Whether it takes a few microseconds at most, and runs no code of the user's.
  bool is_small() const { return small_; }
  /// What running it throws. Its types and kernels can be asked for all the same.
  const std::optional<Error>& deferred_error() const { return deferred_error_; }

  bool is_loaded() const { return loaded_; }
  /// Loads or compiles its kernels. Throws Error.
  void load(const Runtime& runtime);

 private:
  void add_stage(BoundPass& bound, const CallArguments& call);

  std::shared_ptr<Signature> signature_;
  Domain domain_;
  bool empty_;
  bool small_;
  bool loaded_ = false;
  std::optional<Error> deferred_error_;
  std::vector<ResultType> result_types_;
  std::vector<Stage> stages_;
};

}  // namespace kernkeep::inline v1::engine
