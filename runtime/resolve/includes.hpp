#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "kernkeep/recipe.hpp"
#include "store/names.hpp"
#include "store/tiers.hpp"

// `add_includes`. What the preprocessor did is kept as a stored entry, so that a later call only
// checks that record and reads the files: it starts no process, and needs no compiler.
namespace kernkeep::inline v1::resolve {

store::Space include_record_space();
inline constexpr const char* include_record_name = "includes";

/// Encoded records, by their identities.
using IncludeRecords = std::map<std::string, std::string>;

/// `add_includes` with these tiers. `records`, if given, gets what a bundle needs for the same
/// call.
std::vector<std::string> add_includes(Recipe& recipe, const std::vector<std::string>& directories,
                                      const std::shared_ptr<store::Tiers>& tiers,
                                      IncludeRecords* records = nullptr);

}  // namespace kernkeep::inline v1::resolve
