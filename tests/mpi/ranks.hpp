#pragma once

#include <gmock/gmock.h>

#include <atomic>
#include <numeric>
#include <optional>
#include <string>
#include <vector>

#include "kernkeep/mpi.hpp"
#include "support/interception.hpp"
#include "support/scratch.hpp"

namespace kernkeep::test {

inline int world_rank() {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return rank;
}

inline int world_size() {
  int size = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  return size;
}

/// Every rank's `value`, in rank order.
inline std::vector<int> of_each_rank(std::integral auto value) {
  const int own = static_cast<int>(value);
  std::vector<int> all(world_size());
  MPI_Allgather(&own, 1, MPI_INT, all.data(), 1, MPI_INT, MPI_COMM_WORLD);
  return all;
}

inline int total(std::integral auto value) {
  const std::vector<int> all = of_each_rank(value);
  return std::accumulate(all.begin(), all.end(), 0);
}

inline std::string from_rank_0(std::string text) {
  text.resize(of_each_rank(text.size()).front());
  MPI_Bcast(text.data(), static_cast<int>(text.size()), MPI_CHAR, 0, MPI_COMM_WORLD);
  return text;
}

/// How an error names `ranks`, such as "rank 3", which are all on this machine.
inline std::string here(const std::string& ranks) {
  char host[MPI_MAX_PROCESSOR_NAME] = {};
  int length = 0;
  MPI_Get_processor_name(host, &length);
  return ranks + " on " + host + ": ";
}

/// The message of the Error with this code that `call` must throw, alike on every rank.
inline std::string shared_error(ErrorCode code, const auto& call) {
  std::string message;
  try {
    call();
    ADD_FAILURE() << "the call succeeded";
  } catch (const Error& error) {
    message = error.what();
    EXPECT_EQ(error.code(), code) << message;
  }
  EXPECT_EQ(message, from_rank_0(message));
  return message;
}

/// Counts this rank's calls on files under a directory.
class Traffic {
 public:
  explicit Traffic(const std::string& directory)
      : interception_([this, directory](os::Call, std::string_view path) {
          if (path.starts_with(directory)) ++calls_;
          return os::Injection{};
        }) {}

  bool any() const { return calls_ > 0; }

 private:
  std::atomic<int> calls_{0};
  Interception interception_;
};

/// Seven ranks and an empty cache that they share. Use EXPECT: a rank that left at an ASSERT would
/// leave the others waiting.
class Ranks : public testing::Test {
 protected:
  Ranks() {
    if (rank == 0) scratch_.emplace();
    cache = from_rank_0(scratch_ ? scratch_->path() : "");
    settings.cache_dir = cache;
  }
  ~Ranks() override { MPI_Barrier(MPI_COMM_WORLD); }

  void SetUp() override { ASSERT_EQ(world_size(), 7) << "start this with tests/mpi/launch"; }

  const int rank = world_rank();
  std::string cache;
  Settings settings;

 private:
  std::optional<Scratch> scratch_;
};

}  // namespace kernkeep::test
