#include <random>

#include "ranks.hpp"
#include "support/effort.hpp"

namespace kernkeep::test {
namespace {

using mpi::Communicator;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

struct Box {
  Dims offsets;
  Dims shape;
};

/// Seven blocks in no order, from cutting one block at a time. They form no grid, and some are
/// empty.
std::vector<Box> random_blocks(const Dims& whole, std::mt19937& random) {
  std::vector<Box> blocks{{std::vector<int>(whole.size()), whole}};
  while (blocks.size() < 7) {
    Box& low = blocks[random() % blocks.size()];
    Box high = low;
    const std::size_t axis = random() % whole.size();
    low.shape[axis] = static_cast<std::int64_t>(random() % (high.shape[axis] + 1));
    high.offsets[axis] += low.shape[axis];
    high.shape[axis] -= low.shape[axis];
    blocks.push_back(high);
  }
  std::ranges::shuffle(blocks, random);
  return blocks;
}

View part_of(View view, const Box& box) {
  for (std::int64_t axis = 0; axis < std::ssize(box.shape); ++axis) {
    view = view.slice(axis, {box.offsets[axis], box.offsets[axis] + box.shape[axis]});
  }
  return view;
}

std::string bits_of(const Array& array) {
  return {static_cast<const char*>(array.data()), array.size() * size_of(array.dtype())};
}

class Placed : public Ranks {
 protected:
  /// The error of a sum of ones, of which this rank has `own`.
  std::string refusal(const Box& own, const Dims& whole) const {
    const double one = 1;
    const View piece = View(&one, {}).broadcast_to(own.shape);
    return shared_error(ErrorCode::invalid_argument,
                        [&] { world.reduce(Op::sum, piece, {}, {own.offsets, whole}); });
  }

