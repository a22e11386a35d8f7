#include "reduce/partial/states.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include <fmt/core.h>

#include "reduce/call/results.hpp"

namespace kernkeep::inline v1::engine {
namespace {

/// With its kernel loaded.
const Stage& only_stage(const Call& call) {
  const CallArguments& arguments = call.arguments();
  if (const auto reason = why_not_in_pieces(arguments.reducers, arguments.options)) {
    throw Error(ErrorCode::invalid_argument, *reason);
  }
  if (call.plan().stages().size() > 1) {
    throw Error(
        ErrorCode::invalid_argument,
        "reducers that read the values as different types cannot be done in pieces together");
  }
  if (!call.plan().is_loaded()) call.plan().load(arguments.runtime);
  return call.plan().stages().front();
}

/// Every loop shape that leaves states lays them out alike.
const kernels::Table& table_of(const Stage& stage) {
  const kernels::Table* found = nullptr;
  stage.schedule->shapes.for_each([&](LoopShape shape) {
    if (stage.bound.kernels[shape].pack_size != 0) found = &stage.bound.kernels[shape];
  });
  if (!found) throw Error(ErrorCode::internal, "a planner picked no kernel that leaves states");
  return *found;
}

/// Positions count in C order over the reduced axes, of the piece and of the whole.
Index position_in_whole(Index position, const Dims& piece, AxisSet reduced,
                        const Placement& placement) {
  Index placed = 0;
  Index stride = 1;
  for (std::size_t axis = piece.size(); axis-- > 0;) {
    if (!contains(reduced, axis)) continue;
    placed += (placement.offsets[axis] + position % piece[axis]) * stride;
    position /= piece[axis];
    stride *= placement.shape[axis];
  }
  return placed;
}

/// For each axis of a patch, how many bytes into `total` each of its indices lies.
std::vector<std::vector<Index>> places_in(const Array& total, const StatePatch& patch,
                                          const Domain& domain) {
  const Dims own = StateTag::shape_of(patch.states);
  const auto require = [&](bool holds) {
    if (holds) return;
    throw Error(ErrorCode::invalid_argument,
                fmt::format("states of shape {} do not fit among those of shape {}", to_string(own),
                            to_string(StateTag::shape_of(total.view()))));
  };
  require(own.size() + 1 == total.shape().size() &&
          (patch.offsets.empty() || patch.offsets.size() == own.size()));
  std::vector<std::vector<Index>> places(own.size());
  for (std::size_t axis = 0; axis < own.size(); ++axis) {
    const bool is_listed = domain.grouped && !patch.groups.empty() &&
                           std::cmp_equal(axis, std::countr_zero(domain.reduced));
    require(!is_listed || std::ssize(patch.groups) == own[axis]);
    const Index offset = patch.offsets.empty() ? 0 : patch.offsets[axis];
    for (Index i = 0, previous = -1; i < own[axis]; ++i) {
      const Index index = offset + (is_listed ? patch.groups[i] : i);
      require(index > previous && index < total.shape()[axis]);
      places[axis].push_back(index * total.view().strides()[axis]);
      previous = index;
    }
  }
  return places;
}

/// Calls `visit` with each address that takes one of `places` along every axis, in C order.
void for_each_place(std::span<const std::vector<Index>> places, char* first, const auto& visit) {
  if (places.empty()) return visit(first);
  for (const Index place : places.front()) for_each_place(places.subspan(1), first + place, visit);
}

}  // namespace

bool works_in_pieces(const Call& call) {
  return !why_not_in_pieces(call.arguments().reducers, call.arguments().options) &&
         call.plan().stages().size() == 1;
}

States::States(const Call& call)
    : call_(call),
      stage_(only_stage(call)),
      records_(table_of(stage_)),
      tag_(call.arguments(), call.plan().domain()) {}

Array States::room_for(Dims shape) const {
  shape.push_back(state_size());
  return {DType::uint8, shape};
}

Array States::of_piece(std::optional<Index> first_position) const {
  call_.check_readable();
  const CallArguments& call = call_.arguments();
  const Domain& domain = call_.plan().domain();
  Array states = room_for(domain.shape);
  if (states.size() == 0) return states;

  // The records are the one result.
  const Stage stage(stage_.bound, call, domain, {&states.view().strides(), 1});
  stage.load(call.runtime);
  auto* const bytes = static_cast<char*>(states.data());
  void* const records = bytes + StateTag::size;
  stage.run(call, domain, stage.arguments(),
            stage.origin_of(call, {&records, 1}, first_position.value_or(0)), &records_);

  const bool is_unplaced = !first_position && stage.bound.pass.needs_positions() &&
                           call.input.views().front().size() > 0;
  for (Index at = 0, end = states.size(); at < end; at += state_size())
    tag_.write(bytes + at, is_unplaced ? StateTag::unplaced : 0);
  return states;
}

// A block's values keep their order in the whole, so the kernel picks the same ones either way, and
// need not know of blocks.
Array States::of_piece(const Placement& placement) const {
  const Dims& shape = call_.arguments().input.shape();
  check_placement(shape, placement);
  Array states = of_piece(0);
  if (!stage_.bound.pass.needs_positions() || element_count(shape) == 0) return states;

  const Index origin = call_.arguments().options.origin;
  const AxisSet reduced = call_.plan().domain().reduced;
  for (Index at = StateTag::size, end = states.size(); at < end; at += state_size()) {
    records_.change_positions(static_cast<char*>(states.data()) + at, [&](Index own) {
      return origin + position_in_whole(own - origin, shape, reduced, placement);
    });
  }
  return states;
}

const char* States::checked(const View& states, std::optional<Array>& copy) const {
  StateTag::shape_of(states);
  if (states.strides() != c_strides(states.shape(), DType::uint8)) {
    copy_elements(states, copy.emplace(DType::uint8, states.shape()).output());
  }
  const View& in_order = copy ? copy->view() : states;
  tag_.check(in_order, records_.record_size());
  return static_cast<const char*>(in_order.data());
}

void States::merge_into(const Array& total, const StatePatch& patch) const {
  std::optional<Array> copy;
  const char* next = checked(patch.states, copy);
  if (patch.states.size() == 0) return;
  std::array<char*, kernels::lanes> totals;
  std::array<const char*, kernels::lanes> later;
  std::size_t waiting = 0;
  Scratch room;
  const auto flush = [&] {
    if (waiting > 0)
      records_.merge({totals.data(), waiting}, {later.data(), waiting}, stage_.arguments(), room);
    waiting = 0;
  };

  for_each_place(places_in(total, patch, call_.plan().domain()), static_cast<char*>(total.data()),
                 [&](char* state) {
                   const char* const other = std::exchange(next, next + state_size());
                   const std::uint64_t flags = StateTag::flags_of(state);
                   const std::uint64_t other_flags = StateTag::flags_of(other);
                   if (other_flags == StateTag::absent) return;
                   if (flags == StateTag::absent) {
                     std::memcpy(state, other, state_size());
                     return;
                   }
                   if ((flags & other_flags) != 0)
                     check_without_placement(call_.arguments().reducers);
                   tag_.write(state, flags | other_flags);
                   totals[waiting] = state + StateTag::size;
                   later[waiting] = other + StateTag::size;
                   if (++waiting == totals.size()) flush();
                 });
  flush();
}

Array States::merge(std::span<const StatePatch> patches, const Dims& shape) const {
  Array total = room_for(shape);
  const std::span bytes(static_cast<char*>(total.data()), total.size());
  std::ranges::fill(bytes, 0);
  for (Index at = 0; at < std::ssize(bytes); at += state_size())
    tag_.write(&bytes[at], StateTag::absent);
  for (const StatePatch& patch : patches) merge_into(total, patch);
  return total;
}

Array States::merge(std::span<const View> states) const {
  if (states.empty()) throw Error(ErrorCode::invalid_argument, "there are no states to merge");
  const Dims shape = StateTag::shape_of(states.front());
  std::vector<StatePatch> patches;
  for (const View& piece : states) {
    if (StateTag::shape_of(piece) != shape) {
      throw Error(ErrorCode::invalid_argument,
                  fmt::format("states of shapes {} and {} cannot be merged", to_string(shape),
                              to_string(StateTag::shape_of(piece))));
    }
    patches.push_back({piece});
  }
  return merge(patches, shape);
}

std::vector<Array> States::finish(const View& states) const {
  std::optional<Array> copy;
  const char* const first = checked(states, copy);
  const Dims shape = StateTag::shape_of(states);
  std::vector<ResultType> types;
  std::vector<Array> results;
  std::vector<void*> addresses;
  for (const ResultType& type : call_.plan().result_types()) {
    types.push_back({type.dtype, shape});
    addresses.push_back(results.emplace_back(type.dtype, shape).data());
  }
  if (states.size() == 0) return results;

  const Pass& pass = stage_.bound.pass;
  const auto write = [&](const kernels::Arguments& with, std::span<void* const> targets) {
    Addresses origin{};
    Addresses strides{};
    for (std::size_t slot = 0; slot < targets.size(); ++slot) {
      origin[pass.inputs() + slot] = std::bit_cast<Index>(targets[slot]);
      strides[pass.inputs() + slot] = static_cast<Index>(size_of(pass.slots[slot].written));
    }
    const bool complete =
        records_.finish(first + StateTag::size, state_size(), element_count(shape), with,
                        origin.data(), strides.data(), pass.inputs() + targets.size());
    return complete ? none_refused : 0;
  };
  write_results(stage_, {types, addresses, {}, results, false}, write);
  return results;
}

}  // namespace kernkeep::inline v1::engine
