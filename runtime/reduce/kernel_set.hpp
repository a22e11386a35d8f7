#pragma once

#include <array>
#include <bitset>
#include <initializer_list>
#include <vector>

#include "kernkeep/runtime.hpp"
#include "reduce/kernel_recipe.hpp"

namespace kernkeep::inline v1::engine {

class ShapeSet {
 public:
  ShapeSet() = default;
  ShapeSet(Shape only) { add(only); }
  ShapeSet(std::initializer_list<Shape> shapes) {
    for (const Shape shape : shapes) add(shape);
  }
  static ShapeSet all() {
    ShapeSet set;
    set.members_.set();
    return set;
  }

  void add(Shape shape) { members_.set(static_cast<std::size_t>(shape)); }
  void for_each(auto visit) const {
    for (std::size_t i = 0; i < members_.size(); ++i) {
      if (members_[i]) visit(static_cast<Shape>(i));
    }
  }

 private:
  std::bitset<kernels::shape_count> members_;
};

/// The loaded kernels of one pass, which is all that worker threads see of the Runtime.
class KernelSet {
 public:
  /// Loads or compiles those that the Runtime does not have yet. Throws Error.
  KernelSet(const Runtime& runtime, const Pass& pass, const Input& input, ShapeSet shapes);

  /// `shape` must be one of those asked for.
  const kernels::Table& operator[](Shape shape) const {
    return *tables_[static_cast<std::size_t>(shape)];
  }

 private:
  std::array<const kernels::Table*, kernels::shape_count> tables_{};
};

}  // namespace kernkeep::inline v1::engine
