#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "resolve/difference.hpp"
#include "resolve/inventory.hpp"

// Why a kernel or an entry is not among those that are stored.
namespace kernkeep::inline v1::resolve {

/// The subdirectories of a cache that hold this toolchain's kernels. Reductions have their own, so
/// that an edit to their headers moves no other kernel.
store::Space space_of_reductions();
store::Space space_of_other_kernels();
store::Space own_space(const Recipe& recipe);

/// The stored kernel that is most like a wanted one.
struct Nearest {
  Key key;
  std::string place;
  /// Never empty.
  std::vector<Difference> differences;

  /// What differs, such as "header 'a.h', define 'N'".
  std::string reason() const;
  bool is_of_another_abi() const;
  /// For people: where it is, then each difference, indented.
  std::vector<std::string> describe(std::string_view noun = "kernel") const;
};

/// Of equally near kernels, the first. Nothing if there is none but `wanted` itself, `in` that
/// space or else in its own.
std::optional<Nearest> find_nearest(const Identity& wanted, std::span<const Stored> stored,
                                    const std::optional<store::Space>& in = {});

/// Among the entries of this name, or failing that of the whole namespace: the one with the fewest
/// lines that differ, and of those the longest common start. Those written after `until` are left
/// out.
std::optional<Nearest> find_nearest_entry(
    Neighbours& neighbours, const store::Space& space, std::string_view name,
    std::string_view identity, os::WallClock::time_point until = os::WallClock::time_point::max());

/// A kernel that is stored again and again, with a change in the same place each time.
struct Churn {
  std::string name;
  /// How many times, the kernel in hand included.
  std::size_t variants = 0;
  /// The latest change.
  Difference change;
};

/// `stored` is newest first.
std::optional<Churn> find_churn(const Identity& kernel, std::span<const Stored> stored);

/// Every such kernel, going by the latest few dozen of each name.
std::vector<Churn> find_all_churn(const Inventory& inventory);

}  // namespace kernkeep::inline v1::resolve
