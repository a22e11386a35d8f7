#include "reduce/call/recent_plans.hpp"

#include <algorithm>

#include "reduce/call/plan_key.hpp"

namespace kernkeep::inline v1::engine {
namespace {

/// Enough for the inner loop of a program, and few enough to search from end to end.
constexpr std::size_t most_recent_plans = 32;

class RecentPlans {
 public:
  std::shared_ptr<Plan> find_or_make(const CallArguments& call) {
    const PlanKey key(call);
    const auto found = std::ranges::find_if(
        entries_, [&](const Entry& entry) { return std::ranges::equal(entry.words, key.words()); });
    if (found == entries_.end()) return make(call, key);
    if (found != entries_.begin()) std::rotate(entries_.begin(), found, found + 1);
    return entries_.front().plan;
  }

 private:
  struct Entry {
    std::vector<std::uint64_t> words;
    std::shared_ptr<Plan> plan;
  };

  std::shared_ptr<Plan> make(const CallArguments& call, const PlanKey& key) {
    check_options(call.reducers, call.options);
    const auto wanted = key.signature();
    const auto alike = std::ranges::find_if(entries_, [&](const Entry& entry) {
      return entry.words.size() >= wanted.size() &&
             std::equal(wanted.begin(), wanted.end(), entry.words.begin());
    });
    auto plan = std::make_shared<Plan>(
        alike != entries_.end() ? alike->plan->signature() : std::make_shared<Signature>(call),
        call);

    if (entries_.size() < most_recent_plans) entries_.emplace_back();
    entries_.back().words.assign(key.words().begin(), key.words().end());
    entries_.back().plan = plan;
    std::ranges::rotate(entries_, entries_.end() - 1);
    return plan;
  }

  std::vector<Entry> entries_;  // The latest first.
};

/// A thread's plans go when it ends. A destructor that runs after that may still reduce, so what
/// tells of them has no destructor itself.
struct ThreadPlans {
  RecentPlans* plans = nullptr;
  bool gone = false;
};
constinit thread_local ThreadPlans thread_plans;

struct Owner {
  Owner() noexcept { thread_plans.plans = &plans; }
  Owner(const Owner&) = delete;
  Owner& operator=(const Owner&) = delete;
  ~Owner() { thread_plans = {nullptr, true}; }

  RecentPlans plans;
};

}  // namespace

std::shared_ptr<Plan> plan_for(const CallArguments& call) {
  // The threads are no part of a plan, so a wrong number of them must not find one.
  if (call.options.execution.threads < 0) check_options(call.reducers, call.options);
  if (RecentPlans* const plans = thread_plans.plans) return plans->find_or_make(call);
  if (thread_plans.gone) return RecentPlans().find_or_make(call);
  thread_local Owner owner;
  return owner.plans.find_or_make(call);
}

}  // namespace kernkeep::inline v1::engine
