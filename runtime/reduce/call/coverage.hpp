#pragma once

#include <array>
#include <span>
#include <string_view>
#include <vector>

#include "kernkeep/reduce.hpp"
#include "reduce/call/schedule.hpp"

// Which kernels a reduction may need, whatever the shapes and strides of its inputs.
namespace kernkeep::inline v1::engine {

/// As a manifest spells them, by their numbers.
inline constexpr auto domain_names =
    std::to_array<std::string_view>({"axes", "groups", "labels", "windows"});
/// What `Cover::every_layout`, and a manifest that names no domain, mean.
inline constexpr std::array usual_domains{DomainKind::axes, DomainKind::lists, DomainKind::labels};

/// Of every kernel for inputs of the types of `like`, in any of `domains`. Reducers that have
/// windows get those for windows alone. Throws Error.
std::vector<Recipe> covering_recipes(std::span<const Reducer> reducers, const Options& options,
                                     const Input& like, std::span<const DomainKind> domains);

}  // namespace kernkeep::inline v1::engine
