#pragma once

#include <memory>

#include "reduce/call/plan.hpp"

namespace kernkeep::inline v1::engine {

/// The plan for a request: one of the calling thread's recent ones, or else a new one. It takes no
/// lock. Throws Error if the request is wrong.
std::shared_ptr<Plan> plan_for(const Request& request);

}  // namespace kernkeep::inline v1::engine
