#include "store/thread_claims.hpp"

#include <algorithm>

namespace kernkeep::inline v1::store::thread_claims {
namespace {

struct Taken {
  Taken() noexcept { alive = this; }
  Taken(const Taken&) = delete;
  Taken& operator=(const Taken&) = delete;
  ~Taken() { alive = nullptr; }

  /// An exit handler may still use the cache, after the thread's own objects are gone.
  static inline thread_local Taken* alive = nullptr;

  std::vector<std::weak_ptr<const Claim>> claims;
};

bool any_claim(const auto& test) {
  return Taken::alive != nullptr &&
         std::ranges::any_of(Taken::alive->claims, [&](const auto& taken) {
           const auto claim = taken.lock();
           return claim && claim->is_ours() && test(*claim);
         });
}

}  // namespace

void add(const std::shared_ptr<const Claim>& claim) {
  thread_local Taken made_on_first_use;
  if (!Taken::alive) return;
  std::erase_if(Taken::alive->claims, [](const auto& taken) { return taken.expired(); });
  Taken::alive->claims.push_back(claim);
}

bool has_path(const std::string& claim_path) {
  return any_claim([&](const Claim& claim) { return claim.path() == claim_path; });
}

bool has_any(std::span<const Key> tokens) {
  return any_claim(
      [&](const Claim& claim) { return std::ranges::count(tokens, claim.token()) != 0; });
}

void announce_wait(const std::vector<Key>& tokens) {
  if (!Taken::alive) return;
  for (const auto& taken : Taken::alive->claims) {
    if (const auto claim = taken.lock()) claim->announce_wait(tokens);
  }
}

}  // namespace kernkeep::inline v1::store::thread_claims
