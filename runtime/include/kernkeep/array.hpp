#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "kernkeep/export.h"
#include "kernkeep/view.hpp"

namespace kernkeep::inline v1 {

/// A result that owns its elements, in C order. Copies share them.
class KERNKEEP_API Array {
 public:
  /// The elements are not initialised.
  Array(DType type, const Dims& shape);

  DType dtype() const noexcept { return output_.view().dtype(); }
  const Dims& shape() const noexcept { return output_.view().shape(); }
  std::int64_t size() const noexcept { return output_.view().size(); }
  void* data() const noexcept { return output_.data(); }
  const View& view() const noexcept { return output_.view(); }
  const Output& output() const noexcept { return output_; }

  /// Of a result with `Options::missing`: a boolean array of the same shape that is true for each
  /// missing element. Null if none is.
  const Array* missing() const noexcept { return missing_.get(); }
  /// For kernkeep's own components.
  Array with_missing(Array mask) const;

  /// The elements, valid while the array lives. Throws Error unless `T` is their type.
  template <Element T>
  std::span<T> values() const& {
    require(dtype_of<T>(), size());
    return {static_cast<T*>(data()), static_cast<std::size_t>(size())};
  }
  template <Element T>
  void values() const&& = delete;  // The span would outlive a temporary array.

  /// The only element. Throws Error unless there is exactly one, of type `T`.
  template <Element T>
  T item() const {
    require(dtype_of<T>(), 1);
    return *static_cast<const T*>(data());
  }

 private:
  void require(DType type, std::int64_t elements) const;

  std::shared_ptr<void> memory_;
  Output output_;
  std::shared_ptr<const Array> missing_;
};

}  // namespace kernkeep::inline v1
