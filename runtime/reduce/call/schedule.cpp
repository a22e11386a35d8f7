#include "reduce/call/schedule.hpp"

#include "reduce/axes/along_axes.hpp"
#include "reduce/labels/over_labels.hpp"
#include "reduce/lists/group_plan.hpp"
#include "reduce/lists/over_lists.hpp"
#include "reduce/windows/over_windows.hpp"

namespace kernkeep::inline v1::engine {
namespace {

DomainKind domain_kind(const PlannerInput& given) {
  if (given.domain.windowed) return DomainKind::windows;
  if (!given.domain.grouped) return DomainKind::axes;
  return given.call.options.groups->plan().labels() ? DomainKind::labels : DomainKind::lists;
}

std::unique_ptr<Schedule> ask_planner(const PlannerInput& given, DomainKind domain) {
  if (domain == DomainKind::windows) return std::make_unique<OverWindows>(given);
  if (domain == DomainKind::axes) return std::make_unique<AlongAxes>(given);
  if (domain == DomainKind::labels && OverLabels::takes(given))
    return std::make_unique<OverLabels>(given);
  return std::make_unique<OverLists>(given);
}

}  // namespace

std::unique_ptr<Schedule> make_schedule(const PlannerInput& given) {
  const DomainKind domain = domain_kind(given);
  std::unique_ptr<Schedule> schedule = ask_planner(given, domain);
  if (!possible_shapes(given.pass, domain).contains(schedule->shapes)) {
    throw Error(ErrorCode::internal, "a planner picked a loop shape that it does not list");
  }
  return schedule;
}

LoopShapeSet possible_shapes(const Pass& pass, DomainKind domain) {
  if (domain == DomainKind::windows) return OverWindows::possible_shapes(pass);
  if (domain == DomainKind::lists) return OverLists::possible_shapes(pass);
  if (domain == DomainKind::axes) return AlongAxes::possible_shapes();
  if (!pass.mergeable()) return OverLists::possible_shapes(pass);
  LoopShapeSet shapes = OverLabels::possible_shapes();
  shapes.add(LoopShape::across);  // Long rows are taken as lists.
  return shapes;
}

}  // namespace kernkeep::inline v1::engine
