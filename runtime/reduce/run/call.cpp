#include "reduce/run/call.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "reduce/ops/arguments.hpp"
#include "reduce/ops/operations.hpp"
#include "reduce/run/axis_job.hpp"
#include "reduce/run/group_job.hpp"

namespace kernkeep::inline v1::engine {
namespace {

const std::vector<double>* q_list(const Reducer& reducer, const Options& options) {
  return takes_q(reducer) ? std::get_if<std::vector<double>>(&options.q) : nullptr;
}

/// All that `choose_shape`, or with groups `GroupJob`, may pick.
LoopShapeSet possible_shapes(const Options& options) {
  using enum LoopShape;
  if (!options.groups) return {along, along_strided, across, across_strided, across_rows};
  if (options.groups->plan().long_groups().empty()) return {across, groups, groups_strided, stack};
  return {along, along_strided, along_listed, across, groups, groups_strided, stack};
}

}  // namespace

/// The results of one pass, as streams.
class Call::Destination {
 public:
  /// `strides` must outlive this. Any before those of the result's own axes is that of `q`.
  void add(void* data, const Dims& strides, std::size_t rank) {
    const bool has_q_axis = strides.size() > rank;
    if (has_q_axis) fraction_stride = strides[0];
    streams_[size_++] = {data, strides.begin() + (has_q_axis ? 1 : 0)};
  }

  std::span<const ResultStream> streams() const { return {streams_.data(), size_}; }

  Index fraction_stride = 0;

 private:
  std::array<ResultStream, max_reducers> streams_;
  std::size_t size_ = 0;
};

Call::Call(std::span<const Reducer> reducers, const Options& options, const Runtime& runtime,
           const Input& input)
    : reducers_(reducers), options_(options), runtime_(runtime), input_(input) {
  const Dims& shape = input.shape();
  if (options.axes) {
    reduced_ = resolve_axes(*options.axes, shape.size());
  } else {
    reduced_ = options.groups ? resolve_axes({-1}, shape.size()) : ~AxisSet{0};
  }
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (!contains(reduced_, axis)) {
      shape_.push_back(shape[axis]);
    } else if (options.groups) {
      options.groups->plan().check_fit(shape[axis]);
      shape_.push_back(options.groups->size());
    } else if (options.keepdims) {
      shape_.push_back(1);
    }
  }
}

ResultType Call::result_type(std::size_t result) const {
  ResultType type{result_dtype(reducers_[result], input_)};
  if (const auto* list = q_list(reducers_[result], options_))
    type.shape.push_back(std::ssize(*list));
  for (const std::int64_t length : shape_) type.shape.push_back(length);
  return type;
}

Layout::Spec Call::spec(Index first_position) const {
  const bool grouped = options_.groups.has_value();
  return {reduced_, grouped || options_.keepdims, grouped, first_position + options_.origin};
}

LoopShape Call::axis_shape(const Pass& pass) const {
  const Dims strides = c_strides(shape_, DType::uint8);
  Layout layout(pass, input_, spec(), {{{nullptr, strides.begin()}}});
  return choose_shape(layout, pass);
}

LoopShapeSet Call::shapes(const Pass& pass) const {
  if (element_count(shape_) == 0) return {};
  if (!options_.groups) return axis_shape(pass);
  const Dims strides = c_strides(shape_, DType::uint8);
  Layout layout(pass, input_, spec(), {{{nullptr, strides.begin()}}});
  return GroupJob(layout, options_.groups->plan(), pass).shapes();
}

void Call::prepare_any_layout() const {
  for_each_pass(reducers_, [&](const Pass& pass) {
    const KernelSet loaded(runtime_, pass, input_, possible_shapes(options_));
  });
}

void Call::check_readable() const {
  for (const View& view : input_.views()) {
    if (view.data() || view.size() == 0) continue;
    throw Error(ErrorCode::invalid_argument, "the input is a null pointer");
  }
}

void Call::check_not_empty(const Pass& pass) const {
  if (options_.groups || !std::holds_alternative<std::monostate>(options_.fill)) return;
  for (std::size_t axis = 0; axis < input_.shape().size(); ++axis) {
    if (input_.shape()[axis] != 0 || !contains(reduced_, axis)) continue;
    for (std::size_t slot = 0; slot < pass.size(); ++slot) {
      if (of_nothing(pass[slot]) != OfNothing::missing) continue;
      throw Error(ErrorCode::invalid_argument,
                  fmt::format("{} has no values, as axis {} has length 0: give a fill value",
                              pass[slot].name(), axis));
    }
  }
}

