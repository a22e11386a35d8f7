#include <gtest/gtest.h>
#include <mpi.h>

#include <iostream>

#if __has_include(<sanitizer/lsan_interface.h>)
#include <sanitizer/lsan_interface.h>
#pragma weak __lsan_disable
#pragma weak __lsan_enable
#pragma weak __lsan_do_leak_check
#define KERNKEEP_IF_LEAK_CHECKED(function) (&(function) != nullptr ? (function)() : void())
#else
#define KERNKEEP_IF_LEAK_CHECKED(function) void()
#endif

namespace {

/// Rank 0 prints as usual; the others print only their failures.
class FailurePrinter : public testing::EmptyTestEventListener {
 public:
  explicit FailurePrinter(int rank) : rank_(rank) {}

  void OnTestPartResult(const testing::TestPartResult& result) override {
    if (result.failed()) std::cerr << "rank " << rank_ << ": " << result << '\n';
  }

 private:
  int rank_;
};

}  // namespace

int main(int argc, char** argv) {
  KERNKEEP_IF_LEAK_CHECKED(__lsan_disable);
  int threads = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threads);
  KERNKEEP_IF_LEAK_CHECKED(__lsan_enable);

  testing::InitGoogleTest(&argc, argv);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank != 0) {
    testing::TestEventListeners& listeners = testing::UnitTest::GetInstance()->listeners();
    delete listeners.Release(listeners.default_result_printer());
    listeners.Append(new FailurePrinter(rank));
  }
  const int status = RUN_ALL_TESTS();

  KERNKEEP_IF_LEAK_CHECKED(__lsan_do_leak_check);
  MPI_Finalize();
  return status;
}
