#include "reduce/lists/stack_plan.hpp"

#include <algorithm>

namespace kernkeep::inline v1::engine {
namespace {

// A patch closes at either. Its staged nodes, 128 bytes each for float64, must stay in cache.
constexpr Index patch_groups = 256;
constexpr Index patch_nodes = 1024;

/// Numbers the distinct nodes of a patch. A hash table, since the axis may be far longer.
class Slots {
 public:
  explicit Slots(std::vector<Member>& nodes) : nodes_(nodes) { clear(); }

  Index size() const { return std::ssize(nodes_) - first_; }

  void clear() {
    first_ = std::ssize(nodes_);
    table_.assign(1U << bits, {vacant, 0});
  }

  /// Numbers the nodes anew, in ascending order.
  void sort() {
    std::sort(nodes_.begin() + first_, nodes_.end());
    for (Index slot = 0; slot < size(); ++slot) {
      entry_of(nodes_[first_ + slot]).slot = static_cast<unsigned short>(slot);
    }
  }

  void add(Member node) {
    Entry& entry = entry_of(node);
    if (entry.node == vacant) nodes_.push_back(entry.node = node);
  }

  unsigned short slot_of(Member node) { return entry_of(node).slot; }

 private:
  static constexpr int bits = 12;
  static constexpr Member vacant = max_grouped;
  static_assert(patch_nodes + kernels::short_length < (1 << bits) / 2);

  struct Entry {
    Member node;
    unsigned short slot;
  };

  Entry& entry_of(Member node) {
    std::size_t at = (node * 0x9e3779b1U) >> (32 - bits);
    while (table_[at].node != node && table_[at].node != vacant) at = (at + 1) % (1U << bits);
    return table_[at];
  }

  std::vector<Member>& nodes_;
  Index first_ = 0;
  std::vector<Entry> table_;  ///< 32 KiB, which is too much for a small stack.
};

}  // namespace

StackPlan::StackPlan(const ListPlan& plan)
    : slots_(allocate<unsigned short>(plan.short_members())),
      weights_(plan.weights().blank(plan.short_members())) {
  groups_.reserve(plan.size());  // Patches point into it.
  Slots slots(nodes_);
  unsigned short* next_slot = slots_.get();
  std::vector<Member> open;

  const auto close = [&] {
    patches_.push_back({.node_count = slots.size(),
                        .next_group = Index{open.back()} + 1,
                        .groups = groups_.data() + groups_.size(),
                        .group_count = std::ssize(open),
                        .slots = next_slot});
    slots.sort();
    sort_by_size(open, plan);  // So that the branch predictor learns the loops' lengths.
    for (const Member group : open) {
      const Members members = plan.members(group);
      groups_.push_back({group, static_cast<Member>(members.size)});
      for (Index i = 0; i < members.size && weights_; ++i) {
        weights_.set(next_slot - slots_.get() + i, plan.weights(), members.first + i);
      }
      for (Index i = 0; i < members.size; ++i) *next_slot++ = slots.slot_of(members[i]);
    }
    open.clear();
    slots.clear();
  };

  for (Index group = 0; group < plan.size(); ++group) {
    const Members members = plan.members(group);
    if (members.size > kernels::short_length) continue;
    for (Index i = 0; i < members.size; ++i) slots.add(members[i]);
    open.push_back(static_cast<Member>(group));
    if (std::ssize(open) == patch_groups || slots.size() >= patch_nodes) close();
  }
  if (!open.empty()) close();

  nodes_.resize(nodes_.size() + kernels::node_lookahead);
  const Member* nodes = nodes_.data();
  for (kernels::Patch& patch : patches_) {
    patch.nodes = nodes;
    nodes += patch.node_count;
  }
}

}  // namespace kernkeep::inline v1::engine
