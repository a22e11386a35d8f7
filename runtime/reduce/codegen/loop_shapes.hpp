#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <initializer_list>
#include <string_view>

#include "reduce/kernels/abi.hpp"

// The table of loop shapes.
namespace kernkeep::inline v1::engine {

using kernels::LoopShape;

struct LoopShapeInfo {
  LoopShape shape;
  /// Its word in a recipe, which a header in kernels/ defines.
  std::string_view word;
  /// Whether each lane is a result of its own, so that a step takes one value of sixteen results.
  bool result_in_each_lane;
  /// Raise it when the shape's results, or what it asks of a Block, change.
  int revision = 1;
};

inline constexpr auto loop_shapes = std::to_array<LoopShapeInfo>({
    {LoopShape::along, "along", false},
    {LoopShape::along_strided, "along_strided", false},
    {LoopShape::along_listed, "along_listed", false},
    {LoopShape::across, "across", true},
    {LoopShape::across_strided, "across_strided", true},
    {LoopShape::across_rows, "across_rows", true},
    {LoopShape::groups, "groups", true},
    {LoopShape::groups_strided, "groups_strided", true},
    {LoopShape::stack, "stack", true},
    {LoopShape::windows, "windows", true},
    {LoopShape::windows_strided, "windows_strided", true},
    {LoopShape::windows_sorted, "windows_sorted", true},
    {LoopShape::windows_gathered, "windows_gathered", true},
    {LoopShape::windows_ranked, "windows_ranked", true},
    {LoopShape::labels, "labels", false, 2},
    {LoopShape::labels_stack, "labels_stack", true},
});

constexpr std::size_t number_of(LoopShape shape) { return static_cast<std::size_t>(shape); }
constexpr const LoopShapeInfo& info_of(LoopShape shape) { return loop_shapes[number_of(shape)]; }

static_assert(std::ranges::all_of(loop_shapes,
                                  [](const auto& row) { return &info_of(row.shape) == &row; }),
              "a loop shape's row is found by its number");

class LoopShapeSet {
 public:
  constexpr LoopShapeSet() = default;
  constexpr LoopShapeSet(LoopShape only) { add(only); }
  constexpr LoopShapeSet(std::initializer_list<LoopShape> shapes) {
    for (const LoopShape shape : shapes) add(shape);
  }

  constexpr void add(LoopShapeSet more) { members_ |= more.members_; }
  constexpr void add(LoopShape shape) { members_ |= std::uint32_t{1} << number_of(shape); }
  constexpr bool contains(LoopShapeSet some) const { return (some.members_ & ~members_) == 0; }

  void for_each(auto visit) const {
    for (const LoopShapeInfo& row : loop_shapes) {
      if (contains(row.shape)) visit(row.shape);
    }
  }

 private:
  static_assert(loop_shapes.size() <= 32);
  std::uint32_t members_ = 0;
};

}  // namespace kernkeep::inline v1::engine
