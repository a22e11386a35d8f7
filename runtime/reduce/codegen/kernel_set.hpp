#pragma once

#include <array>
#include <bitset>
#include <initializer_list>
#include <vector>

#include "kernkeep/runtime.hpp"
#include "reduce/codegen/kernel_recipe.hpp"

namespace kernkeep::inline v1::engine {

class LoopShapeSet {
 public:
  LoopShapeSet() = default;
  LoopShapeSet(LoopShape only) { add(only); }
  LoopShapeSet(std::initializer_list<LoopShape> shapes) {
    for (const LoopShape shape : shapes) add(shape);
  }
  static LoopShapeSet all() {
    LoopShapeSet set;
    set.members_.set();
    return set;
  }

  void add(LoopShape shape) { members_.set(static_cast<std::size_t>(shape)); }
  void for_each(auto visit) const {
    for (std::size_t i = 0; i < members_.size(); ++i) {
      if (members_[i]) visit(static_cast<LoopShape>(i));
    }
  }

 private:
  std::bitset<kernels::loop_shape_count> members_;
};

/// The loaded kernels of one pass, which is all that worker threads see of the Runtime.
class KernelSet {
 public:
  /// Loads or compiles those that the Runtime does not have yet. Throws Error.
  KernelSet(const Runtime& runtime, const Pass& pass, const Input& input, LoopShapeSet shapes);

  /// `shape` must be one of those asked for.
  const kernels::Table& operator[](LoopShape shape) const {
    return *tables_[static_cast<std::size_t>(shape)];
  }

 private:
  std::array<const kernels::Table*, kernels::loop_shape_count> tables_{};
};

}  // namespace kernkeep::inline v1::engine
