#pragma once

#include <memory>

#include "reduce/call/plan.hpp"

namespace kernkeep::inline v1::engine {

/// One of the calling thread's recent plans, or else a new one. Threads keep the plans, and not a
/// Reduction, so that one-off calls gain as much as prepared ones and nothing is locked. Throws
/// Error if the arguments are wrong.
std::shared_ptr<Plan> plan_for(const CallArguments& call);

}  // namespace kernkeep::inline v1::engine
