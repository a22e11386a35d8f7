#pragma once

#include <vector>

#include "reduce/codegen/kernel_set.hpp"
#include "reduce/plan/layout.hpp"
#include "reduce/run/states.hpp"
#include "reduce/run/team.hpp"

namespace kernkeep::inline v1::engine {

/// Order statistics keep the values of a whole pack of results at once, if each has at most these.
inline constexpr Index longest_column = Index{1} << 16;

/// Picks the loop shape for a reduction along axes, and turns the layout's axes to suit it.
LoopShape choose_shape(Layout& layout, const Pass& pass);

/// The values of each result: the elements of `axes`, or those that `members` lists of the only
/// one.
struct Fiber {
  std::span<const Axis> axes;
  const Member* members = nullptr;
};

/// Reduces one fiber for each element of the kept axes. The results are cut into *tiles*, and the
/// fiber is halved into a tree whose *leaves* are kernel calls. Threads share out tiles and
/// subtrees, but cannot change the tree, and so cannot change a result.
class AxisJob {
 public:
  /// It refers to all of these. With `records`, it writes states in place of results.
  AxisJob(const Layout& layout, const Addresses& origin, const Fiber& fiber, LoopShape shape,
          const kernels::Table& table, const kernels::Arguments& arguments,
          const StateRecords* records = nullptr);

  void run(Team& team);
  void run(Worker& worker);

 private:
  /// Part of the fiber, in C order: whole rows of the axes within the outermost that it divides.
  struct Span {
    Index begin;
    Index size;
  };
  class Tile;

  bool mergeable() const { return table_.pack_size != 0; }
  bool across() const { return shape_ >= LoopShape::across; }
  Index run_length(Span span) const;
  bool is_leaf(Span span) const;
  std::pair<Span, Span> halves(Span span) const;
  Index levels(Span span) const;
  Index sweep() const;
  Index lead() const;
  Index preferred_width() const;
  void set_width(Index width);

  void run_tile(Index number, Worker& worker) const;
  void run_subtrees(Team& team, int depth) const;
  void list_subtrees(Span span, int depth, std::vector<Span>& subtrees) const;
  char* merge_subtrees(const Tile& tile, Span span, int depth, char* states) const;
  char* reduce_subtree(Tile& tile, Span span, Worker& worker) const;
  void reduce_span(Tile& tile, Span span, char* states, Worker& worker) const;
  void reduce_leaf(Tile& tile, Span span, Worker& worker) const;
  void list_runs(Span span, Index runs, Index* offsets) const;
  void finish(Tile& tile, char* states, Worker& worker) const;

  const Layout& layout_;
  const Addresses& origin_;
  Fiber fiber_;
  LoopShape shape_;
  const kernels::Table& table_;
  const kernels::Arguments& arguments_;
  const StateRecords* records_;
  Span whole_;
  Index width_ = 0;
  Index tiles_in_row_ = 0;
  Index tiles_ = 0;
};

}  // namespace kernkeep::inline v1::engine
