#include "store/outcome.hpp"

#include <array>

namespace kernkeep::inline v1::store {

std::string_view name_of(Tier tier) noexcept {
  constexpr std::array names = {"bundle", "path", "cache", "remote", "mpi"};
  static_assert(names.size() == static_cast<std::size_t>(Tier::mpi) + 1);
  return names[static_cast<std::size_t>(tier)];
}

std::string_view name_of(Miss miss) noexcept {
  constexpr std::array names = {"absent",     "no_cache",  "damaged", "collision", "untrusted",
                                "unreadable", "timed_out", "cycle",   "evicted",   "discarded"};
  static_assert(names.size() == static_cast<std::size_t>(Miss::discarded) + 1);
  return names[static_cast<std::size_t>(miss)];
}

}  // namespace kernkeep::inline v1::store
