#pragma once

#include <array>

#include "kernkeep/runtime.hpp"
#include "reduce/codegen/loop_shapes.hpp"
#include "reduce/ops/pass.hpp"

namespace kernkeep::inline v1::engine {

/// The loaded kernels of one pass, which is all that worker threads see of the Runtime.
class KernelSet {
 public:
  bool has(LoopShapeSet shapes) const { return loaded_.contains(shapes); }
  /// Loads or compiles those of `shapes` that it lacks. Throws Error.
  void load(const Runtime& runtime, const Pass& pass, LoopShapeSet shapes);

  /// `shape` must have been loaded.
  const kernels::Table& operator[](LoopShape shape) const { return *tables_[number_of(shape)]; }

 private:
  LoopShapeSet loaded_;
  std::array<const kernels::Table*, loop_shapes.size()> tables_{};
};

}  // namespace kernkeep::inline v1::engine
