#include "os/fork.hpp"

#include <pthread.h>

#include <atomic>

namespace kernkeep::inline v1::os {
namespace {

constinit std::atomic<std::uint64_t> generation{0};

// At load time, because a fork before our first call counts too: the host may have used oneTBB.
// The priority puts it ahead of the static constructors of a host that links us statically.
[[gnu::constructor(101)]] void count_forks() {
  ::pthread_atfork(nullptr, nullptr, [] { generation.fetch_add(1, std::memory_order_relaxed); });
}

}  // namespace

std::uint64_t fork_generation() noexcept { return generation.load(std::memory_order_relaxed); }

}  // namespace kernkeep::inline v1::os
