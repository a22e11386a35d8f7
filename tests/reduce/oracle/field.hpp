#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "kernkeep/view.hpp"
#include "reduce/oracle/numbers.hpp"

namespace kernkeep::test {

/// Zeroed memory between two inaccessible pages, since a sanitizer cannot see into a kernel. Pages
/// that are never written cost nothing.
class GuardedMemory {
 public:
  /// The bytes lie `gap` bytes from the lower guard, or with `at_end` from the upper one.
  explicit GuardedMemory(std::size_t size, bool at_end = true, std::size_t gap = 0);

  std::span<std::byte> bytes() const { return bytes_; }

 private:
  std::shared_ptr<std::byte> mapping_;
  std::span<std::byte> bytes_;
};

/// How values are stored and read: all of a view that is compiled into a kernel.
struct Format {
  DType stored = DType::float64;
  std::endian order = std::endian::native;
  std::vector<DType> casts{};

  DType type() const { return casts.empty() ? stored : casts.back(); }
};

/// Where the elements lie. The default is C order, against the upper guard page.
struct Layout {
  Dims order{};       ///< The axes from the slowest in memory to the fastest.
  Dims steps{};       ///< For each axis, the step of a slice, or 0 to broadcast one element.
  Index margin = 0;   ///< Unused elements at the end of every axis.
  Index padding = 0;  ///< Unused bytes after every element, as in a packed record.
  bool at_end = true;
  std::size_t gap = 0;
};

/// An array in guarded memory. Its view is a chain of slices, casts, a transpose and a broadcast,
/// while its values are found by address arithmetic that does not ask the view. Copies share the
/// memory.
class Field {
 public:
  Field(Format format, const Dims& shape, const Layout& layout = {});
  Field(Format format, const Dims& shape, const Numbers& values, const Layout& layout = {});

  /// Stores values, given in C order, after converting each to the stored type.
  void assign(const Numbers& values);
  /// The values that the view should show, in C order.
  Numbers values() const;
  /// Whether the bytes between the elements are as the constructor left them.
  bool gaps_are_untouched() const;

  DType type() const { return format_.type(); }
  const Dims& shape() const { return shape_; }
  const View& view() const { return view_; }
  Output output() const { return {origin(), format_.stored, shape_, strides_}; }
  /// From the lowest byte of any element to the highest.
  std::span<std::byte> bytes() const { return memory_.bytes(); }
  std::string describe() const;

 private:
  std::byte* origin() const;

  Format format_;
  Dims shape_;
  Dims strides_;
  GuardedMemory memory_;
  View view_;
};

Index product(const Dims& shape);
std::string to_string(const Dims& dims);
/// The offset of every element, in C order.
std::vector<Index> offsets_of(const Dims& shape, const Dims& strides);
/// The elements of any view, in C order.
Numbers values_of(const View& view);

}  // namespace kernkeep::test
