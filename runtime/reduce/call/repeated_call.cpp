#include "reduce/call/repeated_call.hpp"

#include <bit>

namespace kernkeep::inline v1::engine {

bool RepeatedCall::suits(const Call& call) {
  const CallArguments& given = call.arguments();
  const Plan& plan = call.plan();
  return call.is_quick() && given.reducers.size() == 1 && given.input.views().size() == 1 &&
         given.options.missing == Missing::refuse && !plan.domain().has_result_axis() &&
         !plan.is_empty() && !plan.deferred_error() && plan.stages().front().is_direct;
}

RepeatedCall::RepeatedCall(const Call& call)
    : reducer_(call.arguments_.reducers.front()),
      options_(call.arguments_.options),
      runtime_(call.arguments_.runtime),
      input_(call.arguments_.input),
      plan_(call.plan_),
      stage_(plan_->stages().front()),
      origin_(stage_.origin_of(arguments_, {}, 0)) {}

void RepeatedCall::run(const void* values, void* result) {
  const os::DefaultFloatingPoint environment;
  origin_.front() = std::bit_cast<Index>(values);
  origin_[stage_.schedule->layout.inputs()] = std::bit_cast<Index>(result);
  const Index refused = stage_.run(arguments_, plan_->domain(), stage_.arguments(), origin_);
  if (refused != none_refused) throw stage_.bound.refusal(refused, false);
}

}  // namespace kernkeep::inline v1::engine
