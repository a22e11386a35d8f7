#include "reduce/call/coverage.hpp"

#include "os/floating_point.hpp"
#include "reduce/codegen/kernel_recipe.hpp"
#include "reduce/ops/weights.hpp"

namespace kernkeep::inline v1::engine {

std::vector<Recipe> covering_recipes(std::span<const Reducer> reducers, const Options& options,
                                     const Input& like, std::span<const DomainKind> domains) {
  const os::DefaultFloatingPoint environment;
  const auto weighted = with_entry_weights(like, options);
  std::vector<Recipe> recipes;
  for (Pass& pass : passes_of(reducers, input_type_of(weighted ? *weighted : like, options))) {
    // Windows, and the weights of entries, each go with one domain.
    if (pass.windows || weighted) {
      add_recipes(recipes, pass,
                  possible_shapes(pass, weighted ? DomainKind::lists : DomainKind::windows));
      continue;
    }
    for (const DomainKind domain : domains) {
      pass.windows = domain == DomainKind::windows ? std::optional(Windows()) : std::nullopt;
      add_recipes(recipes, pass, possible_shapes(pass, domain));
    }
  }
  return recipes;
}

}  // namespace kernkeep::inline v1::engine