Index Call::work(const Pass& pass, Index values) const {
  // Selecting a value takes several times as long as adding it, and so does gathering it.
  const Index weight = Index{pass.mergeable() ? 1 : 8} * (options_.groups ? 4 : 1);
  return std::min(values, INT64_MAX / weight) * weight;
}

void Call::run(const std::function<const Output&(std::size_t)>& output_at) const {
  check_readable();
  for_each_pass(reducers_, [&](const Pass& pass) {
    Destination destination;
    for (std::size_t slot = 0; slot < pass.size(); ++slot) {
      const Output& output = output_at(pass.result_of(slot));
      destination.add(output.data(), output.view().strides(), shape_.size());
    }
    run(pass, destination);
  });
}

void Call::run(const Pass& pass, const Destination& destination) const {
  check_not_empty(pass);
  const PassArguments arguments(pass, input_, options_, destination.fraction_stride);
  if (std::ranges::find(shape_, 0) != shape_.end()) return;
  Layout layout(pass, input_, spec(), destination.streams());
  const int threads = runtime_.settings().threads;

  if (options_.groups) {
    const GroupJob job(layout, options_.groups->plan(), pass);
    const KernelSet kernels(runtime_, pass, input_, job.shapes());
    Team team(options_.execution, threads, work(pass, job.work()));
    job.run(kernels, arguments.get(), team);
    const Index refused = team.leader().first_refused;
    if (refused != none_refused) throw arguments.refusal(refused);
  } else {
    const LoopShape shape = choose_shape(layout, pass);
    const KernelSet kernels(runtime_, pass, input_, shape);
    Team team(options_.execution, threads, work(pass, input_.views().front().size()));
    AxisJob(layout, layout.origin(), {layout.reduced.all()}, shape, kernels[shape], arguments.get())
        .run(team);
    if (team.leader().first_refused != none_refused) throw arguments.refusal(std::nullopt);
  }
}

Pass Call::only_pass() const {
  if (options_.groups) {
    throw Error(ErrorCode::invalid_argument, "a reduction over groups cannot be done in pieces");
  }
  for (const Reducer& reducer : reducers_) {
    if (reducer.mergeable()) continue;
    throw Error(
        ErrorCode::invalid_argument,
        fmt::format("{} is not mergeable: it needs all of its values at once", reducer.name()));
  }
  return {reducers_, 0};
}

Array Call::partial(Index first_position) const {
  const Pass pass = only_pass();
  check_readable();
  const PassArguments arguments(pass, input_, options_);
  const LoopShape shape = axis_shape(pass);
  const KernelSet loaded(runtime_, pass, input_, shape);
  const kernels::Table& table = loaded[shape];
  const StateRecords records(table);

  Dims with_records = shape_;
  with_records.push_back(records.record_size());
  Array states(DType::uint8, with_records);
  if (states.size() == 0) return states;
  Layout layout(pass, input_, spec(first_position),
                {{{states.data(), states.view().strides().begin()}}});
  choose_shape(layout, pass);
  Team team(options_.execution, runtime_.settings().threads, input_.views().front().size());
  AxisJob(layout, layout.origin(), {layout.reduced.all()}, shape, table, arguments.get(), &records)
      .run(team);
  return states;
}

Array Call::merge(std::span<const View> states) const {
  const Pass pass = only_pass();
  const PassArguments arguments(pass, input_, options_);
  const LoopShape shape = axis_shape(pass);
  return StateRecords(KernelSet(runtime_, pass, input_, shape)[shape])
      .merge(states, arguments.get());
}

std::vector<Array> Call::finish(const View& states) const {
  const Pass pass = only_pass();
  const PassArguments arguments(pass, input_, options_);
  const LoopShape shape = axis_shape(pass);
  const StateRecords records(KernelSet(runtime_, pass, input_, shape)[shape]);

  std::vector<Array> results;
  for (const Reducer& reducer : reducers_) {
    results.emplace_back(result_dtype(reducer, input_), records.shape_of(states));
  }
  std::vector<const Array*> by_slot;
  by_slot.reserve(pass.size());
  for (std::size_t slot = 0; slot < pass.size(); ++slot) {
    by_slot.push_back(&results[pass.result_of(slot)]);
  }
  const std::size_t inputs = input_.views().size() + (pass.needs_positions() ? 1 : 0);
  if (!records.finish(states, arguments.get(), inputs, by_slot)) {
    throw arguments.refusal(std::nullopt);
  }
  return results;
}

}  // namespace kernkeep::inline v1::engine
