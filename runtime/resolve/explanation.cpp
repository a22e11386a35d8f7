#include "resolve/explanation.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "jit/toolchain.hpp"
#include "resolve/reductions.hpp"

namespace kernkeep::inline v1::resolve {
namespace {

/// Twice may be an edit.
constexpr std::size_t least_churn = 3;
constexpr std::size_t most_churn_examined = 64;
constexpr std::size_t most_differences_shown = 8;

/// The same recipe for another Target or toolchain is nearer than any other recipe.
std::pair<std::size_t, std::size_t> distance(const std::vector<Difference>& differences) {
  std::pair<std::size_t, std::size_t> total;
  for (const Difference& difference : differences) {
    (difference.is_circumstance() ? total.second : total.first) += difference.extent;
  }
  return total;
}

std::span<const Difference> shown_of(std::span<const Difference> differences) {
  return differences.first(std::min(differences.size(), most_differences_shown));
}

}  // namespace

store::Space space_of_reductions() { return store::Space::of_kernels(jit::toolchain_identity()); }

store::Space space_of_other_kernels() { return store::Space::of_kernels(jit::compiler_identity()); }

store::Space own_space(const Recipe& recipe) {
  return is_reduction(recipe) ? space_of_reductions() : space_of_other_kernels();
}

std::string Nearest::reason() const {
  std::vector<std::string_view> parts;
  for (const Difference& difference : differences) {
    if (parts.empty() || parts.back() != difference.what) parts.push_back(difference.what);
  }
  std::string text;
  for (std::size_t i = 0; i < parts.size() && i <= most_differences_shown; ++i) {
    text.append(i == 0 ? "" : ", ").append(i == most_differences_shown ? "..." : parts[i]);
  }
  return text;
}

bool Nearest::is_of_another_abi() const {
  return std::ranges::count(differences, "kernel ABI", &Difference::what) != 0;
}

std::vector<std::string> Nearest::describe(std::string_view noun) const {
  std::vector<std::string> lines{
      fmt::format("the nearest stored {}, in {}, differs:", noun, place)};
  for (const Difference& difference : shown_of(differences)) {
    lines.push_back("  " + difference.describe());
  }
  if (differences.size() > most_differences_shown) {
    lines.push_back(fmt::format("  and in {} more", differences.size() - most_differences_shown));
  }
  if (is_of_another_abi()) {
    lines.emplace_back("  `kernkeep precompile OLD.kkb -o NEW.kkb` brings a bundle up to date");
  }
  return lines;
}

std::optional<Nearest> find_nearest(const Identity& wanted, std::span<const Stored> stored,
                                    const std::optional<store::Space>& in) {
  const store::Space space = in.value_or(own_space(wanted.recipe));
  std::optional<Nearest> nearest;
  for (const Stored& other : stored) {
    std::vector<Difference> differences = compare(*other.kernel, wanted);
    if (other.space && other.space != space) {
      differences.push_back({"toolchain", 0, other.space->directory(), space.directory()});
    }
    if (differences.empty()) continue;
    if (nearest && distance(nearest->differences) <= distance(differences)) continue;
    nearest = Nearest{other.key, other.place, std::move(differences)};
  }
  return nearest;
}

std::optional<Nearest> find_nearest_entry(Neighbours& neighbours, const store::Space& space,
                                          std::string_view name, std::string_view identity,
                                          os::WallClock::time_point until) {
  std::optional<Nearest> nearest;
  std::pair<std::size_t, std::ptrdiff_t> least;
  for (const std::string& group : {store::safe_name(name), std::string()}) {
    for (const Stored& other : neighbours.named(space, group)) {
      if (other.identity == identity || other.written > until) continue;
      std::vector<Difference> differences = compare_identities(other.identity, identity);
      const std::pair how_far(distance(differences).first,
                              identity.end() - std::ranges::mismatch(identity, other.identity).in1);
      if (nearest && least <= how_far) continue;
      least = how_far;
      nearest = Nearest{other.key, other.place, std::move(differences)};
    }
    if (nearest) break;
  }
  return nearest;
}

std::optional<Churn> find_churn(const Identity& kernel, std::span<const Stored> stored) {
  std::optional<Difference> change;
  std::set<Key> variants;
  for (const Stored& other : stored) {
    const std::vector<Difference> differences = compare(*other.kernel, kernel);
    if (!other.space || !looks_generated(differences)) continue;
    if (!change) change = differences.front();
    if (differences.front().what == change->what && differences.front().line == change->line) {
      variants.insert(other.key);
    }
  }
  if (!change || variants.size() + 1 < least_churn) return std::nullopt;
  return Churn{kernel.recipe.name, variants.size() + 1, *change};
}

std::vector<Churn> find_all_churn(const Inventory& inventory) {
  std::vector<Churn> found;
  for (const std::string& name : inventory.crowded_names(least_churn)) {
    // One name, such as the default, may serve several kernels.
    std::vector<Stored> rest = inventory.relatives(name, most_churn_examined);
    while (!rest.empty()) {
      const Stored latest = std::move(rest.front());
      rest.erase(rest.begin());
      const auto churn = find_churn(*latest.kernel, rest);
      if (!churn) continue;
      found.push_back(*churn);
      std::erase_if(rest, [&](const Stored& other) {
        return looks_generated(compare(*other.kernel, *latest.kernel));
      });
    }
  }
  return found;
}

}  // namespace kernkeep::inline v1::resolve
