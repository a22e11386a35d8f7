#pragma once

#include <vector>

#include "reduce/kernels/abi.hpp"

namespace kernkeep::inline v1::engine {

/// The fields of a mergeable kernel's state, as the kernel describes them.
class StateFields {
 public:
  explicit StateFields(const kernels::Table& table) : fields_(table.pack_size / kernels::lanes) {
    fields_.resize(table.describe(fields_.data()));
    for (const kernels::Field& field : fields_) size_ += field.size;
  }

  auto begin() const { return fields_.begin(); }
  auto end() const { return fields_.end(); }
  /// The bytes of one state, with no gaps. Unlike a pack's, it is the same on every Target.
  kernels::Index bytes() const { return size_; }

 private:
  std::vector<kernels::Field> fields_;
  kernels::Index size_ = 0;
};

}  // namespace kernkeep::inline v1::engine
