#include "reduce/partial/records.hpp"

#include <algorithm>
#include <cstring>
#include <optional>

#include <fmt/core.h>

#include "reduce/call/layout.hpp"
#include "reduce/call/team.hpp"

namespace kernkeep::inline v1::engine {
namespace {

using kernels::lanes;

/// Most items are eight bytes, which are not worth a call.
void copy_item(const char* from, Index size, char* to) {
  if (size == 8) {
    std::memcpy(to, from, 8);
  } else {
    std::memcpy(to, from, size);
  }
}

/// The bytes of a view in C order: its own if they are so already.
class Flattened {
 public:
  explicit Flattened(const View& view) : data_(static_cast<const char*>(view.data())) {
    if (view.strides() == c_strides(view.shape(), view.dtype())) return;
    copy_elements(view, copy_.emplace(view.dtype(), view.shape()).output());
    data_ = static_cast<const char*>(copy_->data());
  }

  const char* data() const { return data_; }

 private:
  const char* data_;
  std::optional<Array> copy_;
};

}  // namespace

void StateRecords::unpack(const char* pack, Index lane, char* record) const {
  for (const auto [offset, size, holds_positions] : fields_) {
    copy_item(pack + offset + lane * size, size, record);
    record += size;
  }
}

void StateRecords::pack(const char* records, Index count, char* pack) const {
  for (Index lane = 0; lane < lanes; ++lane) {
    const char* record = records + std::min(lane, count - 1) * record_size();
    for (const auto [offset, size, holds_positions] : fields_) {
      copy_item(record, size, pack + offset + lane * size);
      record += size;
    }
  }
}

void StateRecords::write(const kernels::Block& block, std::size_t inputs) const {
  const auto* pack = static_cast<const char*>(block.states);
  for (Index next = 0; next < block.outputs; next += lanes, pack += table_.pack_size) {
    const Index first = std::min(next, block.last_pack);
    for (Index output = next; output < std::min(next + lanes, block.outputs); ++output) {
      const Index address = block.origin[inputs] + output * block.output_strides[inputs];
      unpack(pack, output - first, std::bit_cast<char*>(address));
    }
  }
}

Dims StateRecords::shape_of(const View& states) const {
  const Dims& shape = states.shape();
  if (states.stored_dtype() != DType::uint8 || !states.casts().empty() || shape.empty() ||
      shape[shape.size() - 1] != record_size() || (states.data() == nullptr && states.size() > 0)) {
    throw Error(ErrorCode::invalid_argument,
                fmt::format("states of these reducers are uint8 with a last axis of {}, not {} of "
                            "shape {}",
                            record_size(), name_of(states.dtype()), to_string(shape)));
  }
  return std::span(shape.begin(), shape.size() - 1);
}

Array StateRecords::merge(std::span<const View> states, const kernels::Arguments& arguments) const {
  if (states.empty()) throw Error(ErrorCode::invalid_argument, "there are no states to merge");
  const Dims shape = shape_of(states.front());
  std::vector<Flattened> pieces;
  for (const View& piece : states) {
    if (shape_of(piece) != shape) {
      throw Error(ErrorCode::invalid_argument,
                  fmt::format("states of shapes {} and {} cannot be merged", to_string(shape),
                              to_string(shape_of(piece))));
    }
    pieces.emplace_back(piece);
  }

  Array merged(DType::uint8, states.front().shape());
  Scratch scratch;
  auto* const total = static_cast<char*>(scratch.reserve(2 * table_.pack_size));
  char* const later = total + table_.pack_size;
  for (Index first = 0, records = element_count(shape); first < records; first += lanes) {
    const Index count = std::min<Index>(lanes, records - first);
    pack(pieces.front().data() + first * record_size(), count, total);
    for (const Flattened& piece : std::span(pieces).subspan(1)) {
      pack(piece.data() + first * record_size(), count, later);
      table_.merge(total, later, 1, arguments);
    }
    for (Index lane = 0; lane < count; ++lane) {
      unpack(total, lane, static_cast<char*>(merged.data()) + (first + lane) * record_size());
    }
  }
  return merged;
}

bool StateRecords::finish(const View& states, const kernels::Arguments& arguments,
                          std::size_t inputs, std::span<const Array> results) const {
  const Flattened records(states);
  Addresses origin{};
  Addresses strides{};
  for (std::size_t slot = 0; slot < results.size(); ++slot) {
    origin[inputs + slot] = reinterpret_cast<Index>(results[slot].data());
    strides[inputs + slot] = static_cast<Index>(size_of(results[slot].dtype()));
  }
  return finish(records.data(), results.front().size(), arguments, origin.data(), strides.data(),
                inputs + results.size());
}

bool StateRecords::finish(const char* records, Index count, const kernels::Arguments& arguments,
                          const Index* origin, const Index* strides, std::size_t streams) const {
  Addresses next;
  std::copy_n(origin, streams, next.begin());
  Scratch scratch;
  Index first_refused = none_refused;
  kernels::Block block{.arguments = &arguments,
                       .origin = next.data(),
                       .output_strides = strides,
                       .strides = strides,
                       .states = scratch.reserve(table_.pack_size),
                       .first_refused = &first_refused};
  for (Index first = 0; first < count; first += lanes) {
    block.outputs = std::min<Index>(lanes, count - first);
    pack(records + first * record_size(), block.outputs, static_cast<char*>(block.states));
    table_.finish(block);
    for (std::size_t s = 0; s < streams; ++s) next[s] += lanes * strides[s];
  }
  return first_refused == none_refused;
}

void StateRecords::move_positions(char* record, Index distance) const {
  change_positions(record, [&](Index position) { return position + distance; });
}

void StateRecords::merge_rows(char* records, Index rows, Index columns,
                              const kernels::Arguments& arguments) const {
  Scratch scratch;
  auto* const total = static_cast<char*>(scratch.reserve(2 * table_.pack_size));
  char* const later = total + table_.pack_size;
  for (; rows > 1; rows -= rows / 2) {
    const Index pairs = rows / 2 * columns;
    const Index distance = (rows - rows / 2) * columns * record_size();
    for (Index first = 0; first < pairs; first += lanes) {
      char* const at = records + first * record_size();
      const Index count = std::min<Index>(lanes, pairs - first);
      pack(at, count, total);
      pack(at + distance, count, later);
      table_.merge(total, later, 1, arguments);
      for (Index lane = 0; lane < count; ++lane) unpack(total, lane, at + lane * record_size());
    }
  }
}

}  // namespace kernkeep::inline v1::engine
