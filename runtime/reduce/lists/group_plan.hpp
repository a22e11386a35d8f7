#pragma once

#include <atomic>
#include <optional>

#include "reduce/labels/labels.hpp"
#include "reduce/lists/list_plan.hpp"
#include "resolve/serial.hpp"

namespace kernkeep::inline v1::engine {

/// What stands behind Groups: index lists, or labels.
class GroupPlan {
 public:
  explicit GroupPlan(GroupLists lists);
  explicit GroupPlan(Labels labels) : labels_(std::move(labels)) {}
  GroupPlan(const GroupPlan&) = delete;
  GroupPlan& operator=(const GroupPlan&) = delete;
  ~GroupPlan();

  /// Tells these groups from all others that the process has had.
  std::uint64_t serial() const { return serial_; }
  Index size() const { return labels_ ? labels_->count() : lists().size(); }
  Index extent() const { return labels_ ? labels_->size() : lists().extent(); }
  /// How many axes they lie along.
  std::size_t rank() const { return labels_ ? labels_->shape().size() : 1; }
  /// Throws Error unless the groups fit axes of these lengths.
  void check_fit(const Dims& lengths) const;

  /// Null unless the groups were made from labels.
  const Labels* labels() const { return labels_ ? &*labels_ : nullptr; }
  /// Those of labels are made by the first call that wants them.
  const ListPlan& lists() const;
  /// The type of the weights of the entries, if they have any.
  std::optional<DType> weight_type() const;

 private:
  std::uint64_t serial_ = resolve::next_serial();
  std::optional<Labels> labels_;
  mutable std::atomic<const ListPlan*> lists_{nullptr};
};

}  // namespace kernkeep::inline v1::engine