  const Runtime runtime{settings};
  const Communicator world{MPI_COMM_WORLD, runtime};
};

TEST_F(Placed, AnyBlocksGiveTheBitsAndIndicesOfTheWhole) {
  std::mt19937 random(16);  // NOLINT(bugprone-random-generator-seed)
  const Dims shape{5, 4, 7};
  std::vector<std::int32_t> values(140);
  std::array<bool, 140> keep{};
  const View x(values.data(), shape);
  const View mask(keep.data(), shape);
  const auto input = [&](const Box& box) {
    return Input::expression("-x", {{"x", part_of(x, box).cast(DType::int64)}})
        .where(part_of(mask, box));
  };
  const Input whole = input({{0, 0, 0}, shape});

  for (int round = 0; round < effort(21, 210); ++round) {
    for (std::int32_t& value : values) value = static_cast<std::int32_t>(random() % 9);
    for (bool& kept : keep) kept = random() % 3 != 0;
    Options options{.axes = Dims{}, .keepdims = random() % 2 == 0, .fill = std::int64_t{-77}};
    options.origin = static_cast<std::int64_t>(random() % 2);
    for (int axis = 0; axis < 3; ++axis) {
      if (((1 + round % 7) >> axis & 1) != 0) options.axes->push_back(axis);
    }
    const Reduction reduction({Op::sum, Op::argmin, Op::first, Op::last}, options, runtime);
    const Box own = random_blocks(shape, random)[rank];

    const std::vector<Array> results = world.run(reduction, input(own), {own.offsets, shape});
    world.prepare(reduction, whole);
    const std::vector<Array> expected = reduction.run(whole);
    for (std::size_t r = 0; r < expected.size(); ++r) {
      EXPECT_EQ(results.at(r).shape(), expected[r].shape());
      EXPECT_EQ(bits_of(results.at(r)), bits_of(expected[r])) << "round " << round << ", " << r;
    }
  }
}

TEST_F(Placed, LabelsOfEachPieceMergeToThoseOfTheWhole) {
  std::mt19937 random(15);  // NOLINT(bugprone-random-generator-seed)
  const Dims shape{3, 6, 7};
  std::vector<std::int64_t> values(126);
  std::vector<std::int32_t> labels(42);
  const View whole(values.data(), shape);
  const auto by_region = [&](const Box& box) {
    const Box in_map{{box.offsets[1], box.offsets[2]}, {box.shape[1], box.shape[2]}};
    const Groups regions = Groups::from_labels(part_of(View(labels.data(), {6, 7}), in_map), 5);
    return Reduction({Op::sum, Op::argmax}, {.groups = regions, .fill = std::int64_t{-77}},
                     runtime);
  };

  for (int round = 0; round < effort(8, 80); ++round) {
    for (std::int64_t& value : values) value = static_cast<std::int64_t>(random() % 4);
    for (std::int32_t& label : labels) label = static_cast<std::int32_t>(random() % 5) - 1;
    const Box block = random_blocks(shape, random)[rank];
    const Box row{{0, rank, 0}, {3, rank < 6 ? 1 : 0, 7}};

    const Reduction alone = by_region({{0, 0, 0}, shape});
    world.prepare(alone, whole);
    const std::vector<Array> expected = alone.run(whole);
    for (const auto& results :
         {world.run(by_region(block), part_of(whole, block), {block.offsets, shape}),
          world.run(by_region(row), part_of(whole, row))}) {
      EXPECT_EQ(results.at(0).shape(), (Dims{3, 5}));
      EXPECT_EQ(bits_of(results.at(0)), bits_of(expected[0])) << "round " << round;
      EXPECT_EQ(bits_of(results.at(1)), bits_of(expected[1])) << "round " << round;
    }
  }
}

TEST_F(Placed, RanksMayHaveNoLabelAndTheWholeNoGroups) {
  const std::vector<double> ones(512, 1);
  for (const int count : {0, 1}) {
    const Groups groups = Groups::from_labels(std::vector(2, rank == 3 ? count - 1 : -1), count);
    const Array sums =
        world.reduce(Op::sum, View(ones.data(), {2, 256}), {.axes = Dims{0}, .groups = groups});
    EXPECT_EQ(sums.shape(), (Dims{count, 256}));
    EXPECT_THAT(sums.values<double>(), testing::Each(2));
  }
}

TEST_F(Placed, RanksWithOtherCountsOfLabelsAreRefused) {
  const auto call = [&] {
    const Groups groups = Groups::from_labels(std::vector{rank == 4 ? 2 : 1});
    world.reduce(Op::sum, std::vector{1.0}, {.groups = groups});
  };
  EXPECT_THAT(shared_error(ErrorCode::invalid_argument, call),
              AllOf(HasSubstr("in 2 groups"), HasSubstr("in 3 groups")));
}

TEST_F(Placed, ARankWithNothingNeedsNoOffsetsAndNoCache) {
  const std::vector values{1.0, 2.0};
  const Traffic traffic(cache);
  const bool has_row = rank % 2 == 1;  // So those that merge have none.
  const Array sums = world.reduce(Op::sum, View(values.data(), {has_row ? 1 : 0, has_row ? 2 : 0}),
                                  {.axes = Dims{0}}, {{has_row ? rank / 2 : -9, 0}, {3, 2}});
  EXPECT_THAT(sums.values<double>(), ElementsAre(3, 6));
  EXPECT_EQ(total(traffic.any()), total(runtime.statistics().compiles));
  EXPECT_LE(total(traffic.any()), 2);
}

TEST_F(Placed, AnEmptyWholeIsAsInOneProcess) {
  const View piece(nullptr, DType::float64, {0, rank == 3 ? 1 : 0});
  const Array sums = world.reduce(Op::sum, piece, {.axes = Dims{0}}, {{0, 0}, {0, 3}});
  EXPECT_THAT(sums.values<double>(), ElementsAre(0, 0, 0));
  EXPECT_EQ(world.reduce(Op::sum, piece, {.axes = Dims{1}}, {{0, 0}, {0, 3}}).shape(), Dims{0});
  const auto least = [&] { world.reduce(Op::min, piece, {.axes = Dims{0}}, {{0, 0}, {0, 3}}); };
  EXPECT_THAT(shared_error(ErrorCode::invalid_argument, least), HasSubstr("no values"));
}

TEST_F(Placed, OverlapsAndGapsAreRefusedEvenIfTheyCancel) {
  EXPECT_THAT(refusal({{0, rank == 6 ? 11 : 2 * rank}, {3, 2}}, {3, 14}),
              HasSubstr("the pieces of ranks 5 and 6 overlap at offsets (0, 11)"));
  EXPECT_THAT(refusal({{0, 2 * rank}, {rank == 2 ? 2 : 3, 2}}, {3, 14}),
              HasSubstr("leave a gap: they hold 40 of the 42 elements of shape (3, 14)"));
  EXPECT_THAT(refusal({{0}, {0}}, {5}), HasSubstr("0 of the 5"));
  EXPECT_THAT(refusal({{}, {}}, {}), HasSubstr("overlap"));
}

TEST_F(Placed, ABadPlacementOnOneRankFailsAll) {
  const auto when_rank_4_has = [&](const Box& own, const Dims& whole) {
    return rank == 4 ? refusal(own, whole) : refusal({{rank}, {1}}, {7});
  };
  EXPECT_THAT(when_rank_4_has({{7}, {1}}, {7}),
              AllOf(HasSubstr(here("rank 4")), HasSubstr("outside the whole")));
  EXPECT_THAT(when_rank_4_has({{-1}, {1}}, {7}), HasSubstr("outside the whole"));
  EXPECT_THAT(when_rank_4_has({{INT64_MAX}, {1}}, {7}), HasSubstr("outside the whole"));
  EXPECT_THAT(when_rank_4_has({{4}, {1}}, {-7}), HasSubstr("larger than the whole"));
  EXPECT_THAT(when_rank_4_has({{4, 0}, {1}}, {7}), HasSubstr("one offset and one length"));
  EXPECT_THAT(when_rank_4_has({{0, 0}, {1, 1}}, {1L << 32, 1L << 32}), HasSubstr("2^63"));
  EXPECT_THAT(when_rank_4_has({{4}, {1}}, {8}),
              AllOf(HasSubstr("disagree"), HasSubstr("placed in shape (8)")));

  const std::vector one{1.0};
  const auto call = [&] {
    rank == 4 ? world.reduce(Op::sum, one) : world.reduce(Op::sum, one, {}, {{rank}, {7}});
  };
  EXPECT_THAT(shared_error(ErrorCode::invalid_argument, call), HasSubstr("disagree"));
}

TEST_F(Placed, AllAxesNeedNoOffsetsWhateverTheShapes) {
  const std::array<Dims, 7> shapes{Dims{2, 3}, {}, {0, 4}, {4}, {1, 2, 2}, {3, 2}, {0}};
  std::vector<double> values(6, 1);
  if (rank == 4) values[3] = 50;
  const auto results =
      world.run({{Op::sum, Op::argmax}, {}, runtime}, View(values.data(), shapes[rank]));
  EXPECT_EQ(results[0].item<double>(), 70);
  EXPECT_EQ(results[1].item<std::int64_t>(), 6 + 1 + 4 + 3);
}

}  // namespace
}  // namespace kernkeep::test
