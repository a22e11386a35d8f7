#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "store/claim.hpp"

// The claims that the calling thread has taken. Any thread may have dropped them since.
//
// They break cycles of claims, on any hosts. A thread that waits writes into its own claims the
// tokens of those that it waits for, and all that it has read in them. If one of its own tokens
// comes back, everyone on the way is waiting for it.
namespace kernkeep::inline v1::store::thread_claims {

void add(const std::shared_ptr<const Claim>& claim);

bool has_path(const std::string& claim_path);
bool has_any(std::span<const Key> tokens);

/// Says in each of them what this thread waits for: nothing, once the wait is over.
void announce_wait(const std::vector<Key>& tokens);

}  // namespace kernkeep::inline v1::store::thread_claims
