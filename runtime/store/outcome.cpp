#include "store/outcome.hpp"

#include <array>
#include <utility>

namespace kernkeep::inline v1::store {

std::string_view name_of(Tier tier) noexcept {
  constexpr std::array names = {"bundle", "path", "cache"};
  static_assert(names.size() == static_cast<std::size_t>(Tier::cache) + 1);
  return names[static_cast<std::size_t>(tier)];
}

std::string_view name_of(Miss miss) noexcept {
  constexpr std::array names = {"absent",    "no_cache",   "damaged",  "collision",
                                "untrusted", "unreadable", "timed_out"};
  static_assert(names.size() == static_cast<std::size_t>(Miss::timed_out) + 1);
  return names[static_cast<std::size_t>(miss)];
}

void Outcome::continue_with(Outcome later) {
  later.faults.insert(later.faults.begin(), faults.begin(), faults.end());
  later.causes.insert(later.causes.begin(), causes.begin(), causes.end());
  if (is_plain_absence(later.miss) && !is_plain_absence(miss)) later.miss = miss;
  *this = std::move(later);
}

}  // namespace kernkeep::inline v1::store
