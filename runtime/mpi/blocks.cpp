#include "blocks.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <vector>

#include "message.hpp"

namespace kernkeep::inline v1::mpi {
namespace {

struct Block {
  struct Range {
    std::int64_t begin;
    std::int64_t end;
  };
  int rank;
  std::vector<Range> ranges;
};

std::vector<Block> decode(std::string_view encoded, std::size_t axes) {
  std::vector<Block> blocks;
  for (MessageReader reader(encoded); reader.more();) {
    blocks.push_back({reader.number<int>(), std::vector<Block::Range>(axes)});
    for (Block::Range& range : blocks.back().ranges) {
      range = {reader.number<std::int64_t>(), reader.number<std::int64_t>()};
    }
  }
  return blocks;
}

/// The axis along which a block has the fewest others beside it.
std::size_t most_divided_axis(const std::vector<Block>& blocks, const Dims& whole) {
  std::vector<__int128_t> crowding(whole.size());
  for (std::size_t axis = 0; axis < whole.size(); ++axis) {
    for (const Block& block : blocks) {
      crowding[axis] += block.ranges[axis].end - block.ranges[axis].begin;
    }
    crowding[axis] /= whole[axis];
  }
  return std::ranges::min_element(crowding) - crowding.begin();
}

void refuse_overlap(const Block& a, const Block& b) {
  for (std::size_t axis = 0; axis < a.ranges.size(); ++axis) {
    if (a.ranges[axis].end <= b.ranges[axis].begin) return;
    if (b.ranges[axis].end <= a.ranges[axis].begin) return;
  }
  Dims shared;
  for (std::size_t axis = 0; axis < a.ranges.size(); ++axis) {
    shared.push_back(std::max(a.ranges[axis].begin, b.ranges[axis].begin));
  }
  throw Error(
      ErrorCode::invalid_argument,
      fmt::format("the pieces of ranks {} and {} overlap at offsets ({}); leave halos out",
                  std::min(a.rank, b.rank), std::max(a.rank, b.rank), fmt::join(shared, ", ")));
}

/// Sweeps along one axis, so that n blocks in a square grid take n^1.5 comparisons, not n^2.
void refuse_overlaps(std::vector<Block>& blocks, const Dims& whole) {
  if (blocks.size() < 2) return;
  if (whole.empty()) refuse_overlap(blocks[0], blocks[1]);
  const std::size_t axis = most_divided_axis(blocks, whole);
  std::ranges::sort(blocks, {}, [&](const Block& block) {
    return std::pair(block.ranges[axis].begin, block.rank);
  });
  for (auto block = blocks.begin(); block != blocks.end(); ++block) {
    const std::int64_t end = block->ranges[axis].end;
    for (auto next = block + 1; next != blocks.end() && next->ranges[axis].begin < end; ++next) {
      refuse_overlap(*block, *next);
    }
  }
}

}  // namespace

std::string encode_block(int rank, const Dims& offsets, const Dims& shape) {
  std::string message;
  put(message, rank);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    put(message, offsets[axis], offsets[axis] + shape[axis]);
  }
  return message;
}

void check_blocks(std::string_view encoded, const Dims& whole) {
  std::vector<Block> blocks = decode(encoded, whole.size());
  refuse_overlaps(blocks, whole);

  std::int64_t held = 0;
  for (const Block& block : blocks) {
    std::int64_t size = 1;
    for (const auto [begin, end] : block.ranges) size *= end - begin;
    held += size;
  }
  std::int64_t elements = 1;
  for (const std::int64_t length : whole) elements *= length;
  if (held == elements) return;
  throw Error(ErrorCode::invalid_argument,
              fmt::format("the pieces leave a gap: they hold {} of the {} elements of shape ({})",
                          held, elements, fmt::join(whole, ", ")));
}

}  // namespace kernkeep::inline v1::mpi
