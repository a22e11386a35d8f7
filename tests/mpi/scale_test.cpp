// The parts whose cost grows with the number of ranks, at sizes that one machine cannot launch.

#include <gmock/gmock.h>

#include <bit>
#include <climits>
#include <numeric>

#include "blocks.hpp"
#include "failures.hpp"
#include "kernkeep/mpi.hpp"
#include "support/errors.hpp"
#include "tree.hpp"

namespace kernkeep::mpi {
namespace {

using testing::HasSubstr;

constexpr int many = 10'000;

/// Appends the ranks of a subtree in the order that a gather folds them. Returns its depth.
int walk(const Tree& tree, std::vector<int>& order) {
  order.push_back(tree.rank);
  int depth = 0;
  for (int branch = 0; branch < tree.children(); ++branch) {
    const Tree child{tree.child(branch), tree.size};
    EXPECT_EQ(child.parent(), tree.rank);
    depth = std::max(depth, 1 + walk(child, order));
    EXPECT_EQ(tree.branch_to(child.rank), branch);
    EXPECT_EQ(tree.branch_to(order.back()), branch);
  }
  return depth;
}

/// The report that reaches the root of a subtree if each rank fails with `error_of(rank)`.
std::string report(const Tree& tree, const auto& error_of) {
  Failures failures;
  failures.add(tree.rank, "node" + std::to_string(tree.rank / 100), error_of(tree.rank));
  for (int branch = 0; branch < tree.children(); ++branch) {
    failures.append(report({tree.child(branch), tree.size}, error_of));
  }
  return failures.encode();
}

Error error_from(const std::string& encoded) {
  Failures failures;
  failures.append(encoded);
  return failures.as_error(many);
}

TEST(Tree, ReachesEveryRankOnceInOrderAndIsShallow) {
  for (const int size : {1, 2, 3, 4, 5, 63, 64, 65, many}) {
    std::vector<int> order;
    const auto levels = static_cast<int>(std::bit_width(static_cast<unsigned>(size - 1)));
    EXPECT_LE(walk({0, size}, order), levels);
    EXPECT_EQ((Tree{0, size}.children()), levels);
    std::vector<int> ranks(size);
    std::iota(ranks.begin(), ranks.end(), 0);
    EXPECT_EQ(order, ranks);
  }
  EXPECT_EQ((Tree{0, INT_MAX}.children()), 31);
}

TEST(Failures, OneCauseOnEveryRankIsToldOnceWithEveryHost) {
  const std::string encoded =
      report({0, many}, [](int) { return Error(ErrorCode::io, "no input", {"disk on fire"}); });
  EXPECT_LT(encoded.size(), 4000U);
  const Error error = error_from(encoded);
  EXPECT_EQ(error.summary(), "10000 of 10000 ranks failed");
  EXPECT_THAT(error.causes(),
              testing::ElementsAre(
                  testing::AllOf(testing::StartsWith("ranks 0-99 on node0; 100-199 on node1; "),
                                 testing::EndsWith("; 9900-9999 on node99: no input")),
                  "  disk on fire"));
}

TEST(Failures, ManyDifferentCausesAreBoundedButEveryRankIsNamed) {
  const auto error_of = [](int rank) {
    const std::string number = std::to_string(rank);
    return Error(ErrorCode::io, "trouble " + number, {"cause " + number, std::string(2000, 'x')});
  };
  const std::string encoded = report({0, many}, error_of);
  EXPECT_LT(encoded.size(), 3 * Failures::most_detail);
  const std::string message = error_from(encoded).what();
  EXPECT_THAT(message, HasSubstr("rank 0 on node0: trouble 0\n    cause 0\n"));
  EXPECT_THAT(message, HasSubstr("rank 9999 on node99: trouble 9999\n    (details left out"));
}

TEST(Blocks, OneMisplacedAmongManyIsFound) {
  const auto grid = [](int shift) {
    std::string encoded;
    for (int rank = 0; rank < many; ++rank) {
      encoded +=
          encode_block(rank, {rank / 100 * 3, rank % 100 * 2 + (rank == 4321 ? shift : 0)}, {3, 2});
    }
    return encoded;
  };
  check_blocks(grid(0), {300, 200});
  EXPECT_THAT([&] { check_blocks(grid(1), {300, 200}); },
              test::fails_with(ErrorCode::invalid_argument,
                               "ranks 4321 and 4322 overlap at offsets (129, 44)"));
}

TEST(Communicator, IsRefusedBeforeMpiInit) {
  EXPECT_THAT([] { Communicator{MPI_COMM_WORLD}; },
              test::fails_with(ErrorCode::invalid_argument, "MPI_Init"));
}

}  // namespace
}  // namespace kernkeep::mpi
