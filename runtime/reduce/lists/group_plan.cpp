#include "reduce/lists/group_plan.hpp"

#include <fmt/core.h>

#include "os/publication.hpp"
#include "reduce/array/geometry.hpp"

namespace kernkeep::inline v1::engine {

GroupPlan::GroupPlan(GroupLists lists) {
  os::publish<const ListPlan>(lists_, nullptr, new ListPlan(std::move(lists)));
}

GroupPlan::~GroupPlan() { delete os::acquire(lists_); }

void GroupPlan::check_fit(const Dims& lengths) const {
  if (!labels_) {
    lists().check_fit(lengths[0]);
    return;
  }
  const Dims& shape = labels_->shape();
  if (lengths == shape) return;
  throw Error(ErrorCode::invalid_argument,
              shape.size() == 1
                  ? fmt::format("labels has {} entries, which does not match an axis of length {}",
                                shape[0], lengths[0])
                  : fmt::format("labels has shape {}, which does not match axes of lengths {}",
                                to_string(shape), to_string(lengths)));
}

const ListPlan& GroupPlan::lists() const {
  return os::made_once(lists_, [&] { return std::make_unique<const ListPlan>(labels_->lists()); });
}

std::optional<DType> GroupPlan::weight_type() const {
  if (labels_ || !lists().weights()) return std::nullopt;
  return lists().weights().type();
}

}  // namespace kernkeep::inline v1::engine
