#include "reduce/codegen/kernel_set.hpp"

#include <vector>

#include "reduce/codegen/kernel_recipe.hpp"
#include "resolve/resolver.hpp"

namespace kernkeep::inline v1::engine {

void KernelSet::load(const Runtime& runtime, const Pass& pass, LoopShapeSet shapes) {
  resolve::Resolver& resolver = runtime.resolver();
  const auto keep = [&](LoopShape shape, const void* table) {
    tables_[number_of(shape)] = static_cast<const kernels::Table*>(table);
    loaded_.add(shape);
  };

  std::vector<LoopShape> unknown;
  std::vector<Recipe> recipes;
  shapes.for_each([&](LoopShape shape) {
    if (has(shape)) return;
    if (const void* table = resolver.recall(kernel_alias(pass, shape))) {
      keep(shape, table);
    } else {
      unknown.push_back(shape);
      recipes.push_back(kernel_recipe(pass, shape));
    }
  });
  if (unknown.empty()) return;

  const std::vector<Kernel> loaded = runtime.compile(recipes);
  for (std::size_t i = 0; i < unknown.size(); ++i) {
    const Key alias = kernel_alias(pass, unknown[i]);
    keep(unknown[i], resolver.remember(alias, loaded[i].address(table_symbol)));
  }
}

}  // namespace kernkeep::inline v1::engine
