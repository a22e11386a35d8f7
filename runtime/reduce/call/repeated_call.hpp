#pragma once

#include <memory>

#include "reduce/call/call.hpp"

namespace kernkeep::inline v1::engine {

/// A quick call that is kept, to be run on other values of the same layout. Describing a call and
/// finding its plan take as long as reducing a few hundred values, and this does neither. It stays
/// on the thread that made it.
class RepeatedCall {
 public:
  /// Whether it is quick, reduces one view along axes, and has one result that the kernel finishes.
  static bool suits(const Call& call);

  explicit RepeatedCall(const Call& call);
  RepeatedCall(const RepeatedCall&) = delete;
  RepeatedCall& operator=(const RepeatedCall&) = delete;

  /// The layout of the values. Its elements may be gone.
  const View& like() const { return input_.views().front(); }
  const ResultType& result_type() const { return plan_->result_types().front(); }

  /// Writes the result in C order. Throws Error as the call would.
  void run(const void* values, void* result);

 private:
  Reducer reducer_;
  Options options_;
  Runtime runtime_;
  Input input_;
  CallArguments arguments_{{&reducer_, 1}, options_, runtime_, input_};
  std::shared_ptr<Plan> plan_;
  const Stage& stage_;
  Addresses origin_;
};

}  // namespace kernkeep::inline v1::engine
