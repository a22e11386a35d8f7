#include <cerrno>

#include "allocation.hpp"
#include "ranks.hpp"
#include "support/effort.hpp"
#include "support/kernels.hpp"

namespace kernkeep::test {
namespace {

using mpi::Communicator;
using testing::AllOf;
using testing::Each;
using testing::HasSubstr;
using testing::StartsWith;

class Failure : public Ranks {
 protected:
  std::string prepare_error(ErrorCode code, const std::vector<Recipe>& recipes) const {
    const Communicator world(MPI_COMM_WORLD, Runtime(settings));
    return shared_error(code, [&] { world.prepare(recipes); });
  }

  /// Runs `call(world)` in a fresh Runtime with the nth allocation of `victim` failing, for each n
  /// until none does. It must succeed everywhere or throw everywhere. Returns how often it threw.
  int starve(int victim, MemoryShortage::Plan plan, const auto& call) const {
    int thrown = 0;
    for (bool struck = true; struck; plan.after += effort(3, 1)) {
      const Communicator world(MPI_COMM_WORLD, Runtime(settings));
      std::optional<MemoryShortage> shortage;
      if (rank == victim) shortage.emplace(plan);
      std::optional<Error> error;
      bool right = false;
      bool threw = true;
      try {
        right = call(world);
        threw = false;
      } catch (const Error& caught) {
        error = caught;
      } catch (const std::bad_alloc&) {
        right = plan.lasting && rank == victim;
      }
      struck = shortage && shortage->struck();
      shortage.reset();

      struck = total(struck) > 0;
      EXPECT_THAT(of_each_rank(threw), Each(threw)) << "allocation " << plan.after;
      if (error) {
        EXPECT_THAT(error->what(), HasSubstr("rank " + std::to_string(victim)));
      } else {
        EXPECT_TRUE(right) << "allocation " << plan.after;
      }
      thrown += threw ? 1 : 0;
    }
    return thrown;
  }
};

TEST_F(Failure, ABuildThatFailsOnOneRankGivesAllItsRealCause) {
  if (rank == 3) settings.worker = cache + "/no-such-compiler";
  EXPECT_THAT(prepare_error(ErrorCode::compile_failed, {numbered_kernel(1), numbered_kernel(2)}),
              AllOf(StartsWith("1 of 7 ranks failed"), HasSubstr(here("rank 3")),
                    HasSubstr("no-such-compiler")));
}

TEST_F(Failure, OneRanksBadSourceGivesAllTheCompilersMessageAndLeavesThemUsable) {
  const Communicator world(MPI_COMM_WORLD, Runtime(settings));
  const Recipe recipe = rank == 5 ? c_kernel("int f(void) { return oops; }") : numbered_kernel(1);
  EXPECT_THAT(shared_error(ErrorCode::compile_failed, [&] { world.prepare(recipe); }),
              AllOf(HasSubstr("undeclared identifier 'oops'"), HasSubstr("rank 5 that asked")));
  EXPECT_EQ(run(world.prepare(numbered_kernel(1))), 1);
}

TEST_F(Failure, EveryKernelThatFailsIsReported) {
  settings.no_compile = true;
  std::vector recipes{numbered_kernel(1), numbered_kernel(2)};
  recipes[0].name = "first";
  recipes[1].name = "second";
  EXPECT_THAT(prepare_error(ErrorCode::not_cached, recipes),
              AllOf(HasSubstr("'first'"), HasSubstr("'second'")));
}

TEST_F(Failure, ABadRecipeIsBlamedOnTheRanksThatGaveIt) {
  Recipe recipe = numbered_kernel(1);
  if (rank == 1 || rank == 2 || rank == 6) recipe.headers["/etc/absolute.h"] = "";
  EXPECT_THAT(prepare_error(ErrorCode::invalid_argument, {recipe}),
              AllOf(StartsWith("3 of 7 ranks failed"), HasSubstr(here("ranks 1-2, 6")),
                    HasSubstr("/etc/absolute.h")));
}

TEST_F(Failure, AnInterruptedCompileEndsTheCallEverywhere) {
  if (rank == 0) settings.interrupted = [] { return true; };
  Recipe slow{.source = R"(
    constexpr int spin() { int x = 0; for (unsigned i = 0; i < 300000; ++i) x ^= i; return x; }
    extern "C" int f() { constexpr int x = spin(); return x; })",
              .entries = {"f"}};
  EXPECT_THAT(prepare_error(ErrorCode::interrupted, {slow}), HasSubstr(here("rank 0")));
}

TEST_F(Failure, ARankThatCannotLoadFailsAll) {
  const Interception fault([&](os::Call call, std::string_view) {
    return os::Injection{rank == 6 && call == os::Call::create ? EMFILE : 0};
  });
  // No other test has loaded it, so it cannot be shared with an earlier Runtime.
  EXPECT_THAT(prepare_error(ErrorCode::load_failed, {numbered_kernel(606)}),
              AllOf(HasSubstr(here("rank 6")), HasSubstr("Too many open files")));
}

TEST_F(Failure, TogetherSharesExceptionsOfEveryKind) {
  const Communicator world(MPI_COMM_WORLD);
  const auto work = [&] {
    if (rank == 1) throw Error(ErrorCode::io, "no input", {"one cause", "another"});
    if (rank == 3) throw std::bad_alloc();
    if (rank == 4) throw std::out_of_range("past the end");
    if (rank == 6) throw 6;  // NOLINT(bugprone-std-exception-baseclass)
  };
  EXPECT_EQ(shared_error(ErrorCode::io, [&] { world.together(work); }),
            "4 of 7 ranks failed\n  " + here("rank 1") +
                "no input\n    one cause\n    another\n  " + here("rank 3") + "out of memory\n  " +
                here("rank 4") + "past the end\n  " + here("rank 6") +
                "an exception of unknown type");
  int calls = 0;
  world.together([&] { ++calls; });
  EXPECT_EQ(calls, 1);
}

TEST_F(Failure, RanksThatMakeDifferentCallsAreToldSo) {
  const Communicator world(MPI_COMM_WORLD, Runtime(settings));
  const auto call = [&] {
    if (rank == 6) {
      world.reduce(Op::sum, std::vector{1.0});
    } else {
      world.prepare(numbered_kernel(1));
    }
  };
  EXPECT_THAT(shared_error(ErrorCode::invalid_argument, call),
              AllOf(HasSubstr(here("ranks 0-5") + "prepare kernels"),
                    HasSubstr(here("rank 6") + "sum of float64")));
}

TEST_F(Failure, NoFailedAllocationInAPrepareLeavesARankWaiting) {
  const std::vector recipes{numbered_kernel(1), numbered_kernel(2)};
  const auto call = [&](const Communicator& world) {
    const std::vector<Kernel> kernels = world.prepare(recipes);
    return run(kernels[0]) == 1 && run(kernels[1]) == 2;
  };
  call(Communicator(MPI_COMM_WORLD, Runtime(settings)));
  EXPECT_GT(starve(0, {}, call), 10);
  EXPECT_GT(starve(4, {.lasting = true}, call), 10);
}

TEST_F(Failure, NoFailedAllocationInAReductionLeavesARankWaiting) {
  const std::vector<double> values(1000, 1);  // Their states need more than one packet.
  const Input piece(View(values.data(), {1, 1000}));
  const Options options{.axes = Dims{0}};
  const auto call = [&](const Communicator& world) {
    const Array sums = world.reduce(Op::sum, piece, options);
    return sums.values<double>().back() == 7;
  };
  call(Communicator(MPI_COMM_WORLD, Runtime(settings)));
  EXPECT_GT(starve(0, {.least_bytes = 512}, call), 3);
  EXPECT_GT(starve(4, {}, call), 10);
}

}  // namespace
}  // namespace kernkeep::test
