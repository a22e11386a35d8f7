#include "reduce/partial/records.hpp"

#include <algorithm>
#include <cstring>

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

}  // namespace

void StateRecords::unpack(const char* pack, Index lane, char* record) const {
  for (const auto [offset, size, holds_positions] : fields_) {
    copy_item(pack + offset + lane * size, size, record);
    record += size;
  }
}

void StateRecords::pack_lane(const char* record, Index lane, char* pack) const {
  for (const auto [offset, size, holds_positions] : fields_) {
    copy_item(record, size, pack + offset + lane * size);
    record += size;
  }
}

void StateRecords::pack(const char* records, Index count, char* pack) const {
  const Index step = record_size();
  for (const auto [offset, size, holds_positions] : fields_) {
    for (Index lane = 0; lane < lanes; ++lane)
      copy_item(records + std::min(lane, count - 1) * step, size, pack + offset + lane * size);
    records += size;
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

void StateRecords::merge(std::span<char* const> totals, std::span<const char* const> later,
                         const kernels::Arguments& arguments, Scratch& room) const {
  const Index count = std::ssize(totals);
  auto* const packs = static_cast<char*>(room.reserve(2 * table_.pack_size));
  for (Index lane = 0; lane < lanes; ++lane) {
    pack_lane(totals[std::min(lane, count - 1)], lane, packs);
    pack_lane(later[std::min(lane, count - 1)], lane, packs + table_.pack_size);
  }
  table_.merge(packs, packs + table_.pack_size, 1, arguments);
  for (Index lane = 0; lane < count; ++lane) unpack(packs, lane, totals[lane]);
}

bool StateRecords::finish(const char* records, Index step, Index count,
                          const kernels::Arguments& arguments, const Index* origin,
                          const Index* strides, std::size_t streams) const {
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
    for (Index lane = 0; lane < lanes; ++lane) {
      pack_lane(records + std::min(first + lane, count - 1) * step, lane,
                static_cast<char*>(block.states));
    }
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
