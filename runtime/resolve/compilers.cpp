#include "resolve/compilers.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cachekey/spelling.hpp"
#include "jit/toolchain.hpp"
#include "os/cpus.hpp"
#include "os/log.hpp"

namespace kernkeep::inline v1::resolve {
namespace {

/// Each takes a hundred megabytes or more, on a node whose memory is meant for the host.
constexpr int most_compilers = 8;

std::size_t compilers_allowed(const Settings& settings) {
  const int threads =
      settings.threads > 0 ? std::min(settings.threads, os::allowed_cpus()) : os::default_threads();
  return static_cast<std::size_t>(std::min(threads, most_compilers));
}

}  // namespace

Compilers::Compilers(const Settings& settings, std::span<const Order* const> orders,
                     const Schedule& schedule)
    : settings_(&settings), orders_(orders), schedule_(&schedule), most_(schedule.jobs) {}

bool Compilers::has_room() {
  if (most_ == 0) most_ = compilers_allowed(*settings_);
  return tasks_.size() < most_;
}

void Compilers::start(std::size_t index) {
  if (idle_.empty()) idle_.push_back(&all_.emplace_back(*settings_));
  const Task& task = tasks_.emplace_back(Task{index, idle_.back()});
  idle_.pop_back();
  task.compiler->start(orders_[index]->recipe->name, orders_[index]->identity);
}

std::size_t Compilers::wait() {
  std::vector<jit::Compiler*> busy(tasks_.size());
  std::ranges::transform(tasks_, busy.begin(), &Task::compiler);
  return tasks_[jit::Compiler::wait_for_one(busy)].index;
}

store::Product Compilers::take(std::size_t index) {
  const auto place = std::ranges::find(tasks_, index, &Task::index);
  const Task task = *place;
  tasks_.erase(place);
  idle_.push_back(task.compiler);
  if (schedule_->after_each) schedule_->after_each();

  jit::Object object = task.compiler->finish();
  jit::show_warnings(*orders_[index]->recipe, object);
  const bool ours = object.toolchain == jit::toolchain_identity();
  if (!ours) {
    os::warn_once("toolchain",
                  fmt::format("the compiler is {} but the library expects {}, so kernels are not "
                              "cached; install both from one build",
                              quote(object.toolchain), quote(jit::toolchain_identity())));
  }
  return {std::move(object.bytes), ours};
}

}  // namespace kernkeep::inline v1::resolve
